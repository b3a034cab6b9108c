# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""A whole campaign where there is a PMU: counters in the rows' windows, and a control."""
import json
import shutil

import pytest

from harness import Kcost, cell
from toy_campaign import Toy


@pytest.mark.guests("arm64")
def test_a_campaign_prices_instructions_under_its_control(guest):
    toy = Toy(Kcost(guest.build, guest.folder))
    shutil.copy(guest.build / "tests/subjects/toy_row", guest.folder)
    toy.file.update(n=[2], repeats=5, transitions=2000)
    toy.rows["lines"]["mutants"] = ["skip-copy-out", "skip-generation-check"]
    toy.write()
    guest.load_module()
    guest.run("""
        kcost control --rates 5000,10000,20000,40000 --run-ms 3 --repeat 3 -o c.json
        KCOST_CACHE=$PWD/cache kcost run campaign.json --interrupt-control c.json -o r.json
        kcost verify r.json""", timeout=300)
    receipt = json.loads((guest.folder / "r.json").read_text())
    for row in toy.rows:
        priced = cell(receipt, "instructions", row)
        assert priced["verdict"] == "LINEAR" and priced["marginal"] > 10 and priced["rsd"] < 0.01
    derived = receipt["derived"]
    assert (derived["control"]["verdict"], derived["fkc6"]["position"]) == ("NO_EFFECT", "control")
    assert receipt["raw"]["host"]["hypervisor"] == "linux,dummy-virt"
    assert "The CPU is emulated." in derived["reasons"]
    assert not any("sources" in reason or "probes" in reason for reason in derived["reasons"])
