# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Injected interrupts: their rate, their limits, and what ends them."""
import json

import pytest

X86 = ("6.1", "6.12", "rt")
RATES = (100, 1000, 10000, 50000)
FOREVER = 60000


def outcomes(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


@pytest.fixture
def inject(guest):
    guest.load_module()
    return guest.program("inject")


def started_in_background(command, log):
    return f"{command} >/tmp/{log} &\nuntil [ -s /tmp/{log} ]; do kill -0 $!; sleep 0.05; done\n"


def best_outcome(guest, command, seen_as, least, tries):
    for _ in range(tries):
        (outcome,) = outcomes(guest.run(command).stdout)
        if min(outcome["delivered"], outcome[seen_as]) >= least:
            break
    return outcome


def assert_rates(guest, inject, route, seen_as, tries=1):
    for rate in RATES:
        due, tolerance = rate // 10, max(rate // 1000, 1)
        outcome = best_outcome(guest, f"{inject} {route} {rate} 100 101", seen_as,
                               due - tolerance, tries)
        assert (outcome["end"], outcome["elapsed_ns"]) == ("expired", 100_000_000)
        assert abs(outcome["delivered"] - due) <= tolerance, outcome
        assert outcome["delivered"] + outcome["missed"] == due, outcome
        # They were real interrupts of the subject; the rest are the scheduler's ticks.
        assert due - tolerance <= outcome[seen_as] <= due + 40, outcome


@pytest.mark.guests("icount", "arm64")
def test_timer_injection_lands_within_one_percent(guest, inject):
    assert_rates(guest, inject, "timer 0 0", "device" if guest.flavour.name == "arm64" else "timer")


@pytest.mark.guests("icount")
def test_ipi_injection_lands_within_one_percent(guest, inject):
    # With two CPUs, -icount is not repeatable: a run at 50 kHz can miss up to 8 %.
    assert_rates(guest, inject, "ipi 1 0", "call_function", tries=10)


@pytest.mark.guests(*X86)
def test_at_the_highest_rate_every_period_is_delivered_or_reported_missed(guest, inject):
    done = guest.run(f"{inject} timer 1 0 100000 50 100; {inject} ipi 1 0 100000 50 100")
    for outcome in outcomes(done.stdout):
        assert outcome["end"] == "expired" and outcome["delivered"] > 0
        assert outcome["delivered"] + outcome["missed"] == 5000


@pytest.mark.guests("6.12")
@pytest.mark.parametrize("request_, message", [
    ("timer 0 0 100001 10", "1 to 100000 Hz"), ("timer 0 0 100 60001", "1 to 60000 ms"),
    ("ipi 1 1 100 10", "only from another CPU"), ("timer 7 0 100 10", "CPU 7 is not online")])
def test_a_refusal_names_the_limit(guest, inject, request_, message):
    done = guest.run(f"{inject} {request_} 1", check=False)
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.guests(*X86)
def test_sigkill_stops_the_injection(guest, inject):
    timers = "grep -c 'on_timer' /proc/timer_list || true\n"
    # A timer is off the list while its handler runs, which at this rate is seldom.
    done = guest.run(started_in_background(f"{inject} timer 1 0 1 {FOREVER} {FOREVER}", "killed")
                     + timers * 2 + "kill -9 $!; wait $! || true\n" + timers
                     + f"{inject} timer 1 0 100 10 1 >/dev/null")
    *before, after = map(int, done.stdout.split())
    assert (max(before), after) == (1, 0)


@pytest.mark.guests(*X86)
def test_two_users_have_a_cpu_each_and_cannot_share_one(guest, inject):
    done = guest.run(started_in_background(f"{inject} timer 1 0 500 {FOREVER} {FOREVER}", "first")
                     + f"{inject} timer 0 0 500 100 150\n"
                     + f"! {inject} timer 1 0 500 100 1\n! {inject} ipi 0 1 500 100 1\n"
                     + "kill $!; wait $! || true")
    (second,) = outcomes(done.stdout)
    assert second["delivered"] + second["missed"] == 50
    assert done.stderr.count("is part of another injection") == 2


@pytest.mark.guests(*X86)
@pytest.mark.parametrize("route", ["timer 1 0", "ipi 1 0", "ipi 0 1"])
def test_unplugging_a_cpu_ends_its_injection(guest, inject, route):
    log = route.replace(" ", "")
    done = guest.run(started_in_background(f"{inject} {route} 500 {FOREVER} {FOREVER}", log)
                     + f"""
        echo 0 >/sys/devices/system/cpu/cpu1/online
        ! {inject} timer 1 0 500 100 1
        echo 1 >/sys/devices/system/cpu/cpu1/online
        kill $!; wait $!; cat /tmp/{log}
        {inject} {route} 500 20 40""")
    unplugged, afterwards = outcomes(done.stdout)
    assert unplugged["end"] == "cpu_lost" and "CPU 1 is not online" in done.stderr
    assert afterwards["end"] == "expired" and afterwards["delivered"] > 0
