# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The reference rows, vectors and census, checked without kcost as a second witness to its gate."""
import functools
import json
import os
import platform
import re
import shutil
import struct
import subprocess
import sys

import pytest

from harness import BUILD, ROOT

CAMPAIGN = json.loads((ROOT / "vectors" / "reference.json").read_text())
SUITE = json.loads((ROOT / "vectors" / "vectors.json").read_text())
ROWS = {row["name"]: row for row in CAMPAIGN["rows"]}
KERNELLET = ROOT / "userspace" / "rows" / "kernellet"
FIELDS = "code", "reason", "possession", "generation", "transitions", "digest"
RULES = {"possession", "evolution", "wrong-generation", "copy-out", "digest"}

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64 code")


def output(*command, **options):
    return subprocess.check_output(command, **{"text": True, "timeout": 120, **options})


def copy_sources(folder, directory, sources):
    for source in sources:
        target = (folder / directory.name / source).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(directory / source, target)
    return folder / directory.name


class Row:
    """A row built by the campaign's commands, from the sources that it declares and no others."""

    def __init__(self, folder, name, n, mutant):
        self.entry, self.n, self.out = ROWS[name], n, folder / "out"
        self.values = {"out": self.out, "cache": BUILD / "tests" / "rows-cache", "n": n,
                       "mutant": mutant.replace("-", "_")}
        self.directory = copy_sources(folder / "sources",
                                      ROOT / "vectors" / self.entry["directory"],
                                      self.entry["sources"])
        self.out.mkdir()
        try:
            self.run(self.entry["toolchain"]["command"])
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"no toolchain for {name}: {error}")
        for command in self.entry["build"]:
            self.run(command)

    def run(self, command, **options):
        added = {key: value.format(**self.values)
                 for key, value in self.entry.get("environment", {}).items()}
        return output(*(word.format(**self.values) for word in command), cwd=self.directory,
                      env={**os.environ, **added}, **options)

    def replies(self, streams):
        """For each pair of a context count and requests, a reply to each request."""
        if self.entry["driver"] == "frames":
            return [self.exchange_frames(*stream) for stream in streams]
        script = [request for contexts, requests in streams
                  for request in [("begin", contexts), *requests]]
        lines = [" ".join(map(str, r[:2] if r[0] == "attach" else r)) + "\n" for r in script]
        *answers, last = self.run(self.entry["run"], input="".join(lines)).splitlines()
        assert re.fullmatch(r"vmhwm [1-9]\d+", last) and len(answers) == len(script)
        words = (answer.split()[1:] for answer in answers)
        return [[next(words) for _ in range(len(requests) + 1)][1:] for _, requests in streams]

    def exchange_frames(self, contexts, requests):
        def frames_of(verb, number, gen_at_attach=0):
            return {"attach": [(3, number, 0)], "detach": [(4, number, gen_at_attach)],
                    "bench": [(5, contexts, number)],
                    "record": [(8, number, offset) for offset in range(0, 312, 24)]}[verb]

        groups = [[(1, 0, 1), *((2, context, 0) for context in range(contexts))],
                  *(frames_of(*request) for request in requests)]
        stream = b"".join(struct.pack("<IIQ32x", *frame) for group in groups for frame in group)
        outcomes = struct.iter_unpack("<BB2xI3Q",
                                      self.run(self.entry["run"], input=stream, text=False))
        replies = []
        for (verb, *_), group in zip([["begin"], *requests], groups):
            got = [next(outcomes) for _ in group]
            code, reason, digest, *values = got[0]
            replies.append([outcome[3:] for outcome in got] if verb == "record" else
                           [*map(str, (code, reason, *values)), f"{digest:08x}"])
        return replies[1:]

    def first_differences(self):
        """What differs at the first op that goes wrong, for each vector in which one does."""
        vectors = [vector for vector in SUITE["vectors"] if vector["contexts"] <= self.n]
        streams = [(vector["contexts"], [request for op in vector["ops"] for request in
                                         (("record", op[1]), op[:3], ("record", op[1]))])
                   for vector in vectors]
        found = {}
        for vector, replies in zip(vectors, self.replies(streams)):
            for op, before, outcome, after in zip(vector["ops"], *[iter(replies)] * 3):
                wrong = {field for field, got, expected in zip(FIELDS, outcome, op[3:], strict=True)
                         if got != str(expected)}
                if (before == after) != (op[3] != 0):
                    wrong.add("record")
                if wrong:
                    found.setdefault(vector["name"], wrong)
        return found

    def disassembly(self, function=None):
        (program,) = self.out.iterdir()
        scope = f"--disassemble={function}" if function else "--disassemble"
        return output("objdump", "--demangle", "--no-show-raw-insn", scope, program)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @functools.cache
    def build(name, n=128, mutant="none"):
        return Row(tmp_path_factory.mktemp(name), name, n, mutant)
    return build


