# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""What follows from seeded readings: verdicts, summaries, footprints, notes and standing."""
import random
import statistics

import pytest

import seeded
from harness import cell
from seeded import assemble, set_column


def judged(series, counter="cpu_ns", **options):
    """The cell for series(scale, repeat)."""
    raw = set_column(seeded.marginal(**options), counter, lambda r: series(r["scale"], r["repeat"]))
    return cell(assemble(raw), counter)


def notes(raw):
    return {note["code"]: note for note in assemble(raw)["derived"]["notes"]}


NOISE = [1, 1.3, 0.75, 1.15, 0.9]


@pytest.mark.parametrize("series, verdict", [
    (lambda k, j: 5000 + 10**6 * k + 100 * j * k, "LINEAR"),
    (lambda k, j: 5000 + 10**6 * k * k + 100 * j, "NONLINEAR"),
    (lambda k, j: 5000 + j, "FLAT"),
    (lambda k, j: 0, "FLAT"),
    (lambda k, j: 10**6 * k * NOISE[j], "UNRESOLVED"),
    (lambda k, j: 10**7 - 10**6 * k, "UNRESOLVED"),
], ids=["linear", "quadratic", "constant", "zero", "noisy", "falling"])
def test_only_a_linear_cell_has_a_marginal(series, verdict):
    found = judged(series)
    assert found["verdict"] == verdict
    for key in ("marginal", "rsd", "fixed"):
        assert (key in found) == (verdict == "LINEAR")
    assert ("why" in found) == (verdict != "LINEAR")


def test_the_marginal_and_the_fixed_cost_are_exact():
    found = judged(lambda k, j: 7000 + 200000 * 3 * k + 11 * j)
    assert (found["marginal"], found["fixed"], found["rsd"]) == (3, 7022, 0)
    assert found["points"][2] == {"median": 2407022, "min": 2407000, "max": 2407044}


def by_the_book(triples):
    """The table in docs/method.md, written apart from the C code."""
    def rsd(values):
        if len(set(values)) == 1:
            return 0
        return statistics.stdev(values) / abs(statistics.mean(values)) if sum(values) else None

    def noise(values):
        middle = statistics.median(values)
        return 1.482602218505602 * statistics.median(abs(v - middle) for v in values) / middle

    a, b = [t[1] - t[0] for t in triples], [(t[2] - t[1]) / 2 for t in triples]
    first, second = statistics.median(a), statistics.median(b)
    medians = [statistics.median(point) for point in zip(*triples)]
    bound = max(2, *(max(point) - min(point) for point in zip(*triples)))
    defined = None not in (rsd(a), rsd(b))
    if max(medians) - min(medians) <= bound and (bound < 100 or bound < 0.1 * medians[0]):
        return "FLAT"
    if defined and abs(first - second) > max(rsd(a), rsd(b), 0.02) * abs(first):
        return "NONLINEAR"
    if first <= 0 or not defined or abs(first - second) > 0.05 * first:
        return "UNRESOLVED"
    return "UNRESOLVED" if max(noise(a), noise(b)) > 0.1 else "LINEAR"


