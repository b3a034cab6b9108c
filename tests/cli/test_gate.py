# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The vector suite, its mutants and the census."""
import hashlib
import subprocess

import pytest

from second_campaign import git
from toy_campaign import RULES, row_of, runs_of, toy_fixture  # noqa: F401

DRIVERS = ["lines", "image"]


def gate_of(raw, row, mutant=None):
    return [gate for gate in raw["gates"] if (gate["row"], gate["mutant"]) == (row, mutant)][-1]


@pytest.mark.sanitized
def test_every_rule_holds_and_each_mutant_is_caught_before_any_timing(toy):
    caught_by = {"skip-copy-out": ("copy-out", "cycle", 1, "record"),
                 "skip-generation-check": ("wrong-generation", "stale", 1, "code"),
                 "skip-fold": ("digest", "cycle", 0, "digest"),
                 "skip-possession": ("possession", "cycle", 1, "code"),
                 "skip-count": ("evolution", "cycle", 0, "transitions")}
    for row in toy.rows.values():
        row["mutants"] = list(caught_by)
    raw = toy.run().raw
    for row in DRIVERS:
        assert gate_of(raw, row)["rules"] == dict.fromkeys(RULES, "held")
        for mutant, (rule, *place) in caught_by.items():
            gate = gate_of(raw, row, mutant)
            assert [gate["failure"][key] for key in ("vector", "op", "field")] == place
            assert gate["rules"] == {**dict.fromkeys(RULES, "unchecked"), rule: "failed"}
    assert [(g.get("n"), g["ops"]) for g in raw["gates"] if g["passed"]] == [
        (None, 8), (1, 6), (2, 8)]
    assert max(gate["end_ns"] for gate in raw["gates"]) < raw["runs"][0]["begin_ns"]


@pytest.mark.parametrize("row", DRIVERS)
def test_a_failure_names_row_vector_op_and_field_and_costs_that_row_alone(toy, row):
    toy.rows[row]["run"][2] = "skip_generation_check"
    message = "vector stale, op 1 (detach 0 7): code is 0, expected 1"
    gated = toy.gate(status=1)
    assert f"row {row}: " in gated.stderr and message in gated.stderr and "FAILED" in gated.stdout
    raw = toy.run(status=1).raw
    assert message in row_of(raw, row)["error"]
    assert not runs_of(raw, row) and len(raw["runs"]) == 6


@pytest.mark.parametrize("row", DRIVERS)
def test_the_gate_runs_the_timed_loop_too(toy, row):
    toy.at(row, "bench", "exit 1")
    assert "vector bench n=1 iters=3, op 0 (bench): digest is" in toy.gate(status=1).stderr


@pytest.mark.parametrize("row", DRIVERS)
def test_a_surviving_mutant_stops_the_campaign(toy, row):
    toy.rows[row]["mutants"] = ["skip-nothing"]
    assert "SURVIVED" in toy.gate(status=1).stdout
    toy.at("lines", "timed", "touch timed")
    done = toy.run(status=1)
    assert f"mutant skip-nothing of row {row} survived the suite (F-KC-1)" in done.stderr
    assert done.raw is None and not (toy.folder / "timed").exists()


def test_a_mutant_that_crashes_or_does_not_build_is_not_caught(toy):
    toy.rows["lines"]["mutants"] = ["skip-fold"]
    toy.at("lines", "step", "[ {mutant} = none ] || kill -KILL $PPID")
    done = toy.run(status=1)
    assert "broke down, which is not being caught" in done.stderr and done.raw is None
    toy.rows["lines"]["build"] = [["test", "{mutant}", "=", "none", "-a", "-d", "{out}"]]
    done = toy.run(status=1)
    assert "build of mutant skip-fold failed" in done.stderr and not runs_of(done.raw, "lines")


def assert_only_unchecked(toy, row, rule):
    assert f"UNCHECKED: {rule}\n" in toy.gate("--rows", row).stdout
    done = toy.run("--rows", row)
    assert gate_of(done.raw, row)["rules"] == {**dict.fromkeys(RULES, "held"), rule: "unchecked"}
    assert any(rule in reason for reason in done.derived["reasons"])


@pytest.mark.parametrize("rule, place", [
    ("possession", "ATTACH.outcome.reason"), ("evolution", "DETACH.outcome.generation"),
    ("wrong-generation", "DETACH.command.gen_at_attach"), ("copy-out", "RECORD"),
    ("digest", "DETACH.outcome.digest")])
