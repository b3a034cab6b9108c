# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Prints this campaign's vectors.json. A gate's whole state follows from its count of turns."""
import json

RULES = ["possession", "evolution", "wrong-generation", "copy-out", "digest"]
# A gate, and the ticket shown on leaving it; no ticket enters.
VISITS = {
    "one-gate": [(0, 0), (0, None), (0, None), (0, 5), (0, 0), (0, None), (0, 0), (0, 1)],
    "two-gates": [(1, None), (0, 0), (0, None), (1, 0), (1, None), (0, 1), (1, 1), (0, 0)],
}


def ops(visits):
    turns = {}
    log = 14695981039346656037
    for gate, ticket in visits:
        ticket_now, occupied = divmod(turns.get(gate, 0), 2)
        answer = ([2, 6] if occupied == (ticket is None) else
                  [0, 0] if ticket in (None, ticket_now) else [1, 4])
        count = turns[gate] = turns.get(gate, 0) + (answer == [0, 0])
        for byte in answer + [count % 256]:
            log = (log ^ byte) * 1099511628211 % 2**64
        yield ["attach" if ticket is None else "detach", gate, ticket or 0, *answer,
               count % 2, count // 2, count, format(log, "016x")]


def bench(n, iters):
    visits = ((gate, ticket) for i in range(iters) for gate in range(n) for ticket in (None, i))
    *_, last = ops(visits)
    return {"n": n, "iters": iters, "digest": last[-1]}


if __name__ == "__main__":
    vectors = [{"name": name, "rules": RULES, "contexts": max(gate for gate, _ in visits) + 1,
                "ops": list(ops(visits))} for name, visits in VISITS.items()]
    # 4K is left out, so that those runs can be checked only against each other.
    benches = [bench(n, transitions // (2 * n)) for n in (2, 4) for transitions in (2400, 4800)]
    text = json.dumps({"format": 1, "vectors": vectors, "bench": benches})
    print(text.replace('["attach"', '\n  ["attach"').replace('["detach"', '\n  ["detach"')
          .replace('{"n', '\n {"n').replace(" \n", "\n"))
