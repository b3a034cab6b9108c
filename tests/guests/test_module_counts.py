# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The module's counts, against the probes, /proc/interrupts, rusage and known work."""
import functools
import json

import pytest

X86 = ("6.1", "6.12", "rt")
LINES = {"timer": ["LOC"], "reschedule": ["RES"], "call_function": ["CAL"], "irq_work": ["IWI"],
         "nmi": ["NMI"], "other": ["TRM", "THR", "DFR", "SPU", "PLT"]}
KINDS = ["device", *LINES]
SWITCHES = ["switches_voluntary", "switches_involuntary"]
SYSCALLS, FAULTS = 3000, 200


@functools.cache
def run_all_work(guest):
    guest.load_module()
    return json.loads(guest.run(guest.program("module_counts")).stdout)


@pytest.fixture
def counts(guest):
    """What each source saw of each work. One run per guest, since the probes load slowly there."""
    return run_all_work(guest)


def taken(table, cpu, kind):
    rows = [line.replace(":", " ").split() for line in table.splitlines()[1:]]
    if kind == "device":
        return sum(int(row[1 + cpu]) for row in rows if row[0].lstrip("IP").isdigit())
    return sum(int(row[1 + cpu]) for row in rows if row[0] in LINES[kind])


def assert_bracketed(count, readings):
    assert readings[2] - readings[1] <= count <= readings[3] - readings[0]


def assert_interrupts_agree(seen):
    for kind in KINDS:
        assert seen["module"][kind] == seen["probes"][kind], kind
        assert_bracketed(seen["module"][kind],
                         [taken(table, seen["cpu"], kind) for table in seen["interrupts"]])


@pytest.mark.guests(*X86)
@pytest.mark.parametrize("work, kind", [("timer", "timer"), ("ipi", "call_function")])
def test_module_and_probes_agree_on_interrupts_within_the_brackets(counts, work, kind):
    seen = counts[work]
    assert_interrupts_agree(seen)
    assert seen["module"][kind] > 0
    assert seen["module"]["irqs_user"] == seen["probes"]["irqs_user"] > 0


@pytest.mark.guests("arm64")
def test_arm64_interrupts_agree_and_a_spinner_takes_them_in_user_mode(counts):
    seen = counts["timer"]
    assert_interrupts_agree(seen)
    assert seen["module"]["irqs"] >= seen["module"]["irqs_user"] >= 99


@pytest.mark.guests(*X86)
def test_user_returns_are_syscalls_plus_faults_plus_user_mode_interrupts(counts):
    module, probes = counts["entries"]["module"], counts["entries"]["probes"]
    assert module["user_returns"] == SYSCALLS + FAULTS + module["irqs_user"]
    assert (probes["syscalls"], probes["faults_user"]) == (SYSCALLS, FAULTS)
    assert probes["irqs_user"] == module["irqs_user"]
    assert 0 < module["irqs_user"] < module["irqs"]
    assert min(module[kind] for kind in ("timer", "reschedule", "call_function")) > 0


@pytest.mark.guests(*X86, "arm64")
def test_a_threads_switches_agree_with_the_probes_and_rusage(counts):
    seen = counts["thread"]
    for index, column in enumerate(SWITCHES):
        assert seen["module"][column] == seen["probes"][column] > 0
        assert_bracketed(seen["module"][column], [usage[index] for usage in seen["rusage"]])


@pytest.mark.guests(*X86, "arm64")
def test_a_process_watch_follows_new_threads(counts):
    seen = counts["process"]
    for index, column in enumerate(SWITCHES):
        assert_bracketed(seen["module"][column], [usage[index] for usage in seen["rusage"]])
    assert seen["module"]["switches_voluntary"] > seen["probes"]["switches_voluntary"]
    assert seen["module"]["forks"] == 0


@pytest.mark.guests(*X86, "arm64")
def test_a_fork_is_reported_and_the_child_is_not_counted(counts):
    seen = counts["child"]
    assert seen["module"]["forks"] == 1
    assert_bracketed(seen["module"]["switches_voluntary"], [usage[0] for usage in seen["rusage"]])
