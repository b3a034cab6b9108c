# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Rebuilds the image, drives it, and writes receipts/CENSUS.json; --check compares instead."""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

POWER_ON, INSTALL, ENTER, LEAVE = 0x0B00, 0x0B10, 0x0E01, 0x0E02
GATES = 4
RECEIPT = Path("receipts/CENSUS.json")

# Each request is a verb, a gate and an amount.
READY = [(POWER_ON, 0, GATES)] + [(INSTALL, 0, 0)] * GATES
WITNESSES = [
    ("power comes on once", [*READY, (POWER_ON, 0, 1)], 9),
    ("no more gates than the table holds", [(POWER_ON, 0, GATES + 1)], 9),
    ("no more gates than were powered", [*READY, (INSTALL, 0, 0)], 9),
    ("the last gate opens", [*READY, (ENTER, GATES - 1, 0)], 0),
    ("there is no gate after it", [*READY, (ENTER, GATES, 0)], 9),
    ("entering one gate does not open another", [*READY, (ENTER, 0, 0), (LEAVE, 1, 0)], 2),
    ("an unknown verb is a misuse", [*READY, (0xFFFF, 0, 0)], 9),
]


def last_code(image: Path, requests: list[tuple[int, int, int]]) -> int:
    stream = b"".join(struct.pack("<8xI32xHH", amount, gate, verb)
                      for verb, gate, amount in requests)
    return subprocess.run([image], input=stream, stdout=subprocess.PIPE, check=True).stdout[-2]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "turnstile")
        subprocess.run(["sh", "tools/build.sh", str(GATES), "none", image], check=True)
        checks = [{"witness": name, "ok": last_code(image, requests) == code}
                  for name, requests, code in WITNESSES]
    battery = {"checks": checks, "held": all(check["ok"] for check in checks)}
    text = json.dumps({"batteries": {"station-4": battery}}, indent=2) + "\n"
    if "--check" not in sys.argv:
        RECEIPT.write_text(text)
    elif RECEIPT.read_text() != text:
        sys.exit(f"the census differs from {RECEIPT}")


if __name__ == "__main__":
    main()
