# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The /sys and /proc of a well prepared host, for tests to spoil. CPUs 2 and 3 are measured."""
import itertools
import json
import os
import re
import threading

from harness import ROOT

CPU = "sys/devices/system/cpu"
PMU = "sys/bus/event_source/devices"
STALLS = ("some avg10=80.00 avg60=70.00 avg300=60.00 total={}\n"
          "full avg10=0.00 avg60=0.00 avg300=0.00 total=0")
TIMES = "cpu  {} 0 500 90000 10 0 5 0 0 0\ncpu0 100 0 500 90000 10 0 5 0 0 0"

FILES = {
    f"{CPU}/online": "0-3", f"{CPU}/isolated": "2-3", f"{CPU}/nohz_full": "2-3",
    f"{CPU}/intel_pstate/no_turbo": "1",
    **{f"{CPU}/cpu{cpu}/{name}": text for cpu in (2, 3) for name, text in [
        ("cpufreq/scaling_governor", "performance"), ("cpufreq/scaling_driver", "intel_pstate"),
        ("topology/thread_siblings_list", str(cpu))]},
    f"{PMU}/cpu/type": "4", f"{PMU}/uncore_imc/cpumask": "0",
    "proc/irq/default_smp_affinity": "3",
    "proc/irq/9/smp_affinity_list": "0-3", "proc/irq/9/effective_affinity_list": "0",
    "proc/sys/kernel/osrelease": "6.12.0-1-amd64", "proc/sys/kernel/nmi_watchdog": "0",
    "proc/sys/kernel/randomize_va_space": "0",
    "proc/meminfo": "MemTotal:  8000000 kB\nSwapCached:  0 kB\nSwapTotal:  0 kB",
    "proc/cpuinfo": "processor\t: 0\nflags\t\t: fpu tsc\nbugs\t\t: hypervisor",
    "proc/cmdline": "ro isolcpus=2-3 idle=poll -- single",
    "proc/stat": TIMES.format(100), "proc/loadavg": "9.00 8.00 7.00 1/200 999",
    **{f"proc/pressure/{name}": STALLS.format(5000) for name in ("cpu", "memory", "io")},
}


def shipped_profile():
    return json.loads((ROOT / "vectors/battery-host.json").read_text())


def states(output):
    """Requirement: "holds", "fails" or "unknown", from what `kcost host` printed."""
    return dict(re.findall(r"^  (\w+) +(holds|fails|unknown)\b", output, re.M))


def _serve(path, texts):
    """Gives each reader the next text, through a fresh pipe so that no two texts run together."""
    for text in texts:
        with open(path, "w") as pipe:
            os.mkfifo(f"{path}.next")
            os.replace(f"{path}.next", path)
            pipe.write(text + "\n")


def growing(template, steps=itertools.repeat(10**9)):
    return (template.format(total) for total in itertools.accumulate(steps))


def build(root, changes):
    """A change is a file's text, None for no file, or an iterator of what it reads in turn."""
    for name, text in {**FILES, **changes}.items():
        path = root / name
        if text is None:
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(text, str):
            path.write_text(text + "\n")
        else:
            os.mkfifo(path)
            threading.Thread(target=_serve, args=(path, text), daemon=True).start()
    return root
