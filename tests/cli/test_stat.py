# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""kcost stat is transparent like env, and counts whole programs."""
import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from harness import NOBODY, subject

DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "status=none"]


def readings(receipt, column):
    return [run["readings"][column] for run in receipt["raw"]["runs"]]


@pytest.mark.sanitized
def test_the_command_keeps_its_streams_and_status(kcost):
    done = kcost("stat", "--", "sh", "-c", "cat; echo oops >&2; exit 7", input="in\n", status=7)
    assert done.stdout == "in\n"
    assert done.stderr.startswith("oops\n") and "wall" in done.stderr


def test_the_command_sees_the_process_state_that_kcost_was_given(kcost):
    look = ["sh", "-c", "grep -E '^(Sig(Blk|Ign)|Cpus_allowed:)' /proc/self/status; "
            "ls /proc/self/fd; ulimit -n; env"]
    under_nohup = ["nohup", *kcost.command("stat", "--", *look)]
    seen = [subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                           env={"PATH": os.environ["PATH"]}).stdout
            for command in (under_nohup, ["nohup", *look])]
    assert "SigIgn" in seen[0] and seen[0] == seen[1]


def test_options_after_the_command_belong_to_it(kcost):
    assert kcost("stat", "echo", "-r", "3", "--", "--help").stdout == "-r 3 -- --help\n"


@pytest.mark.sanitized
@pytest.mark.parametrize("arguments, status, said", [
    (["--", "no-such-program"], 127, "no-such-program: not found"),
    (["--", "/dev/null"], 126, "cannot execute /dev/null"),
    ([], 125, "name the command"),
    (["-r", "0", "true"], 125, "--repeat takes a whole number"),
    (["--cpu", "1000", "true"], 125, "CPU 1000 is absent"),
    *((["--cpu", cpus, "true"], 125, "not a list of CPUs")
      for cpus in ("a-b", "", "0,", "0-", "-1", "1-0", "0-1-2", "0 1", "0x1", "1024", "9" * 30)),
    (["-D", "-1", "true"], 125, "--control"),
    (["--control", "fifo:missing", "true"], 125, "mkfifo"),
])
def test_its_own_failures_stand_apart_from_the_commands(kcost, arguments, status, said):
    assert said in kcost("stat", *arguments, status=status).stderr


