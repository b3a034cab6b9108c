# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""What the probes do to the machine, to the subject and to their own figures."""
import os
import re
import signal
import time
from functools import partial

from harness import subject
from observers import (LOOPS, bare, behind, beside_kcost, bpftrace, floor_command, held_by, kcost,
                       kcost_elsewhere, receipt_of, syscount)
from rounds import (KCOST, Series, duration, in_turns, megabytes, paragraph, percent, ratio, run,
                    table, usage, verdict)
from speed import added


def after_kcost(*command):
    kcost()("true")
    return bare(*command)


def left_attached(killed):
    """The kernel frees a link a moment after its last descriptor closes."""
    with kcost_elsewhere() as pid:
        links = held_by(pid, "link_id")
        if killed:
            os.kill(pid, signal.SIGKILL)
    time.sleep(0.2)
    remaining = re.findall(r"^(\d+):", run("bpftool", "link").stdout, re.M)
    return f"{len(set(links) & set(remaining))} of {len(links)}"


def bystanders():
    """Other processes

    What a syscall gains in a process that is not being measured, while a tool watches another.
    """
    _, *costs = added(7, ["getppid", 3000], beside_kcost, behind(*floor_command("return")),
                      syscount(to_subject=False), bpftrace(to_subject=False), after_kcost)
    names = ["`kcost stat`", "floor: empty programs", "`syscount -L -p`", "bpftrace",
             "after kcost has ended"]
    yield table(["", "Added"], [[name, cost.spread(duration)] for name, cost in zip(names, costs)])
    yield paragraph(f"Links that stay attached: {left_attached(False)} after kcost exits, "
                    f"{left_attached(True)} after SIGKILL.")


def fastest_runs(*options):
    """Each row's fastest window at K, and what its syscalls and interrupts would cost to time."""
    raw = receipt_of("run", "--n", 8, "-r", 3, "--no-interrupt-control", *options)[1]["raw"]
    each_ns = raw["sources"].get("calibration", {}).get("syscall_added_ns", 0)
    rows = {}
    for run_at_k in (each for each in raw["runs"] if each["scale"] == 1):
        readings = run_at_k["readings"]
        timed = (readings["syscalls"] or 0) + (readings["irqs"] or 0)
        rows.setdefault(run_at_k["row"], []).append((readings["wall_ns"], timed * each_ns))
    return {row: dict(zip(("ns", "probes_ns"), min(runs))) for row, runs in rows.items()}


def row_line(name, probed, unprobed):
    return [f"`{name}`", duration(unprobed["ns"].median),
            (probed["ns"] / unprobed["ns"]).spread(ratio),
            f"{100 * (probed['probes_ns'] / probed['ns']).median:.2f} %"]


def noted_share(result):
    for note in result["derived"]["notes"]:
        if note["code"] == "probe-slowdown":
            return int(re.search(r"(\d+) %", note["text"])[1]) / 100
    return 0


def slowdown_line(name, *loop):
    alone, watched = in_turns(7, partial(bare, LOOPS, *loop), partial(kcost(), LOOPS, *loop))
    noted = Series(map(noted_share, watched)).median
    return [name, duration(alone["ns"].median),
            ((watched["ns"] - alone["ns"]) / watched["ns"]).spread(percent),
            f"{100 * noted:.0f} %" if noted else "no note"]


def disturbance():
    """Disturbance

    The fastest of three windows of each reference row at n = 8, with the probes and without. The
    runs are seconds apart, so their ratio carries the machine's drift. The estimate does not: it
    prices each syscall and interrupt in the window at what the probes add to a syscall.
    """
    probed, unprobed = in_turns(5, fastest_runs, partial(fastest_runs, "--no-probes"))
    yield table(["Row", "Without", "With, as a ratio", "The probes' share, estimated"],
                [row_line(name, probed[name], unprobed[name])
                 for name in sorted(next(iter(probed)))])
    yield paragraph("""A subject that enters the kernel often is slowed. kcost says so when the
                    timing of its syscalls takes over 3 % of its CPU time. Its figure leaves out
                    switches, and page faults, which `--no-probes` counts at much the same cost.""")
    yield table(["Subject's step", "Unwatched", "The probes' share, measured", "kcost's note"], [
        slowdown_line("a syscall", "compute", 10000, 0),
        slowdown_line("1,000 multiplications and a syscall", "compute", 2500, 1000),
        slowdown_line("20,000 multiplications and a syscall", "compute", 150, 20000),
        slowdown_line("two switches and four syscalls", "round-trip", 500),
        slowdown_line("a page fault", "fault", 1000)])


