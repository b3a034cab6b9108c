# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The kernellet's census: builds each image, drives it through its frames, and writes what held.

Run as `python3 census.py FOLDER`. It leaves FOLDER/census.json, and exits 1 unless every witness
held. The vector suite covers the transition; this covers the image around it.
"""

import hashlib
import json
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterator, NamedTuple

PROFILES = "prod", "fastmem"
CONTEXT_COUNTS = 1, 8, 32, 128
BOOT, BEGIN, ATTACH, DETACH, BENCH, HIST, STACKHW, RECORD = range(1, 9)
ADMITTED, WRONG_GENERATION, BAD_POSSESSION = (0, 0), (1, 4), (2, 6)
BAD_OPCODE, BAD_RESERVED, BAD_VERSION, BAD_ORDER, BAD_BOUNDS = ((3, r) for r in range(1, 6))
RECORD_BYTES, CHUNK_BYTES, BUCKETS, STACK_BYTES = 312, 24, 16, 4096
OUTCOME = struct.Struct("<BB2xI3Q")

Witnesses = Iterator[tuple[str, bool]]


class Outcome(NamedTuple):
    verdict: tuple[int, int]
    digest: int
    values: tuple[int, ...]


def frame(opcode: int, index: int = 0, argument: int = 0) -> bytes:
    return struct.pack("<IIQ32x", opcode, index, argument)


def record_frames(context: int) -> list[bytes]:
    return [frame(RECORD, context, offset) for offset in range(0, RECORD_BYTES, CHUNK_BYTES)]


class Image(NamedTuple):
    path: Path
    n: int

    def run(self, stream: bytes) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run([self.path], input=stream, stdout=subprocess.PIPE, timeout=60)

    def cold(self, *frames: bytes) -> list[Outcome]:
        """The outcomes from a new process."""
        done = self.run(b"".join(frames))
        if done.returncode or len(done.stdout) != len(frames) * OUTCOME.size:
            sys.exit(f"{self.path.name}: exit status {done.returncode} after "
                     f"{len(done.stdout) // OUTCOME.size} of {len(frames)} outcomes")
        return [Outcome((code, reason), digest, tuple(values))
                for code, reason, digest, *values in OUTCOME.iter_unpack(done.stdout)]

    def warm(self, *frames: bytes) -> list[Outcome]:
        """The outcomes from a new process in which every context has begun."""
        setup = [frame(BOOT, 0, 1), *(frame(BEGIN, context) for context in range(self.n))]
        return self.cold(*setup, *frames)[len(setup):]

    def table_after(self, *frames: bytes) -> list[list[Outcome]]:
        """Each context's record, with the digest."""
        reads = [f for context in range(self.n) for f in record_frames(context)]
        chunks = self.warm(*frames, *reads)[len(frames):]
        each = len(reads) // self.n
        return [chunks[start:start + each] for start in range(0, len(chunks), each)]

    def records_after(self, *frames: bytes) -> list[list[tuple[int, ...]]]:
        return [[chunk.values for chunk in record] for record in self.table_after(*frames)]


def verdicts(outcomes: list[Outcome]) -> list[tuple[int, int]]:
    return [outcome.verdict for outcome in outcomes]


def boot(image: Image) -> Witnesses:
    good = frame(BOOT, 0, 1)
    yield "BOOT is admitted", verdicts(image.cold(good)) == [ADMITTED]
    yield "a second BOOT is refused", verdicts(image.warm(good)) == [BAD_ORDER]
    yield "another ABI version is refused, and BOOT can follow", \
        verdicts(image.cold(frame(BOOT, 0, 2), good)) == [BAD_VERSION, ADMITTED]
    yield "every other op is refused before BOOT", \
        set(verdicts(image.cold(*map(frame, range(BEGIN, RECORD + 1))))) == {BAD_ORDER}
    yield "no context is usable before its BEGIN", verdicts(image.cold(
        good, frame(ATTACH), frame(DETACH), frame(RECORD), frame(BENCH, 1, 1)
    ))[1:] == [BAD_BOUNDS] * 4


def bounds(image: Image) -> Witnesses:
    n = image.n
    yield "the last context is usable", verdicts(image.warm(frame(ATTACH, n - 1))) == [ADMITTED]
    yield "a context begins once", verdicts(image.warm(frame(BEGIN, n - 1))) == [BAD_ORDER]
    refused = {
        "BEGIN past the table": [frame(BEGIN, n), frame(BEGIN, 2**32 - 1)],
        "ATTACH past the table": [frame(ATTACH, n), frame(ATTACH, 2**31)],
        "DETACH past the table": [frame(DETACH, n), frame(DETACH, 2**31)],
        "BENCH over no context or too many": [frame(BENCH, 0, 1), frame(BENCH, n + 1, 1)],
        "HIST past the last bucket": [frame(HIST, BUCKETS)],
        "RECORD past the table or the record": [
            frame(RECORD, n), frame(RECORD, 0, RECORD_BYTES - CHUNK_BYTES + 1),
            frame(RECORD, 0, 2**64 - 1)],
    }
    for name, frames in refused.items():
        yield f"{name} is refused", set(verdicts(image.warm(*frames))) == {BAD_BOUNDS}
    yield "commands out of bounds change no record and no digest", \
        image.table_after(*(f for frames in refused.values() for f in frames)) == \
        image.table_after()


