# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Figures from an emulated CPU say so wherever they go."""
import json

import pytest

import seeded
from harness import ROOT

GUEST_RECEIPT = ROOT / "receipts/control-qemu-arm64.json"


def on(raw, **host):
    raw["host"].update(host)
    return raw


def test_the_receipt_from_a_guest_says_it_by_itself(kcost):
    derived = json.loads(GUEST_RECEIPT.read_text())["derived"]
    assert "emulated" in [note["code"] for note in derived["notes"]]
    assert "no evidence about hardware" in derived["fkc6"]["sentence"]
    assert "emulated" in kcost("verify", GUEST_RECEIPT).stdout.splitlines()[0]
    text = kcost("report", GUEST_RECEIPT).stdout
    assert text.count("[SMOKE, emulated CPU]") == text.count("[SMOKE") >= 3
    lines = kcost("report", GUEST_RECEIPT, "--format", "csv").stdout.splitlines()[1:]
    assert lines and all("on an emulated CPU" in line for line in lines)


@pytest.mark.parametrize("host, emulated", [
    ({"cpu_vendor": "0x00"}, True), ({"hypervisor": "TCGTCGTCGTCG"}, True),
    ({"cpu_vendor": "0x41"}, False), ({"hypervisor": "KVMKVMKVM"}, False)])
def test_a_guest_on_a_real_cpu_is_not_called_emulated(host, emulated):
    reasons = seeded.assemble(on(seeded.campaign(), **host))["derived"]["reasons"]
    assert ("The CPU is emulated." in reasons) == emulated


def test_compare_labels_emulated_figures_and_never_mixes_them(kcost, tmp_path):
    real = seeded.save(tmp_path / "real.json", seeded.stat())
    guest = seeded.save(tmp_path / "guest.json", on(seeded.stat(), cpu_vendor="0x00"))
    assert "emulated CPU" in kcost("compare", real, guest, status=2).stderr
    assert "[SMOKE, emulated CPU]" in kcost("compare", guest, guest).stdout
