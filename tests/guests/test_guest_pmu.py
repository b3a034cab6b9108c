# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The perf_event code against a real PMU driver, and against perf_event_paranoid 3."""
import json

import pytest

from harness import cell

exact_pmu = pytest.mark.guests("arm64")
# INST_RETIRED under eight names, where the PMU has six counters.
CROWD = [f"r{8:0{digits}}" for digits in range(1, 9)]


def program(guest):
    return guest.build / "tests" / "guests" / "programs" / "pmu_counts"


def with_setting(name, value, command):
    path = f"/proc/sys/kernel/{name}"
    return f"old=$(cat {path}); trap 'echo $old >{path}' EXIT; echo {value} >{path}; {command}"


def run_case(guest, case, user_access=0):
    done = guest.run(with_setting("perf_user_access", user_access, f"{program(guest)} {case}"))
    assert f"OK ] {case}" in done.stdout


def receipt(guest, script):
    guest.run(f"{script}; kcost verify r.json")
    return json.loads((guest.folder / "r.json").read_text())


@exact_pmu
@pytest.mark.parametrize("user_access", [0, 1], ids=["read", "mrs"])
@pytest.mark.parametrize("case", ["region_is_exact", "region_drops_a_multiplexed_count"])
def test_thread_window(guest, case, user_access):
    run_case(guest, case, user_access)


@exact_pmu
@pytest.mark.parametrize("case", ["tree_drops_a_multiplexed_count",
                                  "a_group_that_never_runs_gives_no_zeros",
                                  "self_test_catches_a_dead_and_a_wrong_event"])
def test_distrust(guest, case):
    run_case(guest, case)


@exact_pmu
def test_marginal_gives_the_exact_count_of_a_known_loop(guest):
    # With random addresses, the subject's start-up varies by a few instructions.
    made = receipt(guest, with_setting(
        "randomize_va_space", 0, "kcost marginal -o r.json --no-probes -r 5 --iters 1000000 -- "
        f"{guest.build}/tests/subjects/known_loop {{iters}}"))
    instructions = cell(made, "instructions")
    assert (instructions["verdict"], instructions["marginal"]) == ("LINEAR", 2)
    assert "not supported" in made["raw"]["columns"]["l1d_miss"]["why"]
    assert all(run["readings"]["kernel_instructions"] > 0 for run in made["raw"]["runs"])


@exact_pmu
def test_too_many_events_are_split_and_a_dead_one_is_not_zero(guest):
    events = " ".join(f"-e {name}" for name in [*CROWD, "r03"])
    raw = receipt(guest, f"kcost stat -o r.json --no-probes -r 3 {events} -- "
                         f"{guest.build}/tests/subjects/known_loop 1000000")["raw"]
    assert len({run["pass"] for run in raw["runs"]}) > 1
    for name in [*CROWD, "r03"]:
        runs = [run for run in raw["runs"] if name in run["readings"]]
        assert runs
        for run in runs:
            assert run["readings"]["instructions"] > 2_000_000
            if name == "r03":
                assert "may count nothing" in run["dropped"][name]
            else:
                assert run["readings"][name] == run["readings"]["instructions"]


@exact_pmu
@pytest.mark.parametrize("paranoid", [2, 3])
def test_an_ordinary_user_learns_the_setting_and_gets_the_rest(guest, paranoid):
    as_user = ("echo 'user:x:1000:1000::/:/bin/sh' >>/etc/passwd; chmod 777 .; "
               "su user -c \"$(which kcost) stat -o r.json -- sleep 0.01\"")
    raw = receipt(guest, with_setting("perf_event_paranoid", paranoid, as_user))["raw"]
    denied = raw["columns"]["instructions" if paranoid == 3 else "kernel_instructions"]
    assert f"denied, because kernel.perf_event_paranoid is {paranoid}" in denied["why"]
    assert f"kernel.perf_event_paranoid={paranoid - 1}" in denied["remedy"]
    readings = raw["runs"][0]["readings"]
    assert (readings["instructions"] is None) == (paranoid == 3)
    assert 0 < readings["cpu_ns"] < readings["wall_ns"]
    assert readings["faults"] > 0 and readings["switches_voluntary"] > 0


@pytest.mark.guests("arm64", "6.12")
def test_a_table_without_a_receipt_is_labelled_as_emulated(guest):
    assert "emulated CPU" in guest.run("kcost stat --no-probes -- true").stderr
