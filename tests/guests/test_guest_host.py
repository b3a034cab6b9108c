# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The host profile and the sentinels on a real kernel that was booted as the guide says."""
import json

import pytest

from fake_host import states
from harness import Kcost
from toy_campaign import Toy

pytestmark = pytest.mark.guests("isolated")


def test_the_fixes_leave_only_what_an_emulator_lacks(guest):
    guest.load_module()
    output = guest.run("""
        trap 'echo 2 >/proc/sys/kernel/randomize_va_space' EXIT
        echo 0 >/proc/sys/kernel/randomize_va_space
        kcost host""", check=False).stdout
    assert {name for name, state in states(output).items() if state != "holds"} == {
        "governor", "turbo", "mixed_cores", "hypervisor"}, output
    assert "on CPU 1" in output and "Module      yes" in output
    housekeeping = states(guest.run("kcost host --root / --cpu 0", check=False).stdout)
    assert {housekeeping[name] for name in ("isolated", "nohz_full", "device_irqs")} == {"fails"}


@pytest.mark.parametrize("loaded", [False, True])
def test_sentinels_tell_an_idle_cpu_from_a_loaded_one(guest, loaded):
    toy = Toy(Kcost(guest.build, guest.folder))
    del toy.file["rows"][1], toy.file["subject"]
    toy.file.update(n=[1], profile="p.json")
    toy.at("lines", "timed", "sleep 0.04")
    toy.write()
    quiet = {} if loaded else {"load_percent": 50, "pressure_percent": 5}
    (guest.folder / "p.json").write_text(json.dumps({
        "format": 1, "name": "guest", "requires": {"isolated": True, **quiet}}))
    guest.run(("taskset -c 1 sha256sum /dev/zero & trap 'kill $!' EXIT\n" if loaded else "") +
              "KCOST_CACHE=$PWD/cache kcost run campaign.json -r 2 --no-probes -o r.json")
    derived = json.loads((guest.folder / "r.json").read_text())["derived"]
    reasons = " ".join(derived["reasons"])
    assert ("other work" in reasons) == loaded
    assert loaded or not any(word in reasons for word in ("sentinel", "meet", "holding"))
