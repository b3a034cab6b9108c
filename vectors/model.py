# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Prints vectors.json: what the reference transition must do, from a model that is no row's code.

The model is a table of rules over immutable states, where the rows change a copy and write it back.
Run as `python3 vectors/model.py > vectors/vectors.json`.
"""

import json
import random
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

VACANT, ATTACHED = 0, 1
ADMITTED, WRONG_GENERATION, BAD_POSSESSION = (0, 0), (1, 4), (2, 6)
FRESH_DIGEST = 0x811C9DC5
SEED = 20260916
# The gate runs the shortest bench of each n, so one is short.
GATE_ITERS = 3

Verdict = tuple[int, int]
State = tuple[int, int, int]  # possession, generation, transitions
Op = tuple[str, int, int]  # name, context, gen_at_attach


class Vector(NamedTuple):
    name: str
    contexts: int
    ops: list[Op]


def transition(state: State, op: str, gen_at_attach: int) -> tuple[Verdict, State]:
    possession, generation, transitions = state
    if op == "attach" and possession == VACANT:
        return ADMITTED, (ATTACHED, generation, transitions + 1)
    if op == "detach" and possession == ATTACHED:
        if gen_at_attach == generation:
            return ADMITTED, (VACANT, generation + 1, transitions + 1)
        return WRONG_GENERATION, state
    return BAD_POSSESSION, state


class Machine:
    """Fresh contexts, and the digest of every op applied to them."""

    def __init__(self, contexts: int) -> None:
        self.states: list[State] = [(VACANT, 0, 0)] * contexts
        self.digest = FRESH_DIGEST

    def apply(self, op: str, context: int, gen_at_attach: int) -> Verdict:
        verdict, state = transition(self.states[context], op, gen_at_attach)
        self.states[context] = state
        word = (verdict[0] + 4 * verdict[1] + 32 * state[0] + 64 * context
                + 8191 * state[1] + 131071 * state[2])
        self.digest = ((self.digest ^ self.digest // 2**15) * 16777619 + word) % 2**32
        return verdict

    def bench(self, iters: int) -> None:
        for _ in range(iters):
            for context, (_, generation, _) in enumerate(self.states):
                self.apply("attach", context, 0)
                self.apply("detach", context, generation)


def attach(context: int = 0) -> Op:
    return "attach", context, 0


def detach(gen_at_attach: int, context: int = 0) -> Op:
    return "detach", context, gen_at_attach


def cycles(count: int) -> list[Op]:
    return [op for generation in range(count) for op in (attach(), detach(generation))]


def directed() -> list[Vector]:
    """Most use one context, so that an image built for n = 1 meets every rule."""
    return [
        Vector("attach-then-detach", 1, cycles(1)),
        Vector("generations-advance", 1, cycles(5)),
        Vector("detach-when-vacant", 1, [detach(0), *cycles(1), detach(1), attach()]),
        Vector("attach-when-attached", 1, [attach(), attach(), attach(), detach(0)]),
        Vector("future-generation", 1, [attach(), detach(1), detach(0)]),
        Vector("stale-generation", 1, [*cycles(2), attach(), detach(1), detach(0), detach(2)]),
        Vector("generation-is-64-bits", 1,
               [attach(), detach(2**8), detach(2**16), detach(2**32), detach(2**52), detach(0)]),
        Vector("possession-is-checked-first", 1, [detach(9), *cycles(1), detach(0)]),
        Vector("refusals-leave-no-trace", 1,
               [attach(), detach(7), attach(), detach(7), detach(0), detach(1), attach()]),
        Vector("contexts-are-independent", 2,
               [attach(0), detach(0, 1), attach(1), detach(0, 0), attach(0), detach(1, 1),
                detach(0, 0), detach(0, 1), detach(1, 0)]),
        Vector("order-is-folded", 2, [attach(1), attach(0), detach(0, 1), detach(0, 0)]),
    ]


def seeded(contexts: int, length: int) -> Vector:
    """Three ops in four are admissible. Only random() is used: Python keeps its sequence stable."""
    draw = random.Random(SEED + contexts).random
    machine = Machine(contexts)
    ops = []
    for _ in range(length):
        context = int(draw() * contexts)
        possession, generation, _ = machine.states[context]
        choice = draw()
        if (possession == VACANT) != (choice < 0.1):
            op = attach(context)
        elif choice < 0.7:
            op = detach(generation, context)
        else:
            op = detach(generation ^ 1 << int(draw() * 4), context)
        machine.apply(*op)
        ops.append(op)
    return Vector(f"seeded-{contexts}", contexts, ops)


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def vector_text(vector: Vector) -> str:
    machine = Machine(vector.contexts)
    rules = {"evolution", "digest"}
    lines = []
    for name, context, gen_at_attach in vector.ops:
        if name == "detach" and gen_at_attach != machine.states[context][1]:
            rules.add("wrong-generation")
        verdict = machine.apply(name, context, gen_at_attach)
        if verdict != ADMITTED:
            rules.add("copy-out")
        if verdict == BAD_POSSESSION:
            rules.add("possession")
        lines.append(compact([name, context, gen_at_attach, *verdict, *machine.states[context],
                              f"{machine.digest:08x}"]))
    return (f'{{"name":"{vector.name}","rules":{compact(sorted(rules))},'
            f'"contexts":{vector.contexts},"ops":{one_per_line(lines)}}}')


def bench_texts(n: int, transitions: int) -> Iterator[str]:
    machine = Machine(n)
    k = transitions // (2 * n)
    done = 0
    for iters in GATE_ITERS, k, 2 * k, 4 * k:
        machine.bench(iters - done)
        done = iters
        yield compact({"n": n, "iters": iters, "digest": f"{machine.digest:08x}"})


def one_per_line(items: Iterable[str]) -> str:
    return "[\n" + ",\n".join(items) + "\n]"


def main() -> None:
    campaign = json.loads(Path(__file__).with_name("reference.json").read_text())
    vectors = [*directed(), seeded(1, 100), seeded(8, 600), seeded(128, 400)]
    bench = (text for n in campaign["n"] for text in bench_texts(n, campaign["transitions"]))
    print(f'{{"format":1,"vectors":{one_per_line(map(vector_text, vectors))},'
          f'"bench":{one_per_line(bench)}}}')


if __name__ == "__main__":
    main()