def test_a_rule_that_the_abi_cannot_show_is_unchecked(toy, rule, place):
    *parents, last = place.split(".")
    frame = toy.abi["ops"]
    for parent in parents:
        frame = frame[parent]
    del frame[last]
    assert_only_unchecked(toy, "image", rule)


def test_a_rule_without_a_tag_is_unchecked(toy):
    toy.vectors["vectors"][0]["rules"].remove("copy-out")
    assert_only_unchecked(toy, "lines", "copy-out")


def test_a_tag_on_a_vector_that_cannot_show_the_rule_proves_nothing(toy):
    toy.vectors["vectors"][1]["ops"].pop()
    assert_only_unchecked(toy, "lines", "wrong-generation")


def test_evolution_is_unchecked_without_an_admitted_detach(toy):
    del toy.vectors["vectors"][0]["ops"][2:]
    assert_only_unchecked(toy, "lines", "evolution")


def test_outcomes_shorter_than_described_are_named(toy):
    toy.abi["outcome_bytes"] = 64
    assert "56 of 64 bytes came" in toy.gate("--timeout", 1, "--rows", "image", status=1).stderr


def test_a_build_that_no_vector_fits_does_not_pass(toy):
    del toy.vectors["vectors"][:2]
    assert "at n = 1: no vector can run on it" in toy.gate(status=1).stderr


def test_a_missing_toolchain_costs_its_row_and_another_version_is_flagged(toy):
    toy.rows["image"]["toolchain"]["command"] = ["no-such-compiler"]
    toy.rows["lines"]["toolchain"]["command"] = ["printf", "toy 2.0\\r\\nmore"]
    assert 'not the expected toolchain, "toy 1."' in toy.gate().stdout
    done = toy.run()
    assert "row image is left out" in done.stderr and "census" not in done.raw
    assert "no-such-compiler: not found" in row_of(done.raw, "image")["skipped"]
    assert row_of(done.raw, "lines")["toolchain"] == {
        "version": "toy 2.0", "expected": "toy 1.", "flags": "-x"}
    assert any("toolchain of lines" in reason for reason in done.derived["reasons"])
    assert "no row passed the gate" in toy.gate("--rows", "image", status=1).stderr


def test_a_name_stays_text_on_the_terminal(toy):
    toy.rows["lines"].update(name="\x1b[2J", run=["false"])
    done = toy.gate(status=1)
    assert "\x1b" not in done.stdout + done.stderr and "[2J" in done.stdout


def test_the_witness_total_is_counted_from_the_checks(toy):
    assert "5 of 5 witnesses held, in 2 batteries" in toy.gate().stdout
    done = toy.run()
    assert done.raw["census"]["batteries"] == {"small": {"checks": 3, "held": 3},
                                               "large": {"checks": 2, "held": 2}}
    assert done.derived["census"]["uncovered"] == [{"row": "image", "n": 2}]
    assert done.raw["census"]["end_ns"] < done.raw["runs"][0]["begin_ns"]


def assert_refused(toy, message, *arguments):
    done = toy.run(*arguments, status=1)
    assert message in done.stderr and done.raw is None and not done.stdout


@pytest.mark.sanitized
@pytest.mark.parametrize("battery, message", [
    ({"checks": [1, 2], "held": 1}, 'battery b has 2 checks, and "held" is 1'),
    ({"checks": [1, 2], "held": 3}, '"held" is 3'),
    ({"checks": [1], "held": False}, '"held" is false'),
    ({"checks": [{"name": "bounds", "held": False}], "held": True}, "b.checks[0] (bounds)"),
    ({"checks": [], "held": 0}, "batteries.b.checks has length 0"),
    ({"checks": [1]}, 'lacks the key "held"'),
])
def test_a_witness_that_did_not_hold_is_refused(toy, battery, message):
    toy.census["batteries"]["b"] = battery
    assert_refused(toy, message, "--unreviewed")


def test_a_failed_census_is_refused_and_an_earlier_result_is_not_reused(toy):
    toy.gate()
    toy.file["subject"]["census"]["command"] = ["true"]
    assert_refused(toy, "census.json: No such file")
    toy.file["subject"]["census"]["command"] = [
        "sh", "-c", "cp census.json {out}; echo receipt differs >&2; exit 3"]
    assert_refused(toy, "the census of toy-image failed: sh exited with status 3; it said: receipt")


