# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The interrupt control, live: on arm64's exact emulated PMU, and with the module's two kinds."""
import json

import pytest

SHORT = "--rates 2000,5000,10000,20000 --run-ms 10 --repeat 3"
USER_ACCESS = "/proc/sys/kernel/perf_user_access"


def control(guest, options=SHORT):
    guest.run(f"kcost control {options} -o c.json && kcost verify c.json", timeout=300)
    receipt = json.loads((guest.folder / "c.json").read_text())
    return receipt["raw"]["control"], receipt["derived"]["control"], receipt["derived"]["fkc6"]


@pytest.fixture
def user_access(guest):
    guest.run(f"echo 1 > {USER_ACCESS}")
    yield
    guest.run(f"echo 0 > {USER_ACCESS}")


def assert_interrupts_follow_the_rate(raw, spare):
    for run in raw["runs"]:
        asked = run["rate_hz"] * run["wall_ns"] / 1e9
        assert 0.97 * asked - 2 <= run["irqs"] <= 1.03 * asked + spare, run


@pytest.mark.guests("arm64")
@pytest.mark.parametrize("kind, source, mode", [("timer", "module", "user"),
                                                ("cpu-clock", "probes", "task")])
def test_an_exact_pmu_shows_no_effect(guest, user_access, kind, source, mode):
    if kind == "timer":
        guest.load_module()
    raw, derived, fkc6 = control(guest)
    assert (derived["verdict"], derived["side"]) == ("NO_EFFECT", "UNDETERMINED")
    assert abs(derived["slopes"]["instructions"]["slope"]) < 0.05
    assert fkc6["position"] == "control"
    assert {run["kind"] for run in raw["runs"]} == {"none", kind}
    assert (raw["irq_source"], raw["irq_mode"]) == (source, mode)
    assert derived["confounders"]["faults"]["total"] == 0
    assert_interrupts_follow_the_rate(raw, spare=15)

    samples = [sample for run in raw["side"]["runs"] for sample in run["samples"]]
    assert [sample for sample in samples if sample["counted"] != sample["known"]] == []
    assert {sample["known"] % 2 for sample in samples} == {0, 1}, "both places in the loop"
    assert [series["fence"] for series in derived["side_samples"]] == ["isb", "dsb-isb"]
    assert all(series["none"] == series["samples"] >= 100 for series in derived["side_samples"])


@pytest.mark.guests("arm64")
def test_counting_the_kernel_shows_an_effect(guest):
    _, derived, fkc6 = control(guest, f"{SHORT} --count-kernel")
    assert derived["verdict"] == "UNEXPLAINED"
    assert derived["slopes"]["instructions"]["low"] > 100
    assert fkc6["position"] == "unexplained"


@pytest.mark.guests("arm64")
def test_the_side_arm_says_what_it_lacks(guest):
    raw, _, _ = control(guest, "--rates 1000 --run-ms 1 --repeat 3")
    assert "kernel.perf_user_access" in raw["side"]["why"]


@pytest.mark.guests("icount")
def test_the_module_injects_both_kinds(guest):
    guest.load_module()
    raw, derived, _ = control(guest)
    assert derived["verdict"] == "NOT_MEASURABLE"
    assert [point["kind"] for point in derived["points"]] == ["none"] + 4 * ["ipi"] + 4 * ["timer"]
    for point in derived["points"][1:]:
        assert point["injected"] > 0
        assert 0.8 * point["injected"] <= point["irqs"] <= 1.1 * point["injected"] + 15, point
    assert derived["confounders"]["unexplained_returns"]["total"] == 0
    assert derived["confounders"]["migrations"]["total"] == 0


@pytest.mark.guests("6.12")
def test_sigkill_leaves_no_injection(guest):
    guest.load_module()
    done = guest.run("""
        kcost control --rates 100 --run-ms 300 --repeat 100 > /dev/null &
        until grep -q on_timer /proc/timer_list; do kill -0 $!; sleep 0.1; done
        kill -KILL $!
        wait $! || true
        until [ $(cat /sys/module/kcost/refcnt) = 0 ]; do sleep 0.1; done
        cat /proc/timer_list""", timeout=120)
    assert "active timers" in done.stdout and "on_timer" not in done.stdout
