# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""kcost beside its peers, and beside the least that the kernel allows."""
import os
from fractions import Fraction
from functools import partial

from observers import (LOOPS, bare, behind, bpftrace, floor_command, kcost, perf_events, perf_stat,
                       syscount, why_no_counters)
from rounds import (KCOST, PROGRAMS, Series, duration, in_turns, megabytes, paragraph, ratio,
                    table, usage, verdict)

HEADING = ["", "Cost", "Ratio to the peer", "Target"]
WINDOW = PROGRAMS / "empty_windows"
BARE_STAT = PROGRAMS / "bare_stat"
PERF_CLOCK = perf_stat(["task-clock"])
CONTROL = ["--control", "fifo:ctl,ack", "--delay=-1", "--", WINDOW, "control", "ctl", "ack"]
# The counts that kcost prints, as cheaply as perf can take them. It cannot time a syscall.
COUNTS_ALONE = ["task-clock", "page-faults", "context-switches", "cpu-migrations",
                "raw_syscalls:sys_enter"]


def peer_line(name, cost, show=duration):
    return [f"peer: {name}", show(cost.median)]


def line(name, cost, peer, parts=None, show=duration):
    """The target is 1 / parts of the peer's cost."""
    share = cost / peer
    target = verdict(Fraction(1, parts), share.median <= 1 / parts) if parts else ""
    return [name, show(cost.median), share.spread(ratio), target]


def race(rounds, peer, *entries):
    """Each entry is a name, a command that prints a time, and perhaps a target."""
    times = in_turns(rounds, *(partial(bare, *entry[1]) for entry in (peer, *entries)))
    peer_time, *others = (time["ns"] for time in times)
    return [peer_line(peer[0], peer_time),
            *(line(name, time, peer_time, *parts)
              for (name, _, *parts), time in zip(entries, others))]


def counter_windows():
    if why_no_counters():
        return paragraph(f"Windows with hardware counters were not timed: {why_no_counters()}.")
    return table(HEADING, [
        *race(9, ("`PAPI_read()` twice, instructions and cycles", [WINDOW, "papi", "counters"]),
              ("thread window, counters alone", [WINDOW, "thread", "counters", "no-probes"], 2),
              ("thread window, every column", [WINDOW, "thread", "counters"], 2)),
        *race(5, ("`perf stat --control`, instructions and cycles",
                  ["perf", "stat", "-e", "instructions:u,cycles:u", *CONTROL]),
              ("tree window, every column", [WINDOW, "tree", "counters"], 4))])


def windows():
    """Empty windows

    A window is opened and closed around nothing. kcost reads all its kernel columns; the peers read
    one, the task clock. A tree window is what `run` and `marginal` open around a subject. With
    `--control` the subject asks for it through a pipe, and the two round trips are the floor.
    """
    os.mkfifo("ctl")
    os.mkfifo("ack")
    yield table(HEADING, [
        *race(15, ("`PAPI_read()` twice", [WINDOW, "papi"]),
              ("thread window", [WINDOW, "thread"], 8),
              ("thread window, no probes", [WINDOW, "thread", "no-probes"], 8),
              ("floor: two clock reads", [WINDOW, "clock"])),
        *race(7, ("`perf stat --control`", [*PERF_CLOCK[:-1], *CONTROL]),
              ("tree window", [WINDOW, "tree"], 4),
              ("tree window, no probes", [WINDOW, "tree", "no-probes"], 4),
              ("`kcost stat --control`", [KCOST, "stat", *CONTROL]),
              ("floor: a process that only answers", [WINDOW, "echo"]))])
    yield counter_windows()


def added(rounds, loop, *observers):
    """A step's cost when nothing watches, then what each observer adds to it."""
    alone, *watched = in_turns(rounds, *(partial(observer, LOOPS, *loop)
                                         for observer in (bare, *observers)))
    return alone["ns"], *(each["ns"] - alone["ns"] for each in watched)


