# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Measuring in turns, and printing what came of it as Markdown."""
import json
import math
import random
import statistics
import subprocess
import textwrap

from harness import BUILD

KCOST = BUILD / "kcost"
PROGRAMS = BUILD / "tests" / "bench"


class Failure(SystemExit):
    """A contender could not run, or did not do the work."""


def run(*command, statuses=(0,)):
    words = list(map(str, command))
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode not in statuses:
        raise Failure(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr}")
    return done


def figures(output):
    """The line of JSON that one of the benchmark's programs printed, among a tool's own."""
    (line,) = [line for line in output.splitlines() if line.startswith('{"')]
    return json.loads(line)


def usage(*command, of="all", **options):
    return figures(run(PROGRAMS / "usage", of, *command, **options).stdout)


class Series(list):
    """A figure for each round. Arithmetic pairs the rounds, so that slow drift cancels."""

    def __getitem__(self, key):
        return Series(each[key] for each in self)

    def __sub__(self, other):
        return Series(a - b for a, b in zip(self, other))

    def __truediv__(self, other):
        divisors = other if isinstance(other, Series) else [other] * len(self)
        return Series(a / b for a, b in zip(self, divisors))

    @property
    def median(self):
        return statistics.median(self)

    def spread(self, show):
        low, _, high = statistics.quantiles(self, method="inclusive")
        return f"{show(self.median)} ({show(low)} to {show(high)})"


def in_turns(rounds, *measures):
    """A Series from each measure. Every round runs them all, in a new order."""
    results = [Series() for _ in measures]
    shuffler = random.Random(rounds)
    for _ in range(rounds):
        for i in shuffler.sample(range(len(measures)), len(measures)):
            results[i].append(measures[i]())
    return results


def digits(value, count):
    places = count - 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(places, 0)}f}"


def ratio(value):
    return digits(value, 3 if value >= 1 else 2)


def duration(ns):
    for unit, size in ("s", 1e9), ("ms", 1e6), ("us", 1e3):
        if abs(ns) >= size:
            return f"{digits(ns / size, 3)} {unit}"
    return f"{round(ns)} ns"


def megabytes(size):
    return f"{size / 1e6:.1f} MB"


def percent(share):
    return f"{100 * share:.1f} %"


def verdict(target, met):
    return f"{target}: {'met' if met else '**missed**'}"


def paragraph(text):
    return textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False)


def table(heading, rows):
    rows = [[*map(str, row), *[""] * (len(heading) - len(row))] for row in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