def use_git(toy):
    checkout = toy.folder / "checkout"
    checkout.mkdir()
    (checkout / "tracked").touch()
    for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]:
        git(checkout, *command)
    toy.file["subject"].update(directory="checkout")
    toy.file["subject"]["census"]["command"][1] = "../census.json"
    toy.file["subject"]["reviewed"] = {"commit": git(checkout, "rev-parse", "HEAD")[:7],
                                       "features": [[]], "toolchain": "1.0"}
    return checkout


def other_sources(toy):
    (toy.folder / "source").write_text("second\n")
    return "its sources hash to " + subprocess.check_output(
        "sha256sum source | sha256sum", shell=True, text=True, cwd=toy.folder)[:64]


def other_features(toy):
    toy.rows["image"]["image"]["features"] = ["ring"]
    return 'the features ["ring"], and the reviewed sets are [[]]'


def other_toolchain(toy):
    toy.file["subject"]["reviewed"]["toolchain"] = "0.9"
    return 'built with "toy 1.0", and the reviewed toolchain is "0.9"'


def other_commit(toy):
    checkout = use_git(toy)
    git(checkout, "commit", "--allow-empty", "-qm", "Move on")
    return "it is at commit " + git(checkout, "rev-parse", "HEAD")


def hidden_new_file(toy):
    checkout = use_git(toy)
    git(checkout, "config", "status.showUntrackedFiles", "no")
    (checkout / "new").touch()
    return "its tree is dirty (git status: ?? new)"


def census_that_writes(toy):
    use_git(toy)
    toy.file["subject"]["census"]["command"] = [
        "sh", "-c", "cp ../census.json {out}; echo >>tracked"]
    return "its tree is dirty (git status:  M tracked)"


@pytest.mark.parametrize("change", [other_sources, other_features, other_toolchain, other_commit,
                                    hidden_new_file, census_that_writes])
def test_a_different_subject_is_refused_unless_asked_for_and_then_violates_fkc2(toy, kcost, change):
    assert_refused(toy, change(toy))
    assert runs_of(toy.run("--unreviewed").raw, "image")
    assert "F-KC-2     violated" in kcost("verify", toy.receipt, status=1).stdout


def test_a_subject_that_moves_during_its_census_is_refused_whatever_the_options(toy):
    toy.file["subject"]["census"]["command"] = ["sh", "-c", "cp census.json {out}; echo >>source"]
    assert_refused(toy, "toy-image changed while its census and builds ran", "--unreviewed")


def test_an_image_that_changes_is_refused_and_then_built_again(toy):
    toy.at("lines", "timed", "for f in cache/builds/*/out/image-2; do echo >>$f; done")
    done = toy.run(status=1)
    assert "row image: its image for n = 2 changed after it was built" in done.stderr
    first, second = row_of(done.raw, "image")["builds"]
    assert first["sha256"] == first["sha256_after"] == second["sha256"] != second["sha256_after"]
    assert row_of(toy.run("--rows", "image").raw, "image")["builds"][1]["sha256"] == first["sha256"]


def test_builds_that_overwrite_one_image_are_refused(toy):
    toy.rows["image"]["build"] = [["sh", "-c", "cp toy_row shared; echo {n} >>shared"]]
    toy.rows["image"]["image"]["path"] = "shared"
    assert "nothing else may write to" in toy.gate(status=1).stderr


def test_an_image_must_be_elf(toy):
    toy.rows["image"]["image"]["path"] = "source"
    assert "source is not an ELF file" in toy.gate(status=1).stderr


@pytest.mark.parametrize("spoilt_by_the_build", [False, True])
def test_an_image_from_a_dirty_tree_is_never_reused_for_a_clean_one(toy, spoilt_by_the_build):
    checkout = use_git(toy)
    toy.rows["image"]["build"].append(["sh", "-c", "test ! -e spoil || echo >>checkout/tracked; "
                                                   "cat checkout/tracked >>{out}/image-{n}"])
    (toy.folder / "spoil" if spoilt_by_the_build else checkout / "tracked").write_text("edit")
    toy.gate("--unreviewed", "--n", 1)
    (toy.folder / "spoil").unlink(missing_ok=True)
    git(checkout, "checkout", ".")
    assert row_of(toy.run("--n", 1).raw, "image")["builds"][0]["sha256"] == hashlib.sha256(
        (toy.folder / "toy_row").read_bytes()).hexdigest()