@pytest.mark.parametrize("folder", ["vectors", "tests/second-campaign"])
def test_vector_file_is_what_the_model_writes(folder):
    committed = (ROOT / folder / "vectors.json").read_text()
    assert output(sys.executable, ROOT / folder / "model.py").split("\n") == committed.split("\n")


def test_one_context_meets_every_rule():
    assert RULES == {rule for v in SUITE["vectors"] if v["contexts"] == 1 for rule in v["rules"]}


def test_every_timed_size_has_a_digest_of_its_own():
    digests = {(bench["n"], 2 * bench["n"] * bench["iters"]): bench["digest"]
               for bench in SUITE["bench"]}
    timed = [digests[n, k * CAMPAIGN["transitions"]] for n in CAMPAIGN["n"] for k in (1, 2, 4)]
    assert len(set(timed)) == len(timed)


@pytest.mark.parametrize("name", ROWS)
def test_row_agrees_with_the_model_and_leaves_its_sources_alone(built, name):
    row = built(name)
    assert row.first_differences() == {}
    replies = row.replies([(bench["n"], [("bench", bench["iters"])]) for bench in SUITE["bench"]])
    assert [reply[-1] for (reply,) in replies] == [bench["digest"] for bench in SUITE["bench"]]
    files = [path for path in row.directory.parent.rglob("*") if path.is_file()]
    assert len(files) == len(row.entry["sources"])


@pytest.mark.parametrize("mutant, vector, fields", [
    ("skip-copy-out", "future-generation", {"record", "transitions"}),
    ("skip-generation-check", "future-generation", {"code", "reason"}),
    ("skip-fold", "attach-then-detach", {"digest"}),
])
@pytest.mark.parametrize("name", [name for name in ROWS if not name.endswith("fastmem")])
def test_mutant_has_the_fault_that_it_is_named_for(built, name, mutant, vector, fields):
    assert mutant in ROWS[name]["mutants"]
    found = built(name, 1, mutant).first_differences()
    assert fields <= found[vector]
    if mutant == "skip-copy-out":
        assert "code" not in found[vector]
    if mutant == "skip-fold":
        assert all(wrong == fields for wrong in found.values())
    else:
        assert "generations-advance" not in found


@pytest.mark.parametrize("name, size", [("ref-c", 312), ("ref-go", 312), ("ref-rust", 144)])
def test_record_is_the_declared_size(built, name, size):
    [[[text]]] = built(name).replies([(1, [("record", 0)])])
    assert len(bytes.fromhex(text)) == ROWS[name]["record_bytes"] == size


@on_x86
@pytest.mark.parametrize("name, step", [
    ("ref-kernellet-prod", "step"), ("ref-kernellet-fastmem", "step"), ("ref-c", "step"),
    ("ref-go", "main.step"), ("ref-rust", "row::step::step"),
])
def test_gate_and_loop_share_one_step(built, name, step):
    # An inlined or cloned step would bring a second copy of the fold's multiplier with it.
    multiplier = r"imul +\$0x1000193,"
    whole = built(name).disassembly()
    go_package = "".join(re.findall(r"^\w+ <main\..*?\n$", whole, re.M | re.S))
    assert len(re.findall(multiplier, go_package or whole)) == 1
    assert re.search(multiplier, built(name).disassembly(step))


