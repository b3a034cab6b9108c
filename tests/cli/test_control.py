# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import seeded
from harness import NOBODY, ROOT, processes_in, wait_until

OBSERVATIONS = Path(os.environ.get("KCOST_OBSERVATIONS", ROOT.parent / "shared/observations"))
SHORT = ("--rates", "2000,5000,10000,20000", "--run-ms", 10, "--repeat", 3)
# Slope and the half-width of its interval, to the digits published with the files.
PUBLISHED = {
    "haswell": ("ONE_PER_INTERRUPT", 3, {"instructions": (0.971, 0.007),
                                         "branches": (1.010, 0.009), "cond_branches": (0, 0)}),
    "fam10h": ("ONE_PER_INTERRUPT", 3, {"instructions": (0.999, 0.016),
                                        "branches": (0.983, 0.020)}),
    "broadwell-ep": ("INCONCLUSIVE", 1, {"instructions": (3.0, 4.5), "branches": (4.1, 4.5),
                                         "cond_branches": (0, 0)}),
}


def words(text):
    return " ".join(text.split())


def series(counter, slope, irqs=range(100, 700, 100)):
    return {"counter": counter, "points": [{"irqs": n, "count": 10**9 + slope * n} for n in irqs]}


def write(kcost, *all_series, **more):
    path = kcost.folder / "observations.json"
    path.write_text(json.dumps({"series": all_series, **more}))
    return path


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_observations_give_the_published_slopes(kcost, name):
    path = OBSERVATIONS / f"{name}.json"
    if not path.exists():
        pytest.skip(f"{path} is missing; KCOST_OBSERVATIONS names another folder")
    verdict, digits, slopes = PUBLISHED[name]
    derived = kcost.receipt("control", "--from", path)["derived"]
    control = derived["control"]
    assert (control["verdict"], control["side"]) == (verdict, "UNDETERMINED")
    assert {counter: (round(line["slope"], digits), round(line["high"] - line["slope"], digits))
            for counter, line in control["slopes"].items()} == slopes
    assert any("One point decides" in text for text in control["remarks"]) == (name == "haswell")
    assert derived["fkc6"]["position"] == "unexplained"
    kcost("verify", "receipt.json")


@pytest.mark.sanitized
@pytest.mark.parametrize("verdict, all_series", [
    ("ONE_PER_INTERRUPT", [series("instructions", 1), series("cond_branches", 0)]),
    ("NO_EFFECT", [series("instructions", 0, [0, 1, 2, 3, 50])]),
    ("UNEXPLAINED", [series("instructions", 2)]),
    ("UNEXPLAINED", [series("instructions", 0), series("cond_branches", 1)]),
    ("INCONCLUSIVE", [series("instructions", 1, [0, 1, 2, 3, 49])]),
    ("INCONCLUSIVE", [series("instructions", 1, [0, 100, 200, 300])]),
    ("INCONCLUSIVE", [series("instructions", 1, [7] * 6)]),
    ("INCONCLUSIVE", [series("instructions", 1), series("cond_branches", 0, [5])]),
    ("NOT_MEASURABLE", [series("branches", 1)]),
])
def test_imported_points_follow_the_verdict_table(kcost, verdict, all_series):
    receipt = kcost.receipt("control", "--from", write(kcost, *all_series))
    assert receipt["derived"]["control"]["verdict"] == verdict


def test_the_report_gives_an_auditor_the_whole_case(kcost):
    path = write(kcost, series("instructions", 1), series("branches", 3), source="\x1b[2J<b>lab")
    text = kcost("control", "--from", path, "-o", "r.json").stdout
    for part in ("ONE_PER_INTERRUPT, side UNDETERMINED", "not measured by kcost",
                 "instructions 1.000 1.000 to 1.000", "600 500 600 1,500",
                 "instructions 500 500 branches 500 1,500"):
        assert part in words(text)
    assert "\x1b" not in text
    html = kcost("report", "r.json", "--format", "html").stdout
    assert "<b>lab" not in html
    if shutil.which("gnuplot"):
        assert all(name in html for name in ("<svg", "slope 0", "slope 1", "fitted, slope 3.000"))


@pytest.mark.sanitized
@pytest.mark.parametrize("all_series, message", [
    ([], "series"),
    ([series("instrucions", 1)], "cond_branches"),
    ([series("instructions", 1)] * 2, "two series of instructions"),
    ([series("instructions", 1, [-1])], "irqs"),
    ([series("instructions", 1, [1.5])], "irqs"),
    ([series("instructions", 1, range(10001))], "10000"),
])
def test_bad_observations_are_refused(kcost, all_series, message):
    done = kcost("control", "--from", write(kcost, *all_series), "-o", "r.json", status=2)
    assert message in done.stderr and "observations.json" in done.stderr
    assert not (kcost.folder / "r.json").exists()


