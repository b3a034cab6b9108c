# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Every command and library call, on a small input and on one 100 times larger."""
import json
import os
import shutil
from functools import partial
from pathlib import Path

import seeded
import toy_campaign
from harness import BUILD, Kcost
from observers import bare
from rounds import KCOST, PROGRAMS, duration, in_turns, megabytes, ratio, run, table, usage

TIMES = 100
RECEIPTS = {
    "a campaign of 2 rows": lambda times: seeded.campaign(
        rows=[f"row{i}" for i in range(2 * times)]),
    "100 repeats": lambda times: seeded.stat(repeats=100 * times),
}


def toy(times, grown):
    folder = Path(f"toy-{grown}-{times}").resolve()
    folder.mkdir()
    campaign = toy_campaign.Toy(Kcost(BUILD, folder))
    if grown == "vectors":
        steps = [(op, 0, turn) for turn in range(100 * times) for op in ("attach", "detach")]
        campaign.vectors["vectors"].append(toy_campaign.vector("long", ["digest"], 1, steps))
    else:
        campaign.file["repeats"] = times
    return campaign.write()


def observations(times):
    points = [{"irqs": i, "count": 10**6 + i + i % 3} for i in range(100 * times)]
    path = Path(f"points-{times}.json")
    path.write_text(json.dumps({"series": [{"counter": "instructions", "points": points}]}))
    return path


def command_line(name, small_input, arguments, rounds=1):
    """arguments(times) is called before each run, and outside its timing."""
    def measure(times):
        return usage(KCOST, *arguments(times), statuses=(0, 1))
    small, large = in_turns(rounds, partial(measure, 1), partial(measure, TIMES))
    return [f"`{name}`", small_input, duration(small["ns"].median), duration(large["ns"].median),
            ratio((large["ns"] / small["ns"]).median), megabytes(small["bytes"].median),
            megabytes(large["bytes"].median)]


def measuring_lines():
    yield command_line("stat", "10 repeats", lambda x: ["stat", "-r", 10 * x, "--", "true"])
    yield command_line("stat --breakdown", "10 repeats",
                       lambda x: ["stat", "--breakdown", "-r", 10 * x, "--", "true"])
    yield command_line("marginal", "5 repeats",
                       lambda x: ["marginal", "-r", 5 * x, "--iters", 1, "--", "true", "{iters}"])
    yield command_line("gate", "200 ops", lambda x: ["gate", toy(x, "vectors")])
    yield command_line("run", "12 runs", lambda x: ["run", toy(x, "repeats"), "-o", "toy.json",
                                                    "--no-interrupt-control"])
    yield command_line("control --from", "100 points",
                       lambda x: ["control", "--from", observations(x)])


def reading_lines(name, make):
    paths = {times: seeded.save(Path(f"seeded-{times}.json"), make(times)) for times in (1, TIMES)}
    yield command_line("verify", name, lambda x: ["verify", paths[x]])
    for kind in "text", "md", "html", "csv":
        yield command_line(f"report --format {kind}", name,
                           lambda x: ["report", paths[x], "--format", kind])
    yield command_line("compare", name, lambda x: ["compare", paths[x], paths[x]])
    yield command_line("sign", name,
                       lambda x: ["sign", shutil.copy(paths[x], "signed.json"), "--key", "key"])


def commands():
    """Commands on larger inputs

    Wall time and peak memory, each from one run. The large input is 100 times the small one, so
    growth up to 100 is linear. The receipts are seeded, and `gate` and `run` take the tests' toy
    campaign.
    """
    os.environ["KCOST_CACHE"] = str(Path("cache").resolve())
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
    lines = [*measuring_lines(),
             *(line for name, make in RECEIPTS.items() for line in reading_lines(name, make))]
    del os.environ["KCOST_CACHE"]
    yield table(["Command", "Small input", "Small", "Large", "Growth", "Memory, small",
                 "Memory, large"], lines)


def library():
    """Library calls in larger sessions

    The mean time of one call, with the clock read that times it. Each thread has one region. A
    thread's first `kcost_region_get()` also sets up its counting.
    """
    sizes = {"100 regions": (1, 100), "10,000 regions": (1, 100 * TIMES),
             "30 threads": (30, 1), "3,000 threads": (30 * TIMES, 1)}
    results = in_turns(3, *(partial(bare, PROGRAMS / "library_calls", *size)
                            for size in sizes.values()))
    calls = [call for call in next(iter(results[0])) if call != "bytes"]
    yield table(["Call", *sizes], [
        *([call, *(duration(result[call].median) for result in results)] for call in calls),
        ["peak memory", *(megabytes(result["bytes"].median) for result in results)]])