def test_only_fastmem_copies_with_rep_movsb(built):
    prod, fastmem = built("ref-kernellet-prod"), built("ref-kernellet-fastmem")
    assert not re.search(r"\trep|\tmovs[bwlq] ", prod.disassembly())
    assert "rep movsb" in fastmem.disassembly("memcpy")
    for image in prod, fastmem:
        copies = re.findall(r"mov +\$0x138,%edx.*?call +\w+ <memcpy>", image.disassembly("step"),
                            re.S)
        assert len(copies) == 2


@pytest.fixture(scope="module")
def census(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the kernellet is for x86-64")
    folder = tmp_path_factory.mktemp("census")
    output(sys.executable, KERNELLET / "census.py", folder)
    return folder


@pytest.mark.parametrize("profile", ["prod", "fastmem"])
def test_image_is_static_and_grows_by_312_bytes_a_context(census, profile):
    images = [census / f"{profile}-n{n}" for n in CAMPAIGN["n"]]
    sizes = [line.split() for line in output("size", *images).splitlines()[1:]]
    fixed = {int(data) + int(bss) - 312 * n for n, (_, data, bss, *_) in zip(CAMPAIGN["n"], sizes)}
    assert len(fixed) == 1
    assert not re.search("INTERP|DYNAMIC", output("readelf", "--segments", *images))


@pytest.mark.parametrize("name", ["ref-kernellet-prod", "ref-kernellet-fastmem"])
def test_census_covers_the_very_images_that_are_timed(built, census, name):
    batteries = json.loads((census / "census.json").read_text())["batteries"]
    covering = ROWS[name]["image"]["batteries"]
    for n in CAMPAIGN["n"]:
        battery = batteries[covering[str(n)]]
        assert battery["held"] == len(battery["checks"]) > 0
    assert (census / covering["128"]).read_bytes() == (built(name).out / "kernellet").read_bytes()


@on_x86
def test_census_names_the_witnesses_that_a_faulty_image_breaks(tmp_path):
    copy = copy_sources(tmp_path, KERNELLET, CAMPAIGN["subject"]["reviewed"]["sources"])
    source = (copy / "image.c").read_text()
    for good, bad in [("version != ABI_VERSION", "!version"),
                      ("bucket >= HIST_BUCKETS", "bucket > HIST_BUCKETS"),
                      (" | reserved[3]", ""),
                      ("stack_high_water()", "4096"),
                      ("step_each(image.table, n,", "step_each(image.table, 1,")]:
        assert good in source
        source = source.replace(good, bad)
    (copy / "image.c").write_text(source)
    done = subprocess.run([sys.executable, copy / "census.py", tmp_path / "out"],
                          capture_output=True, text=True)
    assert done.returncode == 1
    for witness in ("another ABI version", "HIST past", "each reserved byte", "half of the stack",
                    "BENCH makes"):
        assert f"prod-n8: not held: {witness}" in done.stderr
    battery = json.loads((tmp_path / "out" / "census.json").read_text())["batteries"]["prod-n8"]
    assert 0 < battery["held"] < len(battery["checks"])


def test_reviewed_hash_is_that_of_the_sources():
    reviewed = CAMPAIGN["subject"]["reviewed"]
    listing = output("sha256sum", *reviewed["sources"], cwd=KERNELLET)
    actual = output("sha256sum", input=listing).split()[0]
    assert reviewed["sha256"] == actual, f"review the change, then put {actual} in reference.json"
    assert set(ROWS["ref-kernellet-prod"]["sources"]) <= set(reviewed["sources"])


def pin_rustc(folder, **programs):
    """Runs the script with only the folder on PATH, after adding these one-line programs to it."""
    for name, line in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    return output(ROOT / "scripts" / "pin-rustc", folder / "rust", env={"PATH": str(folder)})


def test_pinned_rustc_is_fetched_only_when_it_is_missing(tmp_path):
    assert "will flag" in pin_rustc(tmp_path, rustc="echo rustc 1.63.0")
    assert "will flag" in pin_rustc(tmp_path, micromamba="exit 1")
    assert "conda-forge rust=1.75.0" in pin_rustc(tmp_path, micromamba='echo "$@"')
    assert pin_rustc(tmp_path, rustc="echo rustc 1.75.0") == ""
