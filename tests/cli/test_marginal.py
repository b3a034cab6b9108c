# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""kcost marginal prices an iteration. Only counts are asserted: live times are noisy."""
import subprocess
import sys

import pytest

from harness import cell, subject

DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "status=none", "count={iters}"]
FIXED = ["--iters", 100, "-r", 5]


def priced(receipt, row=None):
    return [c for c in receipt["derived"]["cells"] if "marginal" in c and row in (None, c["row"])]


@pytest.mark.sanitized
def test_dd_costs_two_syscalls_an_iteration(kcost, probes):
    syscalls = cell(kcost.receipt("marginal", "--seconds", 1, "--", *DD), "syscalls")
    assert (syscalls["verdict"], syscalls["marginal"]) == ("LINEAR", 2)
    kcost("verify", "receipt.json")


def test_commands_are_interleaved_and_each_triple_runs_back_to_back(kcost, probes):
    receipt = kcost.receipt("marginal", "--iters", 100, "-r", 20, "--",
                            *DD, "--vs", *DD[:3], "ibs=2", "obs=1", *DD[4:])
    runs = receipt["raw"]["runs"]
    triples = [runs[i:i + 3] for i in range(0, len(runs), 3)]
    assert all(len({(run["row"], run["repeat"]) for run in triple}) == 1 for triple in triples)
    assert [triple[0]["repeat"] for triple in triples] == sorted(2 * list(range(20)))
    assert len({tuple(run["scale"] for run in triple) for triple in triples}) > 2
    assert len({triple[0]["row"] for triple in triples[::2]}) == 2
    assert [cell(receipt, "syscalls", row["name"])["marginal"]
            for row in receipt["raw"]["rows"]] == [2, 3]


@pytest.mark.sanitized
@pytest.mark.parametrize("arguments, status, said", [
    (["--", "true"], 2, "has no {iters}"),
    (["--", *DD, "--vs"], 2, "command 2 has no {iters}"),
    (["-r", 3, "--", *DD], 2, "5 repeats"),
    (["--", "no-such-program", "{iters}"], 2, "not found"),
    (["--", "true", "{iters}"], 1, "ignores its count"),
    (["--", "sh", "-c", "echo broken >&2; exit 3", "{iters}"], 1, "status 3; it said: broken"),
    (["--", "sh", "-c", "kill -STOP $$", "{iters}"], 1, "stopped by a signal"),
    (["--", "sh", "-c", "sleep 100 &", "{iters}"], 1, "processes still running"),
])
def test_what_cannot_be_priced_is_reported(kcost, arguments, status, said):
    done = kcost("marginal", *arguments, status=status)
    assert said in " ".join(done.stderr.split()) and not done.stdout


def test_a_command_that_fails_later_is_never_priced_and_the_others_are_kept(kcost, probes):
    flaky = ["sh", "-c", " ".join(DD) + "; echo >> runs; [ $(wc -c < runs) -lt 15 ]"]
    receipt = kcost.receipt("marginal", *FIXED, "--", *flaky, "--vs", *DD, status=1)
    failed, kept = receipt["raw"]["rows"]
    assert "status 1" in failed["error"] and not priced(receipt, failed["name"])
    assert cell(receipt, "syscalls", kept["name"])["marginal"] == 2


def test_a_count_that_is_ignored_gets_no_price_with_a_given_k_either(kcost):
    assert not priced(kcost.receipt("marginal", *FIXED, "--", "true", "{iters}", status=None))


def test_a_triple_shares_a_python_hash_seed_unless_the_user_chose_one(kcost, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    log = ["sh", "-c", "echo $PYTHONHASHSEED >> seeds", "{iters}"]
    seeded = kcost.receipt("marginal", *FIXED, *log)
    chosen = kcost.receipt("marginal", *FIXED, *log, env={"PYTHONHASHSEED": "random"})
    assert (kcost.folder / "seeds").read_text().split() == [*"111222333444555", *15 * ["random"]]
    assert [r["raw"]["schedule"]["hash_seeded"] for r in (seeded, chosen)] == [True, False]


def simulate(kcost, iters, *command):
    return kcost.receipt("marginal", "--counters", "simulated", "--iters", iters, "-r", 5, "--",
                         *command, env={"TMPDIR": str(kcost.folder)})


def test_a_linear_python_loop_is_linear_with_start_up_cancelled(kcost):
    receipt = simulate(kcost, 10000, sys.executable, "-Sc", "for i in range({iters}): pass")
    instructions = cell(receipt, "instructions")
    assert instructions["verdict"] == "LINEAR" and 50 < instructions["marginal"] < 1000
    assert instructions["fixed"] > 1e6
    assert cell(receipt, "faults")["verdict"] == "FLAT"
    assert receipt["derived"]["standing"] == "SMOKE"
    assert not any("instructions" in run["readings"] and run["readings"]["instructions"]
                   and "wall_ns" in run["readings"] for run in receipt["raw"]["runs"])
    assert [path.name for path in kcost.folder.iterdir()] == ["receipt.json"]
    kcost("verify", "receipt.json")


def test_a_quadratic_python_loop_is_nonlinear(kcost):
    receipt = simulate(kcost, 100, sys.executable, "-Sc", "for i in range({iters} ** 2): pass")
    instructions = cell(receipt, "instructions")
    assert instructions["verdict"] == "NONLINEAR" and "marginal" not in instructions


LOOP = """#include <stdlib.h>
int main(int argc, char **argv) {
    long turns = atol(argv[1]);
    __asm__ volatile("1: nop; nop; nop; dec %0; jnz 1b" : "+r"(turns));
}
"""


@pytest.mark.sanitized
def test_an_assembly_loop_gets_its_exact_simulated_count(kcost):
    subprocess.run(["gcc", "-O2", "-xc", "-o", "loop", "-"], input=LOOP, text=True, check=True,
                   cwd=kcost.folder)
    receipt = simulate(kcost, 100000, "./loop", "{iters}")
    assert cell(receipt, "instructions")["marginal"] == 5
    assert cell(receipt, "cond_branches")["marginal"] == 1


def test_work_before_an_exec_is_not_left_out_of_a_simulated_price(kcost):
    wrapper = f"exec {subject('known_loop')} {{iters}}"
    assert cell(simulate(kcost, 100000, "sh", "-c", wrapper), "instructions")["marginal"] == 2
    loop = "i=0; while [ $i -lt {iters} ]; do i=$((i + 1)); done; "
    receipt = simulate(kcost, 20, "sh", "-c", loop + wrapper)
    assert cell(receipt, "instructions")["verdict"] == "NOT_MEASURED"


def test_work_before_a_program_execs_itself_is_not_left_out_either(kcost):
    script = "i=0; while [ $i -lt {iters} ]; do i=$((i + 1)); done; exec /bin/sh -c :"
    receipt = simulate(kcost, 20, "/bin/sh", "-c", script)
    assert cell(receipt, "instructions")["verdict"] == "NOT_MEASURED"


def test_work_before_a_child_is_started_is_not_taken_for_that(kcost):
    script = "i=0; while [ $i -lt {iters} ]; do i=$((i + 1)); done; /bin/true; :"
    assert "before an exec" not in str(simulate(kcost, 20, "sh", "-c", script))


def test_work_in_forked_copies_is_not_simulated_wrongly(kcost):
    receipt = simulate(kcost, 2, "sh", "-c", "i=0; while [ $i -lt {iters} ]; do (:); "
                       "i=$((i + 1)); done")
    assert cell(receipt, "instructions")["verdict"] == "NOT_MEASURED"
