# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Prints what kcost costs, as Markdown. `make bench` runs it; `make bench-page` saves the page."""
import argparse
import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

import effects
import growth
import speed
from observers import kcost, why_no_counters
from rounds import Failure, paragraph, run, table

SECTIONS = {section.__name__: section for section in [
    speed.windows, speed.syscalls, speed.switches, speed.start, effects.campaign,
    effects.bystanders, effects.disturbance, effects.accuracy, effects.scale, growth.commands,
    growth.library]}
PEERS = ["linux-perf", "libbpf-tools", "bpftrace"]
METHOD = """
Whatever kcost adds to a window is an error in its result. `make bench`, run as root on an idle
machine, installs the peers and prints this page; `make bench-page` saves it too.
`SECTIONS="start scale"` picks some of its parts, which are {}. PAPI comes from conda-forge where
there is micromamba, because Debian's does not know the newest CPUs.
""", """
The contenders of a table run in turns, in a new order each round. A figure is the median of the
rounds, and a ratio the median of each round's own ratio, with the quartiles in brackets. Short
steps are timed in batches, and the median batch counts. The kernel's share of each cost differs
between CPUs, and the ratios move with it.
"""


def machine():
    host = kcost()("true")["raw"]["host"]
    versions = run("dpkg-query", "-W", "-f", "${Package} ${source:Upstream-Version}\n", *PEERS,
                   statuses=(0, 1)).stdout
    clock = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource").read_text()
    return table(["Machine", ""], [
        ["CPU", f"{host['cpu_model']} (family {host['family']}, model {host['model']}), "
                f"{host['cpus']} CPUs, {host['arch']}"],
        ["Hypervisor", host["hypervisor"] or "none seen"],
        ["PMU", "none" if why_no_counters() else "present"],
        ["Kernel", f"Linux {host['kernel']}, clock source {clock.strip()}"],
        ["Load average", f"{os.getloadavg()[0]:.1f}"],
        ["Peers", ", ".join([*versions.splitlines(), run(speed.WINDOW, "papi-version").stdout])]])


def blocks(names, failed):
    yield "# Overhead"
    for text in METHOD:
        yield paragraph(text.format(", ".join(f"`{name}`" for name in SECTIONS)))
    yield machine()
    for name in names:
        title, method = SECTIONS[name].__doc__.split("\n", 1)
        began = time.monotonic()
        yield f"## {title}"
        yield paragraph(method)
        try:
            yield from SECTIONS[name]()
        except Failure as failure:
            print(failure, file=sys.stderr)
            failed.append(name)
        print(f"({name} took {time.monotonic() - began:.0f} s)\n", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is called {name}; there are {', '.join(SECTIONS)}")
    os.environ["PATH"] += ":/usr/sbin"
    page, failed = [], []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for block in blocks(arguments.sections, failed):
            print(block, end="\n\n", flush=True)
            page.append(block)
    if failed:
        sys.exit(f"These sections failed, and nothing was saved: {', '.join(failed)}")
    if arguments.save:
        arguments.save.write_text("\n\n".join(page) + "\n")


if __name__ == "__main__":
    main()
