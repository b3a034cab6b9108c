# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The host profile and the sentinels, in recorded receipts and in live campaigns."""
import hashlib
import json
import os
import subprocess
import threading

import pytest

import seeded
from fake_host import shipped_profile
from harness import wait_until
from toy_campaign import toy_fixture  # noqa: F401

SPOILED = {"governor": "powersave", "turbo": True, "smt_siblings": [7], "isolated": False,
           "nohz_full": False, "device_irqs": [40], "aslr": True, "swap": True,
           "nmi_watchdog": True, "hypervisor": True, "load_percent": 51, "pressure_percent": 6}


def small():
    return seeded.campaign(rows=("image",), sizes=(1,))


def reasons(raw):
    return seeded.assemble(raw)["derived"]["reasons"]


def set_fact(facts, name, value):
    (facts if name in facts else facts["cpus"][0])[name] = value


@pytest.mark.parametrize("name", SPOILED)
def test_each_requirement_counts_at_both_ends(name):
    for moment, value, reason in [
            ("start", SPOILED[name], f"The host does not meet its profile: {name}."),
            ("end", SPOILED[name], f"The host profile stopped holding: {name}."),
            ("end", None, f"The host profile stopped holding: {name} (unknown).")]:
        raw = small()
        set_fact(raw["profile"][moment], name, value)
        assert reasons(raw) == [reason]


@pytest.mark.parametrize("part, name", [(part, name) for part in ("requires", "sentinels")
                                        for name in shipped_profile()[part]])
def test_the_shipped_profile_is_exactly_the_floor(part, name):
    raw = small()
    assert reasons(raw) == []
    asked = raw["profile"]["file"][part]
    if type(asked[name]) is int:
        asked[name] += 1
    else:
        del asked[name]
    assert reasons(raw) == [f"The host profile is less strict than the shipped one: {name}."]


def test_a_stricter_profile_admits_and_its_own_limits_apply():
    raw = small()
    raw["profile"]["file"]["requires"].update(load_percent=10, boot_options=["nohz_full=3"])
    raw["profile"]["file"]["sentinels"] = {"drift_percent": 1}
    assert reasons(raw) == []
    raw["sentinels"][2]["cpus"][0]["loop_ns"] = 406000
    assert reasons(raw) == ["The sentinel loop drifted by 1.5% on CPU 3; the limit is 1%."]


def test_a_profile_that_asks_the_opposite_is_not_as_strict():
    raw = small()
    raw["profile"]["file"]["requires"]["turbo"] = True
    raw["profile"]["start"]["turbo"] = raw["profile"]["end"]["turbo"] = True
    assert reasons(raw) == ["The host profile is less strict than the shipped one: turbo."]


@pytest.mark.parametrize("idle_share, found", [(1, []), (0.96, []), (0.5, ["in repeat 4"])])
def test_idle_time_is_not_other_work(idle_share, found):
    raw = small()
    last = raw["sentinels"][-1]
    last["at_ns"] += 10**10
    last["cpus"][0]["idle_ns"] = int(idle_share * 10**10)
    given = reasons(raw)
    assert len(given) == len(found) and all(part in given[0] for part in found)


def test_a_cpu_with_no_throttle_count_can_be_admitted_and_shows_none(kcost, tmp_path):
    raw = small()
    for sentinel in raw["sentinels"]:
        sentinel["cpus"][0]["throttles"] = None
    assert reasons(raw) == []
    output = kcost("report", "--full", seeded.save(tmp_path / "r.json", raw)).stdout
    assert "throttling events n/a" in output and "at the end" in output


CONTRADICTIONS = {
    "raw.profile.start.cpus": lambda raw: raw["profile"]["start"]["cpus"][0].update(cpu=2),
    "raw.profile.end.hypervisor": lambda raw: raw["host"].update(hypervisor="KVMKVMKVM"),
    "raw.profile.start.at_ns": lambda raw: raw["profile"]["start"].update(at_ns=10**12),
    "raw.profile.end.at_ns": lambda raw: raw["profile"]["end"].update(at_ns=5),
    "raw.profile.document_sha256": lambda raw: raw["profile"]["file"].update(document="x.md"),
    "raw.sentinels[0].cpus": lambda raw: [s["cpus"][0].update(cpu=2) for s in raw["sentinels"]],
    "raw.sentinels[3]": lambda raw: raw["sentinels"][3]["cpus"][0].update(cpu=2),
    "between the sentinels": lambda raw: raw["sentinels"][0].update(at_ns=10**9 + 1),
}


@pytest.mark.sanitized
@pytest.mark.parametrize("place", CONTRADICTIONS)
def test_verify_names_evidence_that_contradicts_the_receipt(kcost, tmp_path, place):
    raw = small()
    CONTRADICTIONS[place](raw)
    output = kcost("verify", seeded.save(tmp_path / "r.json", raw), status=1).stdout
    assert place in " ".join(output.split()) and "SMOKE" in output


@pytest.mark.sanitized
def test_a_campaign_records_its_profile_and_a_sentinel_around_each_repeat(toy):
    (toy.folder / "lab").mkdir()
    document, profile = toy.folder / "lab/rules.md", toy.folder / "lab/p.json"
    document.write_text("Rules.\n")
    profile.write_text(json.dumps({"format": 1, "name": "lab", "document": "rules.md",
                                   "requires": {"load_percent": 10**6}}))
    toy.file["profile"] = "lab/p.json"
    raw = toy.run("-r", 2).raw
    assert [raw["profile"]["sha256"], raw["profile"]["document_sha256"]] == [
        hashlib.sha256(path.read_bytes()).hexdigest() for path in (profile, document)]
    assert raw["profile"]["start"]["samples"] == raw["profile"]["end"]["samples"] == 1
    assert [[cpu["cpu"] for cpu in each["cpus"]] for each in raw["sentinels"]] == [
        raw["rows"][0]["cpus"]] * 3
    assert "Readings   consistent" in toy.kcost("verify", toy.receipt, status=None).stdout
    toy("run", "-o", document, status=2)
    assert document.read_text() == "Rules.\n"


def test_a_campaign_cannot_be_pointed_at_a_made_up_host(toy):
    assert "--root" in toy("run", "--root", toy.folder, status=2).stderr


def test_a_load_pinned_to_the_measured_cpu_mid_campaign_trips_the_sentinels(toy):
    """The row sleeps through its first bench of the second repeat, while the load runs."""
    cpu = max(os.sched_getaffinity(0))
    del toy.file["rows"][1], toy.file["subject"]
    toy.file["n"] = [1]
    toy.at("lines", "timed", "echo >>benches; test $(wc -l <benches) != 4 || "
           "{ touch waiting; while test -e waiting; do sleep 0.1; done; }")

    def load():
        wait_until((toy.folder / "waiting").exists)
        subprocess.run(["taskset", "-c", str(cpu), "timeout", "1", "sha256sum", "/dev/zero"])
        (toy.folder / "waiting").unlink()

    thread = threading.Thread(target=load)
    thread.start()
    done = toy.run("-r", 3, "--cpu", cpu)
    thread.join()
    before, after = done.raw["sentinels"][1:3]
    length = after["at_ns"] - before["at_ns"]
    idle = after["cpus"][0]["idle_ns"] - before["cpus"][0]["idle_ns"]
    assert length - idle - (after["own_ns"] - before["own_ns"]) > 0.8e9
    assert done.derived["sentinels"]["competing"] > 0.05
    assert any("sentinels saw other work" in reason for reason in done.derived["reasons"])
