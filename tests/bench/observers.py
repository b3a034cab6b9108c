# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Each way to watch a subject. An observer runs a command and returns the figures it printed."""
import contextlib
import functools
import json
import re
import signal
import subprocess
from pathlib import Path

from rounds import KCOST, PROGRAMS, Failure, figures, run

LOOPS = PROGRAMS / "loops"
STEPS = 20  # in one batch of loops.c
BPFTRACE_SYSCALLS = """
tracepoint:raw_syscalls:sys_enter /pid == $1/ { @start[tid] = nsecs; }
tracepoint:raw_syscalls:sys_exit /pid == $1 && @start[tid]/ { @ns = stats(nsecs - @start[tid]); }
interval:ms:20 /!@ready/ { @ready = 1; printf("Tracing\\n"); }
"""


def behind(*prefix):
    return lambda *command: figures(run(*prefix, *command).stdout)


bare = behind()


def receipt_of(command, *arguments):
    done = run(KCOST, command, "-o", "receipt.json", *arguments)
    return done, json.loads(Path("receipt.json").read_text())


def kcost(*options):
    def observe(*command):
        done, receipt = receipt_of("stat", *options, "--", *command)
        (only,) = receipt["raw"]["runs"]
        if "--no-probes" not in options and only["readings"]["syscalls"] is None:
            raise Failure(f"No probes: {receipt['raw']['columns']['syscalls']['why']}")
        return {**(figures(done.stdout) if done.stdout else {}), **only, **receipt}
    return observe


@contextlib.contextmanager
def kcost_elsewhere():
    """A kcost that watches an idle command; gives the id of the process that holds the probes."""
    with subprocess.Popen([KCOST, "stat", "--", "sh", "-c", "echo $PPID; exec cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        yield int(process.stdout.readline())


def held_by(pid, key):
    """What the kernel says under this key of each descriptor that a process holds."""
    found = []
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found += re.findall(rf"^{key}:\s*(\S+)", info.read_text(), re.M)
    if not found:
        raise Failure("kcost has no probes here; `kcost host` says why")
    return sorted(set(found))


@functools.cache
def tracepoints():
    with kcost_elsewhere() as pid:
        return held_by(pid, "tp_name")


def perf_events():
    """The same tracepoints by perf's names. A few are open to BPF alone."""
    events = Path("/sys/kernel/tracing/events")
    return [f"{path.parent.name}:{name}" for name in tracepoints()
            for path in events.glob(f"*/{name}")]


def perf_stat(events):
    return ["perf", "stat", "-e", ",".join(events), "--"]


def floor_command(kind):
    return [PROGRAMS / "empty_probes", kind, *tracepoints(), "--"]


def beside_kcost(*command):
    with kcost_elsewhere():
        return bare(*command)


def attached(tool, counted, to_subject=True):
    """For a tool that takes a process id, prints "Tracing" once attached and reports at SIGINT."""
    def observe(*command):
        pipes = {"stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, **pipes) as subject:
            watched = subject.pid if to_subject else 1
            with subprocess.Popen(["stdbuf", "-oL", *tool, str(watched)], stderr=subprocess.PIPE,
                                  **pipes) as peer:
                if not any("Tracing" in line for line in peer.stdout):
                    raise Failure(f"{tool[0]} did not attach:\n{peer.stderr.read()}")
                printed = subject.communicate()[0]
                peer.send_signal(signal.SIGINT)
                report = peer.communicate()[0]
        count = re.search(counted, report)
        if to_subject and (not count or int(count[1]) < command[2] * STEPS):
            raise Failure(f"{tool[0]} did not count the subject's syscalls:\n{report}")
        return figures(printed)
    return observe


syscount = functools.partial(attached, ["syscount", "-L", "-p"], r"getppid +(\d+)")
bpftrace = functools.partial(attached, ["bpftrace", "-e", BPFTRACE_SYSCALLS], r"count (\d+)")


@functools.cache
def why_no_counters():
    return kcost("--no-probes")("true")["raw"]["columns"]["instructions"].get("why")