def accuracy_line(name, step, batches, *size):
    """A run of one batch stands for the subject's start and exit, which are not the loop's."""
    alone, long, short = in_turns(9, partial(bare, LOOPS, step, batches, *size),
                                  *(partial(kcost(), LOOPS, step, count, *size)
                                    for count in (batches, 1)))
    calls = long["readings"]["syscalls"] - short["readings"]["syscalls"]
    counted = (long["readings"]["sys_ns"] - short["readings"]["sys_ns"]) / calls
    errors = long["raw"]["sources"]["calibration"]
    share = (counted - (errors["syscall_included_ns"] - errors["syscall_missed_ns"])) / alone["ns"]
    return [name, duration(alone["ns"].median), ratio((counted / alone["ns"]).median),
            share.spread(ratio), verdict("within 10 %", abs(share.median - 1) <= 0.1)]


def accuracy():
    """Accuracy of `sys_ns`

    A loop that does nothing but syscalls spends its time in the kernel. The time of one call, as
    the loop takes it without probes, is set against `sys_ns` per call and against that with its
    [calibrated errors](probes.md#calibration). The calibration itself uses `getppid`.
    """
    yield table(["Loop", "One call", "`sys_ns`", "Corrected", "Target"], [
        accuracy_line("`getppid`", "getppid", 15000),
        accuracy_line("`read` of 1 byte", "read", 15000, 1),
        accuracy_line("`read` of 256 KiB", "read", 800, 1 << 18)])


def events_line(mode, tasks):
    """kernel_work makes EACH more syscalls in every task, and no others."""
    each = 10**6 // tasks
    idle, busy = (kcost()(subject("kernel_work"), mode, tasks, calls) for calls in (0, each))
    counted = busy["readings"]["syscalls"] - idle["readings"]["syscalls"]
    return [f"{counted:,} of {each * tasks:,}", busy.get("lost", 0) + idle.get("lost", 0)]


def scale_line(name, mode, tasks):
    _, cost = added(3 if tasks > 100 else 7, [mode, 10000, tasks], kcost())
    return [name, cost.spread(duration),
            *events_line("children" if mode == "children" else "threads", tasks)]


def scale():
    """Scale

    The threads are all alive at once, and the children live one after another.
    """
    cpus = len(os.sched_getaffinity(0))
    yield table(["Subject", "Added to each syscall", "Syscalls counted", "Lost events"], [
        *(scale_line(f"{mode}: {tasks:,}", mode, tasks)
          for mode in ("threads", "children") for tasks in (1, 100, 10000)),
        scale_line(f"{cpus} CPUs at once", "cpus", cpus)])


def campaign():
    """The reference campaign

    `kcost run` with its rows already built. The CPU time and memory are those of the kcost process
    alone, without the rows, compilers and census that it starts.
    """
    run(KCOST, "gate")
    (own,) = in_turns(5, partial(usage, KCOST, "run", "-o", "receipt.json", of="own"))
    (audit,) = in_turns(5, partial(usage, KCOST, "verify", "receipt.json", statuses=(0, 1)))
    share = own["cpu_ns"] / own["ns"]
    yield table(["", "Measured", "Target"], [
        ["length", own["ns"].spread(duration), verdict("30 s", own["ns"].median <= 30e9)],
        ["kcost's CPU time, as a share of that", share.spread(percent),
         verdict("5 %", share.median <= 0.05)],
        ["kcost's peak memory", own["bytes"].spread(megabytes),
         verdict("32 MB", own["bytes"].median <= 32e6)],
        [f"`kcost verify` of its receipt, {megabytes(os.path.getsize('receipt.json'))}",
         audit["ns"].spread(duration)]])
