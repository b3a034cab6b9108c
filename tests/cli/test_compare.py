# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
import json

import pytest

import seeded
from seeded import save, set_column

KINDS = [seeded.stat, seeded.marginal, seeded.campaign,
         lambda *seed, **options: seeded.regions(*seed, repeats=5, **options)]
IDS = ["stat", "marginal", "campaign", "regions"]


@pytest.fixture
def compare(kcost, tmp_path):
    def run(before, after, *options, status=0):
        return kcost("compare", save(tmp_path / "a.json", before), save(tmp_path / "b.json", after),
                     *options, status=status)
    return run


@pytest.fixture
def changes(compare):
    def run(before, after, counter=None):
        found = json.loads(compare(before, after, "--format", "json").stdout)["changes"]
        return [change for change in found if counter in (None, change["counter"])]
    return run


@pytest.mark.parametrize("make", KINDS, ids=IDS)
def test_a_change_of_10_percent_is_found(changes, make):
    for cost, result in (1.1, "higher"), (0.9, "lower"):
        found = [change for change in changes(make(1, noise=0.004), make(2, noise=0.004, cost=cost))
                 if change["counter"] in ("instructions", "cycles", "cpu_ns", "wall_ns")]
        assert {change["result"] for change in found} == {result}
        for change in found:
            assert change["percent_low"] < 100 * (cost - 1) < change["percent_high"]


@pytest.mark.parametrize("make", [seeded.stat, seeded.marginal])
@pytest.mark.parametrize("noise", [0.002, 0.02, 0.1])
def test_equals_show_no_change(changes, make, noise):
    rows = [f"row{i}" for i in range(20)]
    results = {c["result"] for c in changes(make(1, rows, noise=noise), make(2, rows, noise=noise))}
    assert "none-shown" in results and not results & {"higher", "lower", "turned-nonlinear"}


def test_drift_between_runs_is_no_change_however_steady_each_run_is(changes):
    after = set_column(seeded.stat(2, repeats=50), "cpu_ns", lambda run: 20012000 * 1.04)
    assert changes(seeded.stat(1, repeats=50), after, "cpu_ns")[0]["result"] == "none-shown"


def test_waiting_for_a_busy_machine_is_no_change_but_sleeping_longer_is(changes):
    after = set_column(seeded.stat(2), "wall_ns", lambda run: 45 * 10**6)
    assert changes(seeded.stat(1), after, "wall_ns")[0]["result"] == "higher"
    set_column(after, "switches_involuntary", lambda run: 8)
    assert changes(seeded.stat(1), after, "wall_ns")[0]["result"] == "none-shown"


@pytest.mark.sanitized
@pytest.mark.parametrize("make", KINDS, ids=IDS)
def test_fail_above(compare, make):
    assert "no change shown" in compare(make(1), make(2), "--fail-above", "0").stdout
    output = compare(make(1), make(2, cost=1.1), "--fail-above", "5%", status=1).stdout
    assert "cycles is higher" in output and "sys_ns" in output and "syscalls" in output
    compare(make(1), make(2, cost=1.1), "--fail-above", "15")
    compare(make(1), make(2, cost=0.5), "--fail-above", "5")


def test_simulated_counts_show_a_change_of_1_percent_and_times_do_not_fail_it(compare):
    before = seeded.marginal(simulated=True)
    output = compare(before, seeded.marginal(cost=1.01, simulated=True), "--fail-above", "0.5",
                     status=1).stdout
    assert "simulated" in output
    slow = set_column(seeded.marginal(simulated=True), "cpu_ns", lambda run: 10**8 * run["scale"])
    compare(before, slow, "--fail-above", "0.5")


@pytest.mark.sanitized
@pytest.mark.parametrize("make, difference", [(seeded.stat, 400000), (seeded.marginal, 2)])
def test_a_baseline_of_zero_gives_the_difference_and_no_ratio(compare, changes, make, difference):
    after = set_column(make(), "faults", lambda run: 400000 * run["scale"])
    (change,) = changes(make(), after, "faults")
    assert (change["difference"], change["percent"]) == (difference, None)
    output = compare(make(), after, "--fail-above", "1000", "--judge", "faults", status=1).stdout
    assert "ratio undefined" in " ".join(output.split())


def test_a_cost_that_turns_nonlinear_fails_and_is_not_priced(compare, changes):
    after = set_column(seeded.marginal(), "cycles", lambda run: 10**7 * run["scale"]**2)
    (change,) = changes(seeded.marginal(), after, "cycles")
    assert change["after"]["value"] is None and "difference" not in change
    assert "no longer linear" in compare(seeded.marginal(), after, "--fail-above", "5",
                                         status=1).stdout


