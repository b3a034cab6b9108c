# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The probes' witness tests again, on each supported kernel and its verifier."""
import pytest


def run_tests(guest, name):
    done = guest.run(f"KCOST_BUILD={guest.build} KCOST_EMULATED=1 "
                     f"{guest.build}/tests/unit/test_probes_{name} 2>&1")
    assert "[       OK ]" in done.stdout
    # Only the arm64 guest lacks anything: a second CPU, and x86's tracepoints.
    assert guest.flavour.name == "arm64" or "SKIPPED" not in done.stdout, done.stdout


@pytest.mark.guests("6.1", "6.12", "rt", "arm64")
@pytest.mark.parametrize("name", ["counts", "interrupts"])
def test_probes_agree_with_their_witnesses(guest, name):
    run_tests(guest, name)


@pytest.mark.guests("6.1")
def test_probes_follow_awkward_subjects_on_the_oldest_kernel(guest):
    run_tests(guest, "subjects")
