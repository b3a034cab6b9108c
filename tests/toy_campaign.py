# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""A campaign over tests/subjects/toy_row.c that runs in a moment, for tests to bend."""
import json
import shutil
import subprocess

import pytest

from harness import processes_in, subject

RULES = ["possession", "evolution", "wrong-generation", "copy-out", "digest"]
TRANSITIONS = 400
HANG = "touch waiting; setsid sleep 1000 & sleep 1000"


def fold(digest, context, code):
    return (digest * 31 + context + code + 1) % 2 ** 32


def vector(name, rules, contexts, inputs):
    states, digest, ops = [(0, 0, 0)] * contexts, 0, []
    for op, context, given in inputs:
        attached, generation, transitions = states[context]
        detach = int(op == "detach")
        code, reason = ((2, 6) if attached != detach else
                        (1, 4) if detach and given != generation else (0, 0))
        if not code:
            states[context] = (1 - detach, generation + detach, transitions + 1)
        digest = fold(digest, context, code)
        ops.append([op, context, given, code, reason, *states[context], f"{digest:08x}"])
    return {"name": name, "rules": rules, "contexts": contexts, "ops": ops}


def bench(n, iters):
    digest = 0
    for i in range(2 * n * iters):
        digest = fold(digest, i // 2 % n, 0)
    return {"n": n, "iters": iters, "digest": f"{digest:08x}"}


def vectors():
    return {
        "format": 1,
        "vectors": [
            vector("cycle", ["possession", "evolution", "copy-out", "digest"], 1,
                   [("attach", 0, 0), ("attach", 0, 0), ("detach", 0, 0), ("detach", 0, 1)]),
            vector("stale", ["wrong-generation"], 1, [("attach", 0, 0), ("detach", 0, 7)]),
            vector("pair", ["digest"], 2, [("attach", 1, 0), ("attach", 0, 0)]),
        ],
        "bench": [bench(n, iters) for n in (1, 2)
                  for iters in (3, *(TRANSITIONS // (2 * n) * scale for scale in (1, 2, 4)))],
    }


def abi():
    def op(number, command, outcome):
        return {"command": {"op": [0, 8, number], **command},
                "outcome": {"code": [0, 8, 0], **outcome}}

    first, second = [8, 8], [16, 8]
    step = {"code": [0, 8], "reason": first, "digest": [16, 4], "possession": [24, 8],
            "generation": [32, 8], "transitions": [40, 8]}
    return json.loads(json.dumps({"format": 1, "command_bytes": 24, "outcome_bytes": 56, "ops": {
        "BOOT": op(0, {}, {"rdtsc_pair_ticks": first}),
        "BEGIN": op(1, {"context": first}, {}),
        "ATTACH": op(2, {"context": first}, step),
        "DETACH": op(3, {"context": first, "gen_at_attach": second}, step),
        "BENCH": op(4, {"n": first, "iters": second},
                    {"rdtsc_ticks": first, "digest": [16, 4], "transitions": [40, 8]}),
        "HIST": {"buckets": 3, **op(5, {"bucket": first}, {"count": first})},
        "STACKHW": op(6, {}, {"bytes": first}),
        "RECORD": op(7, {"context": first, "offset": second}, {"data": first}),
    }}))


def lines_row(name):
    return {"name": name, "driver": "lines", "directory": ".", "sources": ["source"],
            "toolchain": {"command": ["echo", "toy 1.0"], "expected": "toy 1.", "flags": "-x"},
            "build": [], "run": ["./toy_row", "lines", "{mutant}"], "record_bytes": 32}


def image_row(name):
    return {**lines_row(name), "driver": "frames",
            "build": [["cp", "toy_row", "{out}/image-{n}"]],
            "run": ["{out}/image-{n}", "frames", "{mutant}"],
            "image": {"path": "{out}/image-{n}", "abi": "abi.json", "features": [],
                      "batteries": {"1": "small"}}}


class Toy:
    """Change `file`, `vectors`, `abi` or `census`; each run writes them out afresh."""

    def __init__(self, kcost):
        self.kcost, self.folder = kcost, kcost.folder
        self.path, self.receipt = self.folder / "campaign.json", self.folder / "receipt.json"
        self.env = {"KCOST_CACHE": str(self.folder / "cache")}
        shutil.copy(subject("toy_row"), self.folder)
        (self.folder / "source").write_text("first\n")
        reviewed = subprocess.check_output("sha256sum source | sha256sum", shell=True, text=True,
                                           cwd=self.folder)[:64]
        self.rows = {"lines": lines_row("lines"), "image": image_row("image")}
        self.vectors, self.abi = vectors(), abi()
        self.census = {"batteries": {"small": {"checks": [{"held": True}] * 3, "held": 3},
                                     "large": {"checks": ["a", "b"], "held": True}}}
        self.file = {
            "format": 1, "name": "toy", "n": [1, 2], "transitions": TRANSITIONS, "repeats": 1,
            "vectors": "vectors.json", "not_claimed": ["Anything."],
            "rows": list(self.rows.values()),
            "subject": {"name": "toy-image", "directory": ".",
                        "census": {"command": ["cp", "census.json", "{out}"],
                                   "result": "{out}/census.json"},
                        "reviewed": {"sources": ["source"], "sha256": reviewed,
                                     "features": [[]], "toolchain": "1.0"}}}

    def add(self, name):
        self.rows[name] = lines_row(name)
        self.file["rows"].append(self.rows[name])

    def at(self, row, moment, command):
        """Makes the row run a shell command at that moment; $PPID is the row."""
        self.rows[row]["run"][3:] = [moment, command]

    def write(self):
        for name, content in [("campaign", self.file), ("vectors", self.vectors),
                              ("abi", self.abi), ("census", self.census)]:
            (self.folder / f"{name}.json").write_text(json.dumps(content, indent=1))
        return self.path

    def __call__(self, command, *arguments, **options):
        done = self.kcost(command, self.write(), *arguments, env=self.env, **options)
        assert not processes_in(self.folder)
        return done

    def gate(self, *arguments, **options):
        return self("gate", *arguments, **options)

    def run(self, *arguments, probes=False, **options):
        """Returns what it printed, with the receipt's `raw` and `derived` if it saved one."""
        self.receipt.unlink(missing_ok=True)
        done = self("run", "-o", self.receipt, "--no-interrupt-control",
                    *([] if probes else ["--no-probes"]), *arguments, **options)
        saved = json.loads(self.receipt.read_text()) if self.receipt.exists() else {}
        done.raw, done.derived = saved.get("raw"), saved.get("derived")
        return done

    def start(self, command, *arguments):
        return subprocess.Popen(
            self.kcost.command(command, self.path, *arguments), cwd=self.folder, text=True,
            env={"PATH": "/usr/bin:/bin", **self.env}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)


@pytest.fixture(name="toy")
def toy_fixture(kcost):
    return Toy(kcost)


def row_of(raw, name):
    (found,) = [row for row in raw["rows"] if row["name"] == name]
    return found


def runs_of(raw, name):
    return [run for run in raw["runs"] if run["row"] == name]
