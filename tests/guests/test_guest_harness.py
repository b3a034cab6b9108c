# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The guests are what they are said to be, and a fault in one fails the run."""
import pytest

from machine import GuestFailure

KERNELS = {"6.1": " 6.1.", "6.12": " 6.12.", "rt": "PREEMPT_RT", "arm64": "aarch64",
           "kasan": "PREEMPT"}


@pytest.mark.guests("6.1", "6.12", "rt", "arm64")
def test_guest_runs_commands_on_its_own_kernel_without_a_network(guest):
    (guest.folder / "in").write_text("there")
    done = guest.run("uname -a; cat in >out; echo oops >&2; exit 3", check=False)
    assert (done.returncode, done.stderr) == (3, "oops\n")
    assert KERNELS[guest.flavour.name] in done.stdout
    assert (guest.folder / "out").read_text() == "there"
    assert guest.run("ls /sys/class/net").stdout.split() == ["lo"]
    assert "kcost" in guest.run("kcost --version").stdout


@pytest.mark.guests("arm64")
@pytest.mark.parametrize("fault, reason", [
    ("echo '<4>WARNING: a drill' >/dev/kmsg", "the kernel complained"),
    ("echo c >/proc/sysrq-trigger", "no result line")], ids=["warning", "panic"])
def test_a_kernel_fault_fails_the_command(guest, fault, reason):
    with pytest.raises(GuestFailure, match=reason):
        guest.run(fault, check=False)
