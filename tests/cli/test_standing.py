# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Each condition of ADMITTED, removed alone."""
import pytest

import seeded


def gate(raw, row, mutant=None):
    return next(g for g in raw["gates"] if (g["row"], g["mutant"]) == (row, mutant))


def declared(raw):
    return raw["campaign"]["file"]


def drop_runs(raw, key, value):
    raw["runs"] = [run for run in raw["runs"] if run[key] != value]


def leave_out_n(raw):
    drop_runs(raw, "n", 8)
    raw["cells"] = [cell for cell in raw["cells"] if cell["n"] != 8]


def skip_row(raw):
    drop_runs(raw, "row", "go")
    raw["rows"][2]["skipped"] = "no compiler"


def forget_mutant(raw):
    raw["gates"] = [g for g in raw["gates"] if g["mutant"] != "skip-copy-out"]
    for row in declared(raw)["rows"]:
        row["mutants"].remove("skip-copy-out")


def shorten(raw):
    declared(raw)["transitions"] //= 2
    for part in raw["cells"] + raw["runs"]:
        part.update({key: part[key] // 2 for key in ("iters", "units") if key in part})


def review_by_hash(raw):
    reviewed = declared(raw)["subject"]["reviewed"]
    reviewed["sha256"] = reviewed.pop("commit")
    raw["census"]["sources_sha256"] = "f" * 64


def sentinel(raw, index):
    return raw["sentinels"][index]["cpus"][0]


def mix_cores(raw):
    cpus = raw["profile"]["start"]["cpus"]
    cpus.append({**cpus[0], "cpu": 4, "core_type": "cpu_atom"})


CONDITIONS = {
    "failed the vector suite": lambda raw: gate(raw, "c").update(passed=False),
    "without passing the vector suite": lambda raw: raw["gates"].remove(gate(raw, "image")),
    "copy-out is unchecked": lambda raw: gate(raw, "c")["rules"].update({"copy-out": "unchecked"}),
    "unchecked for image": lambda raw: gate(raw, "image")["rules"].update(digest="unchecked"),
    "survived": lambda raw: gate(raw, "c", "skip-fold").update(passed=True),
    "was not caught": lambda raw: gate(raw, "c", "skip-fold").update(failure={"error": "crash"}),
    "no skip-copy-out mutant": forget_mutant,
    "after the first timing run": lambda raw: gate(raw, "go").update(end_ns=10**12),
    "3 of the campaign's 6 cells": leave_out_n,
    "such as go at n = 1": skip_row,
    "such as c at n = 1": lambda raw: raw["rows"][1].update(error="it crashed"),
    "cut short": lambda raw: raw.update(interrupted="SIGINT"),
    "fewer than 200000 transitions": shorten,
    "fewer than 7 repeats": lambda raw: declared(raw).update(repeats=7),
    "Hardware counters are missing: l1i_miss": lambda raw: seeded.make_absent(raw, "l1i_miss"),
    "Hardware counters are missing: cycles":
        lambda raw: raw["runs"][9]["readings"].update(cycles=None),
    "Kernel columns are missing: sys_ns": lambda raw: seeded.make_absent(raw, "sys_ns"),
    "missing: switches_voluntary": lambda raw: seeded.make_absent(raw, "switches_voluntary"),
    "simulated": lambda raw: raw.update(seeded.campaign(simulated=True)),
    "features of image": lambda raw: declared(raw)["rows"][0]["image"].update(features=["x"]),
    "reviewed toolchain": lambda raw: declared(raw)["subject"]["reviewed"].update(toolchain="9.9"),
    "toolchain of go": lambda raw: raw["rows"][2]["toolchain"].update(version="cc 13.1"),
    "without a census": lambda raw: raw.pop("census"),
    "census failed": lambda raw: raw["census"].update(exit=1),
    "38 of the 39": lambda raw: raw["census"]["batteries"]["prod-n8"].update(held=38),
    "not clean": lambda raw: raw["census"].update(dirty=True),
    "not the reviewed 0123456": lambda raw: raw["census"].update(commit="f" * 40),
    "not the reviewed ones": review_by_hash,
    "changed during": lambda raw: raw["rows"][0]["builds"][0].update(sha256_after="0"),
    "hashed for n = 1": lambda raw: raw["rows"][0]["builds"].pop(0),
    "lost events": lambda raw: raw["runs"][0].update(lost=1),
    "disagree": lambda raw: raw["runs"][0].update(witness={"irqs": 500}),
    "inconsistent": lambda raw: raw["runs"][0].update(digest="0"),
    "profile": lambda raw: raw.pop("profile"),
    "less strict": lambda raw: raw["profile"]["file"]["requires"].pop("swap"),
    "not meet its profile: mixed_cores": mix_cores,
    "stopped holding: turbo": lambda raw: raw["profile"]["end"].update(turbo=True),
    "not checked at the end": lambda raw: raw["profile"].pop("end"),
    "0 of the 6 sentinels": lambda raw: raw.pop("sentinels"),
    "5 of the 6 sentinels": lambda raw: raw["sentinels"].pop(),
    "drifted by 2.5%": lambda raw: sentinel(raw, 3).update(loop_ns=410000),
    "thermal throttling on CPU 3": lambda raw: sentinel(raw, 5).update(throttles=8),
    "other work": lambda raw: raw["sentinels"][5].update(own_ns=raw["sentinels"][4]["own_ns"]),
    "sentinel could not be read": lambda raw: sentinel(raw, 2).update(idle_ns=None),
}


def test_a_campaign_that_meets_every_condition_is_admitted(kcost, tmp_path):
    receipt = seeded.assemble(seeded.campaign())
    assert (receipt["derived"]["standing"], receipt["derived"]["reasons"]) == ("ADMITTED", [])
    assert "ADMITTED" in kcost("verify", "--require-admitted",
                               seeded.save(tmp_path / "r.json", receipt)).stdout


@pytest.mark.parametrize("reason", CONDITIONS)
def test_each_condition_removed_alone_gives_smoke_with_its_reason(reason):
    raw = seeded.campaign()
    CONDITIONS[reason](raw)
    derived = seeded.assemble(raw)["derived"]
    assert derived["standing"] == "SMOKE"
    (given,) = derived["reasons"]
    assert reason in given


@pytest.mark.parametrize("make", [seeded.stat, seeded.marginal, seeded.regions])
def test_smoke_is_sound_but_not_admitted(kcost, tmp_path, make):
    path = seeded.save(tmp_path / "r.json", make())
    output = kcost("verify", path).stdout
    assert "internally sound" in output and "SMOKE" in output and "ADMITTED" not in output
    kcost("verify", "--require-admitted", path, status=1)