def contexts(image: Image) -> Witnesses:
    last = image.n - 1
    attach_all = [frame(ATTACH, context) for context in range(image.n)]
    yield "every context can be attached at once", \
        {(o.verdict, o.values) for o in image.warm(*attach_all)} == {(ADMITTED, (1, 0, 1))}
    refusals = [frame(ATTACH, last), frame(DETACH, last, 1)]
    yield "a second ATTACH and a wrong generation are refused", \
        verdicts(image.warm(*attach_all, *refusals))[-2:] == [BAD_POSSESSION, WRONG_GENERATION]
    attached = image.records_after(*attach_all)
    yield "refusals change no record", image.records_after(*attach_all, *refusals) == attached
    detached = image.records_after(*attach_all, frame(DETACH, last))
    yield "DETACH changes its own record alone", \
        [c for c in range(image.n) if attached[c] != detached[c]] == [last]
    # The first two chunks hold the fields that the step changes.
    yield "the step's copies keep the rest of the record", \
        detached[last][2:] == image.records_after()[last][2:]
    yield "an op changes the digest", \
        len({o.digest for o in image.warm(frame(STACKHW), frame(ATTACH), frame(ATTACH))}) == 3


def bench(image: Image) -> Witnesses:
    n, iters = image.n, 3
    by_hand = [frame(opcode, context, generation) for generation in range(iters)
               for context in range(n) for opcode in (ATTACH, DETACH)]
    yield "BENCH leaves the records and digest that its ops leave one by one", \
        image.table_after(frame(BENCH, n, iters)) == image.table_after(*by_hand)
    done, *buckets = image.warm(frame(BENCH, n, iters), *(frame(HIST, b) for b in range(BUCKETS)))
    yield "BENCH makes 2 x n x iters transitions", done.values[0] == 2 * n * iters
    yield "HIST holds one stamp for each iteration", sum(b.values[0] for b in buckets) == iters
    yield "BENCH does not count a refused op", \
        image.warm(frame(ATTACH), frame(BENCH, n, 1))[1].values[0] == 2 * n - 1


def malformed(image: Image) -> Witnesses:
    unknown = [frame(0), frame(RECORD + 1), frame(2**31 + ATTACH)]
    yield "an unknown op code is refused", set(verdicts(image.warm(*unknown))) == {BAD_OPCODE}
    dirty = [frame(ATTACH)[:at] + b"\x01" + bytes(47 - at) for at in range(16, 48)]
    yield "each reserved byte must be 0", set(verdicts(image.warm(*dirty))) == {BAD_RESERVED}
    yield "malformed frames change no record and no digest", \
        image.table_after(*unknown, *dirty) == image.table_after()
    done = image.run(frame(BOOT, 0, 1) + frame(BEGIN)[:-1])
    yield "a frame cut short gets no outcome, and exit status 1", \
        (done.returncode, len(done.stdout)) == (1, OUTCOME.size)
    done = image.run(b"")
    yield "no input gets no outcome, and exit status 0", (done.returncode, done.stdout) == (0, b"")


def stack(image: Image) -> Witnesses:
    mark = frame(STACKHW)
    outcomes = image.warm(mark, frame(BENCH, 1, 1), mark, frame(BENCH, image.n, 100), mark)
    idle, short, long = (outcome.values[0] for outcome in outcomes[::2])
    yield "the high-water mark rises with the step's copy", short > max(idle, RECORD_BYTES)
    yield "the high-water mark does not grow with n or iters", long == short
    yield "half of the stack is never touched", long <= STACK_BYTES // 2


def battery(folder: Path, profile: str, n: int) -> dict[str, Any]:
    image = Image(folder / f"{profile}-n{n}", n)
    subprocess.run(["sh", "build.sh", profile, str(n), "none", image.path],
                   cwd=Path(__file__).parent, check=True)
    checks = [{"name": name, "held": held}
              for group in (boot, bounds, contexts, bench, malformed, stack)
              for name, held in group(image)]
    return {"sha256": hashlib.sha256(image.path.read_bytes()).hexdigest(), "checks": checks,
            "held": sum(1 for check in checks if check["held"])}


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: census.py FOLDER")
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        jobs = {f"{profile}-n{n}": pool.submit(battery, folder, profile, n)
                for profile in PROFILES for n in CONTEXT_COUNTS}
    batteries = {name: job.result() for name, job in jobs.items()}
    (folder / "census.json").write_text(json.dumps({"batteries": batteries}, indent=1) + "\n")
    broken = [f"{name}: not held: {check['name']}"
              for name, result in batteries.items() for check in result["checks"]
              if not check["held"]]
    if broken:
        sys.exit("\n".join(broken))


if __name__ == "__main__":
    main()
