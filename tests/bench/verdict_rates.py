# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""How often seeded series of a known shape get each verdict; docs/method.md quotes the table.

Run after `make test-programs`: PYTHONPATH=tests python3 tests/bench/verdict_rates.py
"""
import collections
import random

import seeded

SERIES = 2000
VERDICTS = ["LINEAR", "NONLINEAR", "UNRESOLVED", "FLAT"]
# The cost at scale k. Noise multiplies all of it.
SHAPES = {
    "linear": lambda k: 10**5 + 10**6 * k,
    "K^1.1": lambda k: 10**5 + 10**6 * k**1.1,
    "K^1.3": lambda k: 10**5 + 10**6 * k**1.3,
    "constant": lambda k: 10**6,
    "constant, 20 counts": lambda k: 20,
    "linear, 2 % of start-up": lambda k: 10**6 + 2 * 10**4 * k,
    "linear, 10 % of start-up": lambda k: 10**6 + 10**5 * k,
}


def cells(shape, noise, repeats):
    rng = random.Random(f"{noise} {repeats}")
    raw = seeded.marginal(rows=["row"], repeats=repeats)
    names = [f"series{i}" for i in range(250)]
    raw["columns"] = dict.fromkeys(names, raw["columns"]["cycles"])
    for _ in range(SERIES // len(names)):
        for run in raw["runs"]:
            run["readings"] = {name: round(shape(run["scale"]) * rng.lognormvariate(0, noise))
                               for name in names}
        yield from seeded.assemble(raw)["derived"]["cells"]


def main():
    print("shape | noise | repeats |", " | ".join(VERDICTS), "| within noise | 95 % error")
    for name, shape in SHAPES.items():
        for noise in 0.005, 0.02, 0.05, 0.1:
            for repeats in 5, 15:
                found = list(cells(shape, noise, repeats))
                counts = collections.Counter(cell["verdict"] for cell in found)
                excused = sum(cell.get("within_noise", False) for cell in found)
                step = shape(2) - shape(1)
                errors = sorted(abs(cell["marginal"] * 200000 / step - 1)
                                for cell in found if "marginal" in cell and step)
                print(name, f"{noise:.1%}", repeats,
                      *(f"{counts[v] / SERIES:.1%}" for v in VERDICTS),
                      f"{excused / SERIES:.1%}",
                      f"{errors[len(errors) * 95 // 100]:.1%}" if errors else "-", sep=" | ")


if __name__ == "__main__":
    main()
