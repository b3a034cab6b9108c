# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Campaign, vector and ABI files that are wrong are refused before anything runs."""
import json

import pytest

from toy_campaign import toy_fixture  # noqa: F401

pytestmark = pytest.mark.sanitized
GONE = object()


def change(toy, path, value):
    name, *middle, last = [int(part) if part.isdigit() else part for part in path.split(".")]
    place = getattr(toy, name)
    for part in middle:
        place = place[part]
    if value is GONE:
        del place[last]
    else:
        place[last] = value


@pytest.mark.parametrize("path, value, message", [
    ("file.repeets", 5, 'campaign.json: the top level has the unknown key "repeets"'),
    ("file.rows.1.toolchain.flag", "", 'rows[1].toolchain has the unknown key "flag"'),
    ("file.format", 2, "format is 2; the most is 1"),
    ("file.n", [1, 2, 1], "n[2] is listed twice"),
    ("file.n", [0], "n[0] is 0"),
    ("file.n", [1 << 21], "the most is 1048576"),
    ("file.n", [3], "transitions must be a multiple of 2 x 3"),
    ("file.rows.1.name", "lines", 'rows[1]: an earlier row is named "lines"'),
    ("file.rows.0.run", [], "rows[0].run has length 0"),
    ("file.rows.0.build", [["cp", "toy_row", "row"]], "must put its program in {out}"),
    ("abi.ops.HIST.command.bucket", GONE, 'ops.HIST.command needs the field "bucket"'),
    ("file.rows.0.driver", "frames", 'goes with the key "image"'),
    ("file.rows.0.directory", "nowhere", "nowhere, is no folder"),
    ("file.rows.0.mutants", ["none"], "mutants[0] needs a name of its own"),
    ("file.rows.0.environment", {"A=B": ""}, '"A=B" cannot name a variable'),
    ("file.rows.0.cpus", [1023], "row lines: "),
    ("file.rows.1.record_bytes", None, "needs record_bytes"),
    ("file.rows.1.image.batteries", {"n8": "x"}, 'the key "n8" must be a context count'),
    ("file.subject", GONE, 'needs the key "subject"'),
    ("file.subject.reviewed.commit", "abcdef0", 'needs either "commit"'),
    ("file.subject.reviewed.sha256", "Z" * 64, "lower-case hexadecimal"),
    ("file.vectors", "missing.json", "missing.json: No such file"),
    ("vectors.vectors.1.rule", [], 'vectors.json: vectors[1] has the unknown key "rule"'),
    ("vectors.vectors.0.rules.0", "posession", "it must be one of: possession"),
    ("vectors.vectors.0.ops.1.0", "atach", 'vectors[0].ops[1][0] must be "attach" or "detach"'),
    ("vectors.vectors.0.ops.1.1", 1, "ops[1][1] must be a context"),
    ("vectors.vectors.0.ops.1.2", None, "ops[1][2] must be a whole number"),
    ("vectors.vectors.0.ops.1.3", -1, "ops[1][3] must be a whole number"),
    ("vectors.vectors.0.ops.1.8", 5, "ops[1][8] must be a digest"),
    ("vectors.bench.1.iters", 3, "bench[1] gives a second digest"),
    ("abi.ops.BOOTS", {}, 'abi.json: ops has the unknown key "BOOTS"'),
    ("abi.ops.ATTACH.outcome.digets", [16, 4], 'ops.ATTACH.outcome has the unknown field "digets"'),
    ("abi.ops.ATTACH.outcome.code", [0, 8, 0], 'ops.ATTACH.outcome needs the field "code"'),
    ("abi.ops.BENCH.command.iters", [20, 8], "iters ends beyond the frame's 24 bytes"),
    ("abi.ops.BENCH.command.iters", [12, 8], '"iters" overlaps "n"'),
    ("abi.ops.BENCH.outcome.digest", [16, 9], "a field is 1 to 8 bytes"),
    ("abi.ops.BOOT.command.op", [0, 1, 256], "256 does not fit in 1 bytes"),
    ("abi.ops.RECORD.command.offset", GONE, 'needs the field "offset"'),
], ids=lambda part: part if isinstance(part, str) and " " not in part else "")
def test_a_mistake_is_named_with_its_place(toy, path, value, message):
    change(toy, path, value)
    done = toy.gate(status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert not (toy.folder / "cache").exists()


def test_mutants_need_a_placeholder(toy):
    toy.rows["lines"].update(mutants=["skip-fold"], run=["./toy_row", "lines", "none"])
    assert "must name {mutant}" in toy.gate(status=2).stderr


@pytest.mark.parametrize("name, limit", [("campaign", 1), ("abi", 1), ("vectors", 4)])
def test_a_file_past_its_limit_is_refused(toy, kcost, name, limit):
    toy.write()
    with open(toy.folder / f"{name}.json", "a") as file:
        file.write(" " * (limit << 20))
    assert f"{name}.json" in kcost("gate", toy.path, env=toy.env, status=2).stderr


def test_files_as_other_tools_save_them_gate_alike(toy, kcost):
    clean = toy.gate().stdout
    for path in toy.folder.glob("*.json"):
        text = json.dumps(json.loads(path.read_text(), parse_int=float), indent="\t")
        path.write_text("\ufeff" + text.replace("\n", "\r\n"))
    assert kcost("gate", toy.path, env=toy.env, cwd="/").stdout == clean


@pytest.mark.parametrize("option, value, message", [
    ("--rows", "lines,lnies", 'no row "lnies"; it has lines, image'),
    ("--rows", "", 'no row ""'),
    ("--n", "1,3", 'no n "3"; it has 1, 2'),
    ("--timeout", "0", "--timeout"),
])
def test_a_bad_option_is_refused(toy, option, value, message):
    assert message in toy.gate(option, value, status=2).stderr