@pytest.mark.parametrize("repeats", [5, 12])
def test_verdicts_agree_with_a_second_implementation(repeats):
    rng = random.Random(repeats)
    series = {}
    for i in range(150):
        fixed, each = rng.choice([0, 3, 900, 10**7]), rng.choice([0, 1, 40, 10**6, 10**6])
        power, noise = rng.choice([1, 1, 1.02, 1.3]), rng.choice([0, 0.003, 0.02, 0.1])
        series[f"row{i}"] = [[round((fixed + each * k**power) * rng.gauss(1, noise) + rng.random())
                              for k in (1, 2, 4)] for _ in range(repeats)]
    raw = set_column(seeded.marginal(rows=series, repeats=repeats), "cpu_ns",
                     lambda run: series[run["row"]][run["repeat"]][run["scale"] // 2])
    found = {c["row"]: c["verdict"] for c in assemble(raw)["derived"]["cells"]
             if c["counter"] == "cpu_ns"}
    assert found == {row: by_the_book(triples) for row, triples in series.items()}
    assert set(found.values()) == {"FLAT", "NONLINEAR", "UNRESOLVED", "LINEAR"}


def test_runs_that_skip_their_work_are_kept_and_withhold_the_marginal():
    found = judged(lambda k, j: 5000 + 10**6 * k * [1, 0, 0.9, 0, 1][j])
    assert found["verdict"] == "UNRESOLVED"
    assert found["points"][0]["min"] == 5000


def test_a_rejection_says_whether_noise_could_explain_it():
    def bent(noise):
        return judged(lambda k, j: 10**6 * {1: 1, 2: 2.02 + noise * (j - 2), 4: 4}[k])

    assert [(c["verdict"], c["within_noise"]) for c in (bent(0), bent(0.01))] == [
        ("NONLINEAR", False), ("NONLINEAR", True)]


@pytest.mark.parametrize("series, verdict", [(lambda k, j: 10**8 + 10**6 * k, "LINEAR"),
                                             (lambda k, j: 10**6 * k * k, "NONLINEAR"),
                                             (lambda k, j: 10**8 + k // 2, "FLAT")])
def test_simulated_counts_need_one_repeat(series, verdict):
    assert judged(series, "instructions", simulated=True)["verdict"] == verdict


def test_what_is_absent_or_dropped_is_not_measured():
    raw = seeded.make_absent(seeded.marginal(), "cycles")
    raw["runs"][4]["readings"]["branches"] = None
    raw["runs"][4]["dropped"] = {"branches": "multiplexed"}
    receipt = assemble(raw)
    for found, why in [(cell(receipt, "cycles"), "lacks it"),
                       (cell(receipt, "branches"), "multiplexed")]:
        assert found["verdict"] == "NOT_MEASURED" and why in found["why"] and "points" not in found


def test_under_5_repeats_give_the_points_and_no_more():
    found = cell(assemble(seeded.marginal(repeats=4)), "cpu_ns")
    assert found["verdict"] == "UNRESOLVED" and "5 repeats" in found["why"]
    assert "points" in found and "range" not in found


def test_an_unresolved_time_has_a_range_outside_a_campaign_only():
    def noisy(raw):
        set_column(raw, "cpu_ns", lambda run: 10**6 * run["scale"] * NOISE[run["repeat"]])
        return assemble(raw)

    assert cell(noisy(seeded.marginal()), "cpu_ns")["range"] == {"low": 3.75, "high": 6.5}
    assert not any("range" in c for c in noisy(seeded.campaign())["derived"]["cells"])


def test_commands_are_ranked_but_never_by_simulated_counts():
    def ranking(raw, counter):
        return [r for r in assemble(raw)["derived"]["ranking"] if r["counter"] == counter]

    cheap, dear = ranking(seeded.marginal(rows="ab"), "cpu_ns")
    assert (cheap["row"], cheap["ratio"], dear["rank"], dear["distinct"]) == ("a", 1, 2, True)
    assert dear["ratio"] == pytest.approx(1.25, rel=0.02)
    equal = set_column(seeded.marginal(rows="ab"), "cpu_ns",
                       lambda r: r["scale"] * (10**6 + 1000 * r["repeat"] + ord(r["row"])))
    assert [r["distinct"] for r in ranking(equal, "cpu_ns")] == [False, False]
    assert not ranking(seeded.marginal(rows="ab", simulated=True), "instructions")


@pytest.mark.parametrize("noise", [0.002, 0.1])
def test_a_command_that_ignores_its_count_is_reported_and_never_priced(noise):
    raw = seeded.marginal(cost=0, noise=noise)
    assert "ignores-count" in notes(raw)
    assert not any({"marginal", "range"} & set(c) for c in assemble(raw)["derived"]["cells"])
    assert "ignores-count" not in notes(seeded.marginal(noise=noise))


def test_a_row_that_failed_is_never_priced():
    raw = seeded.marginal(rows="ab")
    raw["rows"][0]["error"] = "it crashed"
    assert {c["row"] for c in assemble(raw)["derived"]["cells"] if "marginal" in c} == {"b"}
    assert "it crashed" in notes(raw)["error"]["text"]


def test_a_summary_agrees_with_python_and_has_no_ratio_over_zero():
    raw = set_column(seeded.stat(noise=0.1), "l1d_access", lambda run: 0)
    derived = assemble(raw)["derived"]
    summary = {s["counter"]: s for s in derived["summary"]}
    values = [run["readings"]["cycles"] for run in raw["runs"]]
    assert summary["cycles"] == pytest.approx({
        "row": "./bench", "counter": "cycles", "runs": 5, "median": statistics.median(values),
        "mean": statistics.mean(values), "min": min(values), "max": max(values),
        "rsd": statistics.stdev(values) / statistics.mean(values)})
    ratios = {r["name"]: r["value"] for r in derived["ratios"]}
    assert ratios["ipc"] == summary["instructions"]["median"] / summary["cycles"]["median"]
    assert "l1d_miss_rate" not in ratios
    assert assemble(seeded.stat(repeats=1))["derived"]["summary"][0]["rsd"] is None


def test_a_breakdown_is_the_mean_of_the_runs_dearest_first():
    raw = seeded.stat(repeats=2)
    raw["runs"][0]["breakdown"] = {"syscalls": {"close": {"count": 1, "ns": 10}}}
    raw["runs"][1]["breakdown"] = {"syscalls": {"close": {"count": 3, "ns": 30},
                                                "read": {"count": 1, "ns": 100}}}
    assert [(b["name"], b["count"], b["ns"]) for b in assemble(raw)["derived"]["breakdown"]] == [
        ("read", 0.5, 50), ("close", 2, 20)]


def test_footprints_of_images_and_processes_stay_apart():
    raw = seeded.campaign()
    for point in raw["footprint"]:
        point["vmhwm_bytes"] = 10**6 + 300 * point["n"]
    raw["footprint"][-1]["vmhwm_bytes"] = 1000
    raw["footprint"].append({"row": "c", "n": 1, "repeat": 0, "vmhwm_bytes": 10**7})
    image, steady, straddling = assemble(raw)["derived"]["footprint"]
    assert image == {"row": "image", "record_bytes": 312,
                     "image": {"text_rodata_bytes": 2400, "bytes_per_context": 312}}
    assert steady["process"] == {"vmhwm_bytes": 1009600, "slope": 300, "min": 300, "max": 300,
                                 "resolved": True}
    assert (straddling["process"]["slope"], straddling["process"]["resolved"]) == (300, False)


def test_the_witness_total_is_derived_and_uncovered_cells_are_named():
    raw = seeded.campaign()
    del raw["census"]["batteries"]["prod-n1"]
    assert assemble(raw)["derived"]["census"] == {"witnesses": 39, "held": 39,
                                                  "uncovered": [{"row": "image", "n": 1}]}


def test_interrupts_come_off_the_instructions_only_after_this_hosts_control():
    def corrected(raw):
        return [s for s in assemble(raw)["derived"]["summary"]
                if s["counter"] == "instructions_less_irqs"]

    raw = set_column(seeded.stat(), "irqs_user", lambda run: 7 * run["repeat"])
    set_column(raw, "instructions", lambda run: 1000 + 7 * run["repeat"])
    assert not corrected(raw) and not corrected(seeded.add_control(raw, slope=0))
    (found,) = corrected(seeded.add_control(raw))
    assert (found["min"], found["max"]) == (1000, 1000)
    raw["control"]["boot_id"] = "another"
    assert not corrected(raw)


def add_returns(raw, unexplained):
    for name in ("user_returns", "faults_user"):
        raw["columns"][name] = {"domain": "kernel", "unit": "count", "source": "module"}
    for run in raw["runs"]:
        counts = run["readings"]
        counts["faults_user"] = 5
        counts["user_returns"] = counts["syscalls"] + 5 + counts["irqs_user"] + unexplained


@pytest.mark.parametrize("code, edit", {
    "lost": lambda raw: raw["runs"][0].update(lost=3),
    "disagreement": lambda raw: raw["runs"][0].update(witness={"irqs": 500}),
    "unexplained-returns": lambda raw: add_returns(raw, 9),
    "flag": lambda raw: raw["runs"][0].update(flags=["smi"]),
    "toolchain": lambda raw: raw["rows"][1]["toolchain"].update(version="cc 13.1"),
    "skipped": lambda raw: raw["rows"][1].update(skipped="no compiler"),
    "interrupted": lambda raw: raw.update(interrupted="SIGINT"),
    "probe-slowdown": lambda raw: set_column(raw, "syscalls", lambda r: 3000 * r["scale"], "c"),
    "kernel-work": lambda raw: set_column(raw, "faults", lambda r: 9 * r["scale"]),
    "kernel-unknown": lambda raw: seeded.make_absent(raw, "syscalls"),
}.items())
def test_each_disturbance_gets_its_note(code, edit):
    raw = seeded.campaign()
    add_returns(raw, 0)
    assert set(notes(raw)) == {"kernel-free"}
    edit(raw)
    assert set(notes(raw)) - {"kernel-free"} == {code}
