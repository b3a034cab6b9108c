# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Times kcost's windows beside PAPI's and perf's, in turns. Run it as root on an idle machine."""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
EMPTY, KCOST = BUILD / "tests" / "bench" / "empty_windows", BUILD / "kcost"
CONTROL = ["--control", "fifo:ctl,ack", "--delay=-1", "--", EMPTY, "control", "ctl", "ack"]
PERF = ["perf", "stat", "-e", "task-clock"]
ROUNDS = 5


def printed(*command):
    return lambda: float(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def elapsed(*command):
    def once():
        start = time.monotonic_ns()
        subprocess.run(command, stderr=subprocess.DEVNULL, check=True)
        return time.monotonic_ns() - start
    return lambda: statistics.median(once() for _ in range(21))


# Each list begins with the peer.
RACES = [
    [("PAPI_read, twice", printed(EMPTY, "papi")),
     ("thread window", printed(EMPTY, "thread")),
     ("thread window, no probes", printed(EMPTY, "thread-no-probes"))],
    [("perf stat --control", printed(*PERF, *CONTROL)),
     ("tree window", printed(EMPTY, "tree")),
     ("tree window, no probes", printed(EMPTY, "tree-no-probes")),
     ("kcost stat --control", printed(KCOST, "stat", *CONTROL))],
    [("perf stat -- true", elapsed(*PERF, "--", "true")),
     ("kcost stat --no-probes -- true", elapsed(KCOST, "stat", "--no-probes", "--", "true"))],
]

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.mkfifo("ctl")
    os.mkfifo("ack")
    for race in RACES:
        rounds = [[measure() for _, measure in race] for _ in range(ROUNDS)]
        medians = [statistics.median(times) for times in zip(*rounds)]
        for (name, _), ns in zip(race, medians):
            print(f"{name:32}{ns:14,.0f} ns{ns / medians[0]:8.3f}")
        print()