def test_a_command_that_dies_of_a_signal_takes_kcost_with_it(kcost):
    receipt = kcost.receipt("stat", "--", "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
    assert receipt["raw"]["runs"][0]["exit"] == 128 + signal.SIGUSR1


@pytest.mark.sanitized
def test_warm_ups_run_but_are_not_recorded(kcost):
    receipt = kcost.receipt("stat", "-r", 3, "-w", 2, "--", "sh", "-c", "echo >> ran")
    assert len((kcost.folder / "ran").read_text()) == 5
    times = readings(receipt, "wall_ns")
    (summary,) = [s for s in receipt["derived"]["summary"] if s["counter"] == "wall_ns"]
    assert (summary["min"], summary["median"], summary["max"]) == tuple(sorted(times))


def test_the_command_is_pinned(kcost):
    cpu = max(os.sched_getaffinity(0))
    done = kcost("stat", "--cpu", cpu, "--", "grep", "Cpus_allowed_list", "/proc/self/status")
    assert done.stdout.split()[1] == str(cpu)


def test_a_list_of_cpus_may_have_ranges_and_spaces(kcost):
    cpus = sorted(os.sched_getaffinity(0))
    typed = ", ".join(f"{cpu}-{cpu} " for cpu in cpus)
    assert kcost.receipt("stat", "--cpu", typed, "--", "true")["raw"]["rows"][0]["cpus"] == cpus


def test_peak_memory_is_the_commands(kcost):
    receipt = kcost.receipt("stat", "--", *DD[:3], "bs=100M", "count=1", "status=none")
    assert 100 << 20 < readings(receipt, "peak_rss")[0] < 110 << 20


@pytest.mark.sanitized
def test_arguments_that_are_not_text_stay_harmless(kcost):
    done = kcost("stat", "-o", "r.json", "--", "true", "\x1b[31m", os.fsdecode(b"\xff"))
    assert "\x1b" not in done.stderr
    kcost("verify", "r.json")


def test_an_ordinary_user_gets_a_table_and_each_reason_once(open_kcost):
    done = open_kcost("stat", "-o", "r.json", "--", "true", user=NOBODY, group=NOBODY)
    receipt = json.loads((open_kcost.folder / "r.json").read_text())
    columns = receipt["raw"]["columns"]
    absent = {name: column for name, column in columns.items() if "why" in column}
    said = " ".join(done.stderr.split())
    assert "syscalls" in absent and readings(receipt, "wall_ns")[0] > 0
    for name, column in absent.items():
        assert readings(receipt, name) == [None]
        assert column["remedy"] in said and said.count(column["why"]) == 1


def test_the_breakdown_names_each_syscall(kcost, probes):
    receipt = kcost.receipt("stat", "--breakdown", "--", *DD, "count=1000")
    by_name = receipt["raw"]["runs"][0]["breakdown"]["syscalls"]
    assert by_name["write"]["count"] == 1000
    assert sum(entry["count"] for entry in by_name.values()) == readings(receipt, "syscalls")[0]


@pytest.fixture
def fifos(kcost):
    os.mkfifo(kcost.folder / "ctl")
    os.mkfifo(kcost.folder / "ack")


@pytest.mark.sanitized
def test_a_program_written_for_perf_opens_its_own_windows(kcost, probes, fifos):
    def syscalls(each):
        receipt = kcost.receipt("stat", "-D", "-1", "--control", "fifo:ctl,ack", "--",
                                subject("own_windows"), "ctl", "ack", 3, each)
        assert receipt["raw"]["runs"][0]["windows"] == 3
        return readings(receipt, "syscalls")[0]

    # The protocol's own read and write fall on either side of an edge.
    assert 3000 <= syscalls(1000) <= 3000 + 3 * 3
    assert syscalls(0) <= 3 * 3


def test_one_window_of_its_own_is_not_taken_for_the_whole_command(kcost, fifos):
    part = kcost("stat", "-o", "part.json", "-D", "-1", "--control", "fifo:ctl,ack", "--",
                 subject("own_windows"), "ctl", "ack", 1, 10).stderr
    whole = kcost("stat", "-o", "whole.json", "--", "true").stderr
    assert "from each enable" in part and "from exec to exit" in whole
    assert "from each enable" in kcost("report", "part.json").stdout
    assert "--control" in kcost("compare", "whole.json", "part.json", status=2).stderr


def test_that_program_does_run_under_perf(kcost, fifos):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    subprocess.run(["perf", "stat", "-e", "task-clock", "-D", "-1", "--control", "fifo:ctl,ack",
                    "--", subject("own_windows"), "ctl", "ack", "3", "1"],
                   cwd=kcost.folder, check=True, capture_output=True, timeout=60)


def test_a_window_that_never_opens_gives_no_zeros(kcost, fifos):
    receipt = kcost.receipt("stat", "-D", "-1", "--control", "fifo:ctl,ack", "--", "true")
    assert readings(receipt, "wall_ns") == [None]


def strace_counts(folder, command):
    subprocess.run(["strace", "-f", "-c", "-U", "name,calls", "-o", "strace.txt", *command],
                   cwd=folder, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    table = re.findall(r"^(\w+) +(\d+)$", (folder / "strace.txt").read_text(), re.M)
    return {name: int(calls) for name, calls in table}


GO_PROGRAM = """package main
import ("runtime"; "sync"; "syscall")
func main() {
    var all sync.WaitGroup
    for i := 0; i < 4; i++ {
        all.Add(1)
        go func() {
            runtime.LockOSThread()
            for j := 0; j < 250; j++ { syscall.Getppid() }
            all.Done()
        }()
    }
    all.Wait()
}
"""


def xz(folder):
    (folder / "data").write_bytes(b"".join(b"%d\n" % i for i in range(100000)))
    return ["xz", "-T2", "-1", "--block-size=50000", "-kfc", "data"], ["clone3", "read", "openat"]


def make(folder):
    (folder / "Makefile").write_text("all: a b c d\na b c d:\n\t@sh -c 'ls / | wc' >/dev/null\n")
    return ["make", "-j4"], ["openat", "getdents64", "mprotect", "set_tid_address"]


def go(folder):
    (folder / "main.go").write_text(GO_PROGRAM)
    subprocess.run(["go", "build", "-o", "program", "main.go"], cwd=folder, check=True)
    return ["./program"], ["getppid"]


def erlang(_):
    work = "[file:make_symlink(\"/\", \"/\") || _ <- lists:seq(1, 300)], halt()."
    return ["erl", "-noshell", "-eval", work], ["symlink", "clone3", "set_tid_address"]


@pytest.mark.parametrize("program", [xz, make, go, erlang])
def test_threads_and_children_of_real_programs_agree_with_strace(kcost, probes, program,
                                                                 monkeypatch):
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    command, repeatable = program(kcost.folder)
    witness = strace_counts(kcost.folder, command)
    receipt = kcost.receipt("stat", "--breakdown", "--", *command)
    counted = receipt["raw"]["runs"][0]["breakdown"]["syscalls"]
    assert {name: counted[name]["count"] for name in repeatable} == \
        {name: witness[name] for name in repeatable}


def test_the_total_agrees_with_strace(kcost, probes):
    command = [*DD, "count=500"]
    # strace also counts the exec that starts the command, and misses the exit that never returns.
    assert readings(kcost.receipt("stat", "--", *command), "syscalls") == \
        [strace_counts(kcost.folder, command)["total"]]