def test_the_receipt_never_replaces_the_observations(kcost):
    path = write(kcost, series("instructions", 1))
    before = path.read_text()
    kcost("control", "--from", path, "-o", path.name, status=2)
    assert path.read_text() == before


@pytest.mark.parametrize("arguments, message", [
    ("--rates 0", "above 0"), ("--rates 10,10", "twice"), ("--rates 50001", "50000"),
    ("--rates 1k", "--rates"), ("-r 2", "--repeat"), ("--cpu 1023", "cannot pin"),
    ("--from x --rates 10", "only -o"),
])
def test_bad_options_are_refused(kcost, arguments, message):
    assert message in kcost("control", *arguments.split(), status=2).stderr


def assert_injection_shows(receipt):
    if "not_injected" in receipt["raw"]["control"]:
        pytest.skip(receipt["raw"]["control"]["not_injected"])
    points = receipt["derived"]["control"]["points"]
    assert [point["rate_hz"] for point in points[:5]] == [0, 2000, 5000, 10000, 20000]
    assert points[4]["irqs"] > points[0]["irqs"] + 50


@pytest.mark.sanitized
def test_injection_and_counting_run_with_or_without_a_pmu(kcost):
    text = words(kcost("control", *SHORT, "-o", "r.json").stdout)
    receipt = json.loads((kcost.folder / "r.json").read_text())
    assert_injection_shows(receipt)
    assert "observed" in text and "20,000" in text
    runs = receipt["raw"]["control"]["runs"]
    assert len({(run["kind"], run["rate_hz"]) for run in runs[:len(runs) // 3]}) == len(runs) // 3
    counter = receipt["raw"]["control"]["counters"]["instructions"]
    if "why" in counter:
        assert receipt["derived"]["control"]["verdict"] == "NOT_MEASURABLE"
        assert counter["remedy"] in text
        assert receipt["derived"]["fkc6"]["position"] == "unexplained"
        assert all(run["counts"] == {} for run in runs)


def test_an_ordinary_user_gets_the_whole_cpus_interrupts(open_kcost):
    receipt = open_kcost.receipt("control", *SHORT, user=NOBODY)
    assert receipt["raw"]["control"]["irq_source"] == "/proc/interrupts"
    assert any("whole CPU" in text for text in receipt["derived"]["control"]["remarks"])
    assert_injection_shows(receipt)


def cpu_seconds(folder):
    ticks = sum(int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])
                for pid in processes_in(folder))
    return ticks / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_the_injection(kcost, sent):
    command = kcost.command("control", "--no-probes", "--rates", 1000, "-r", 100, "-o", "r.json")
    process = subprocess.Popen(command, cwd=kcost.folder, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    wait_until(lambda: cpu_seconds(kcost.folder) > 0.3 or process.poll() is not None)
    process.send_signal(sent)
    assert process.wait(60) == -sent
    # The injecting event belongs to a descriptor of one of these processes.
    wait_until(lambda: not processes_in(kcost.folder))
    assert os.listdir(kcost.folder) == ["r.json.partial"]
    assert "cut short" in kcost("stat", "--interrupt-control", "r.json.partial", "--", "true",
                                status=125).stderr


def test_a_control_is_taken_only_from_this_host_and_boot(kcost):
    raw = kcost.receipt("control", "--rates", 1000, "--run-ms", 1, "-r", 3)["raw"]
    take = ("stat", "--interrupt-control", "c.json", "--", "true")

    seeded.save(kcost.folder / "c.json", seeded.assemble(seeded.add_control(raw)))
    taken = kcost.receipt(*take)
    assert taken["raw"]["control"]["taken_from"]["started"] == raw["started"]
    assert taken["derived"]["fkc6"]["position"] == "control"

    for change, message in (({"boot_id": "earlier"}, "another boot"),
                            ({"cpu_model": "other"}, "another host"),
                            ({"domain": "both"}, "kernel domain"),
                            ({"runs": raw["control"]["runs"][1:]}, "fails verification"),
                            ({"origin": "imported"}, "imported")):
        other = {**raw, "control": {**raw["control"], **change}}
        seeded.save(kcost.folder / "c.json", seeded.assemble(other))
        assert message in kcost(*take, status=125).stderr


def add_side(raw, excess_at_first):
    samples = [{"known": 1000 * k, "counted": 1001 * k - 1 + excess_at_first}
               for k in range(1, 102)]
    raw["control"].update(return_path="fred", side={"runs": [
        {"counter": counter, "fence": fence, "samples": samples, "faults": 0}
        for counter in ("instructions", "branches") for fence in ("lfence", "cpuid")]})


def campaign(slope=None, side=None, cited_cpu=None, **control):
    raw = seeded.campaign(rows=("image",), sizes=(1,))
    raw.pop("control", None)
    if slope is not None:
        seeded.add_control(raw, slope)["control"].update(control)
    if side is not None:
        add_side(raw, {"RETURN": 0, "ENTRY": 1}[side])
    if cited_cpu:
        raw["campaign"]["file"]["vendor_citation"] = {
            "document": "Manual", "revision": "7", "section": "1.2",
            "cpu_model": raw["host"]["cpu_model"] if cited_cpu == "this" else cited_cpu}
    return seeded.assemble(raw)


@pytest.mark.parametrize("evidence, position, said, line", [
    ({}, "unexplained", "no control was run", "holds"),
    ({"slope": 1, "side": "RETURN"}, "control", "on the return to user mode (fred)", "holds"),
    ({"slope": 1, "side": "ENTRY"}, "control", "not on its return", "holds"),
    ({"slope": 1}, "control", "does not show whether", "holds"),
    ({"slope": 0}, "control", "no drift is attributed", "holds"),
    ({"slope": 2, "side": "RETURN"}, "unexplained", "no mechanism is asserted", "holds"),
    ({"slope": 1, "side": "RETURN", "boot_id": "x"}, "unexplained", "host and boot", "holds"),
    ({"cited_cpu": "this"}, "citation", "Manual, revision 7, section 1.2", "not checkable"),
    ({"cited_cpu": "this", "slope": 1}, "citation", "not where it arises", "not checkable"),
    ({"cited_cpu": "another"}, "unexplained", "another CPU model", "holds"),
    ({"cited_cpu": "this", "slope": 0}, "control", "no drift is attributed", "holds"),
    ({"cited_cpu": "this", "slope": 2}, "unexplained", "no mechanism is asserted", "holds"),
])
def test_a_campaign_says_no_more_than_its_evidence(kcost, evidence, position, said, line):
    receipt = campaign(**evidence)
    assert receipt["derived"]["fkc6"]["position"] == position
    assert said in receipt["derived"]["fkc6"]["sentence"]
    seeded.save(kcost.folder / "r.json", receipt)
    assert f"F-KC-6 {line}" in words(kcost("verify", "r.json", status=None).stdout)


@pytest.mark.parametrize("evidence, observed", [
    ({}, False), ({"slope": 2}, True), ({"slope": 2, "boot_id": "x"}, False),
    ({"slope": 2, "domain": "both"}, False),
    ({"slope": 1, "counters": {"instructions": {"why": "there is no PMU"}}}, False),
])
def test_only_a_control_of_this_host_observes_a_drift(evidence, observed):
    fkc6 = campaign(**evidence)["derived"]["fkc6"]
    assert fkc6["position"] == "unexplained"
    assert ("observed" in fkc6["sentence"]) == observed


@pytest.mark.parametrize("part, key, claim", [
    ("control", "side", "RETURN"), ("fkc6", "sentence", "iret retires as a user instruction."),
])
def test_a_claim_beyond_the_evidence_violates_fkc6(kcost, part, key, claim):
    receipt = campaign(slope=1)
    receipt["derived"][part][key] = claim
    seeded.save(kcost.folder / "r.json", receipt)
    line = words(kcost("verify", "r.json", status=1).stdout).partition("F-KC-6")[2]
    assert line.lower().startswith(" violated") and f"derived.{part}.{key}" in line


@pytest.mark.parametrize("path, edit", [
    ("runs", lambda raw: raw["control"]["runs"].pop(7)),
    ("hypervisor", lambda raw: raw["host"].update(hypervisor="KVMKVMKVM")),
    ("return_path", lambda raw: raw["host"].update(interrupt_return="iret")),
])
def test_a_control_that_contradicts_its_receipt_is_neither_admitted_nor_printed(kcost, path, edit):
    raw = campaign(slope=1, side="RETURN")["raw"]
    edit(raw)
    receipt = seeded.assemble(raw)
    assert receipt["derived"]["standing"] == "SMOKE"
    seeded.save(kcost.folder / "r.json", receipt)
    verified = words(kcost("verify", "r.json", status=1).stdout)
    assert f"F-KC-6 violated: raw.control.{path}:" in verified
    assert kcost("report", "r.json", status=1).stdout == ""


@pytest.mark.parametrize("hybrid, cpu, holds",
                         [(True, 3, True), (True, 9, False), (False, 9, True)])
def test_on_a_hybrid_cpu_a_control_holds_only_where_the_rows_ran(hybrid, cpu, holds):
    raw = campaign(slope=1, cpu=cpu)["raw"]
    raw["sources"]["pmu"] = {"hybrid": hybrid}
    derived = seeded.assemble(raw)["derived"]
    assert (derived["fkc6"]["position"] == "control") == holds == ("columns" in derived)
