# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The probes' witness tests again, on each supported kernel and its verifier."""
import dataclasses

import pytest

from machine import Guest


def run_tests(guest, name):
    done = guest.run(f"KCOST_BUILD={guest.build} KCOST_EMULATED=1 "
                     f"{guest.build}/tests/unit/test_probes_{name} 2>&1")
    assert "[       OK ]" in done.stdout
    if "too coarse" in done.stdout:
        pytest.skip("the counts agree, but the guest's clock is too coarse to check the times")
    # Only the arm64 guest lacks anything: a second CPU, and x86's tracepoints.
    assert guest.flavour.name == "arm64" or "SKIPPED" not in done.stdout, done.stdout


@pytest.mark.guests("6.1", "6.12", "rt", "arm64")
@pytest.mark.parametrize("name", ["counts", "interrupts"])
def test_probes_agree_with_their_witnesses(guest, name):
    run_tests(guest, name)


@pytest.mark.guests("6.1")
def test_probes_follow_awkward_subjects_on_the_oldest_kernel(guest):
    run_tests(guest, "subjects")


@pytest.mark.guests("6.1")
def test_a_line_with_several_handlers_counts_once(guest, tmp_path):
    """Without MSI the guest's virtio devices share lines. Reading from the host raises them."""
    flavour = dataclasses.replace(
        guest.flavour, kernel_options=f"{guest.flavour.kernel_options} pci=nomsi")
    shared = Guest(flavour, guest.parts, tmp_path)
    try:
        done = shared.run(f"""
            for line in $(awk -F: '/virtio/ {{ print $1 }}' /proc/interrupts); do
                echo 1 >/proc/irq/$line/smp_affinity
            done
            taskset 2 sh -c 'while :; do echo >jot; : <{guest.build}/kcost; done' &
            grep virtio.*virtio /proc/interrupts
            KCOST_IRQ_KIND=device taskset 1 {guest.build}/tests/unit/test_probes_interrupts \\
                'a_steady_source*' 2>&1
            kill $!""")
    finally:
        shared.stop()
    assert "[       OK ]" in done.stdout