def test_an_unresolved_time_that_is_plainly_higher_fails(compare, changes):
    after = set_column(seeded.marginal(), "cpu_ns",
                       lambda run: 4 * 10**7 * run["scale"] * (0.8 + 0.1 * run["repeat"]))
    (change,) = changes(seeded.marginal(), after, "cpu_ns")
    assert (change["after"]["verdict"], change["result"]) == ("UNRESOLVED", "higher")
    assert change["after"]["value"] is change["difference"] is change["percent"] is None
    compare(seeded.marginal(), after, "--fail-above", "50", status=1)


def test_a_command_that_now_fails_is_no_improvement(compare):
    crashed, failed = seeded.marginal(), seeded.stat(cost=0.01)
    crashed["rows"][0]["error"] = "it crashed"
    failed["runs"][0]["exit"] = 1
    for before, after in (seeded.marginal(), crashed), (seeded.stat(), failed):
        output = compare(before, after, "--fail-above", "5", status=1).stdout
        assert "it now fails" in output and "lower" not in output


def test_a_limit_with_nothing_to_judge_does_not_pass(compare):
    lone = seeded.make_absent(seeded.stat(repeats=1), "instructions", "cpu_ns", "wall_ns")
    assert "no interval" in compare(lone, lone).stdout
    assert "more repeats" in compare(lone, lone, "--fail-above", "5", status=2).stderr
    assert "cyles" in compare(lone, lone, "--fail-above", "5", "--judge", "cyles", status=2).stderr


@pytest.mark.parametrize("cost, result", [(1.25, "none-shown"), (2, "higher")])
def test_one_run_shows_only_a_large_change_of_time(changes, cost, result):
    found = changes(seeded.regions(), seeded.regions(cost=cost), "cpu_ns")
    assert {change["result"] for change in found} == {result}


def test_regions_are_compared_for_each_window(changes):
    twice = seeded.regions(cost=2)
    for run in twice["runs"]:
        run["windows"] *= 2
    assert {c["result"] for c in changes(seeded.regions(), twice, "instructions")} == {"none-shown"}


def test_the_order_of_a_regions_threads_changes_no_result(changes):
    def threads(each, windows):
        raw = seeded.regions(rows=["parse"], repeats=len(windows))
        for run in raw["runs"]:
            run["windows"] = windows[run["repeat"]]
        return set_column(raw, "syscalls", lambda run: each * run["windows"])

    for windows in [1, 1000, 100000], [100000, 1000, 1], [1000, 1, 100000]:
        (change,) = changes(threads(10, windows), threads(11, windows), "syscalls")
        assert change["result"] == "higher"


def test_failed_and_interrupted_runs_are_mentioned(compare):
    before, after = seeded.stat(1), seeded.stat(2)
    assert "Caution" not in compare(before, after).stdout
    before["runs"][0]["exit"] = after["runs"][0]["exit"] = 2
    after["interrupted"] = "interrupted by SIGTERM"
    said = compare(before, after).stdout
    assert "./bench failed in both receipts" in said and "second receipt was cut short" in said
    assert len(json.loads(compare(before, after, "--format", "json").stdout)["cautions"]) == 2


def test_differences_of_host_toolchain_and_rows_are_named(compare):
    after = seeded.campaign(rows=["image", "c"])
    after["host"].update(kernel="6.99", boot_id="another")
    after["rows"][1]["toolchain"]["version"] = "cc 13.1"
    output = compare(seeded.campaign(), after).stdout
    assert "6.99" in output and "cc 13.1" in output and "go at n = 8" in output
    assert "boot_id" not in output


def test_two_lone_commands_are_paired_whatever_their_names(compare):
    output = compare(seeded.stat(rows=["./old"]), seeded.stat(rows=["./new"])).stdout
    assert "./old" in output and "no change shown" in output


def test_what_must_not_be_mixed_is_refused(compare):
    other = seeded.campaign()
    other["campaign"]["file"]["name"] = "other"
    for before, after, message in [
            (seeded.campaign(), other, "different campaigns"),
            (seeded.marginal(), seeded.marginal(simulated=True), "simulated and measured"),
            (seeded.marginal(), seeded.stat(), "one kind"),
            (seeded.stat(rows="ab"), seeded.stat(rows="cd"), "no measured row in common")]:
        done = compare(before, after, status=2)
        assert message in done.stderr and not done.stdout