def syscalls():
    """Added to each syscall

    The subject calls `getppid`, and each tool counts and times its calls. syscount does so by
    syscall, as `--breakdown` does. The floors are programs on kcost's tracepoints that only return,
    and that only read the clock. No probe that times a syscall can cost less than those.
    """
    alone, counter, tracer, ours, breakdown, empty, clock = added(
        11, ["getppid", 3000], syscount(), bpftrace(), kcost(), kcost("--breakdown"),
        behind(*floor_command("return")), behind(*floor_command("clock")))
    yield table(HEADING, [
        ["the syscall, unwatched", duration(alone.median)],
        peer_line("`syscount -L`", counter),
        line("`kcost stat`", ours, counter, 2),
        line("`kcost stat --breakdown`", breakdown, counter),
        line("floor: programs that read the clock", clock, counter),
        line("floor: empty programs", empty, counter),
        peer_line("bpftrace", tracer),
        line("`kcost stat`", ours, tracer, 4),
        line("floor: programs that read the clock", clock, tracer),
        line("floor: empty programs", empty, tracer)])


def switches():
    """Added to each context switch

    Two processes on one CPU pass a byte to and fro, so each switch comes with two syscalls, whose
    cost is included. perf only counts the events; kcost times them too.
    """
    alone, same, fewest, ours, empty, clock = (round_trip / 2 for round_trip in added(
        7, ["round-trip", 500], behind(*perf_stat(perf_events())),
        behind(*perf_stat(COUNTS_ALONE)), kcost(), behind(*floor_command("return")),
        behind(*floor_command("clock"))))
    yield table(HEADING, [
        ["the switch, unwatched", duration(alone.median)],
        peer_line("`perf stat`, same tracepoints", same),
        line("`kcost stat`", ours, same, 2),
        line("floor: programs that read the clock", clock, same),
        line("floor: empty programs", empty, same),
        peer_line("`perf stat`, software events and `sys_enter`", fewest),
        line("`kcost stat`", ours, fewest)])


def start_ups(rounds, *commands):
    """Short commands run several times a round, and give their median."""
    def measure(command):
        runs = Series([usage(*command, "true")])
        while len(runs) < 9 and sum(runs["ns"]) < 2e8:
            runs.append(usage(*command, "true"))
        return {key: runs[key].median for key in ("ns", "bytes")}
    return in_turns(rounds, *(partial(measure, command) for command in commands))


def start():
    """Start to exit

    Wall time and peak resident memory around the command `true`, with the table printed. `make`
    links kcost's libraries statically where they have archives; `make STATIC=` and the Debian
    packages keep them shared, and start more slowly.

    The last two floors are a C program that prints one number. The first of them has kcost's four
    software events, and its second process, which ends the subject's children if kcost is killed.
    What kcost takes beyond that is its own: loading, checking the machine, deriving and printing.
    """
    same, fewest, ours, empty = start_ups(5, perf_stat(perf_events()), perf_stat(COUNTS_ALONE),
                                          [KCOST, "stat", "--"], floor_command("return"))
    clock, unprobed, same_calls, one_event = start_ups(
        21, PERF_CLOCK, [KCOST, "stat", "--no-probes", "--"], [BARE_STAT, "all"],
        [BARE_STAT, "clock"])
    yield table(HEADING, [
        peer_line(f"`perf stat`, same {len(perf_events())} tracepoints", same["ns"]),
        line("`kcost stat`", ours["ns"], same["ns"], 20),
        line("floor: attaching empty programs", empty["ns"], same["ns"]),
        peer_line("its memory", same["bytes"], megabytes),
        line("`kcost stat`", ours["bytes"], same["bytes"], 1, megabytes),
        peer_line("`perf stat`, software events and `sys_enter`", fewest["ns"]),
        line("`kcost stat`", ours["ns"], fewest["ns"]),
        peer_line("`perf stat -e task-clock`", clock["ns"]),
        line("`kcost stat --no-probes`", unprobed["ns"], clock["ns"], 4),
        line("floor: the same processes and events", same_calls["ns"], clock["ns"]),
        line("floor: one fork and the task clock", one_event["ns"], clock["ns"])])
