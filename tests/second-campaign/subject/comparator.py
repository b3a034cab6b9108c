# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The turnstile's transition in Python, behind the lines protocol."""

import sys
from pathlib import Path
from typing import Optional


class Station:
    def __init__(self, gates: int) -> None:
        self.gates = [{"occupied": 0, "ticket": 0, "turns": 0} for _ in range(gates)]
        self.log = 0xCBF29CE484222325

    def turn(self, index: int, ticket: Optional[int] = None) -> tuple[int, int]:
        gate = self.gates[index]
        leaving = ticket is not None
        if gate["occupied"] != leaving:
            answer = 2, 6
        elif leaving and ticket != gate["ticket"]:
            answer = 1, 4
        else:
            answer = 0, 0
            gate = self.gates[index] = {"occupied": 1 - leaving, "ticket": gate["ticket"] + leaving,
                                        "turns": gate["turns"] + 1}
        for byte in *answer, gate["turns"] & 0xFF:
            self.log = (self.log ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
        return answer

    def rush_hour(self, rounds: int) -> None:
        for _ in range(rounds):
            for index in range(len(self.gates)):
                self.turn(index)
                self.turn(index, self.gates[index]["ticket"])


def main() -> None:
    station = Station(0)
    for line in sys.stdin:
        verb, *words = line.split()
        numbers = [int(word) for word in words]
        if verb == "begin":
            station = Station(*numbers)
            print("ready")
        elif verb == "record":
            print("record", station.gates[numbers[0]])
        elif verb == "bench":
            station.rush_hour(*numbers)
            print(f"done {station.log:016x}")
        else:
            answer = station.turn(*numbers)
            print("outcome", *answer, *station.gates[numbers[0]].values(), f"{station.log:016x}")
        sys.stdout.flush()
    print("vmhwm", Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


if __name__ == "__main__":
    main()
