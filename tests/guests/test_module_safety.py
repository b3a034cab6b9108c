# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The module is safe to leave loaded. The harness fails any test in which the kernel complains."""
import re

import pytest

X86 = ("6.1", "6.12", "rt")


def leaks(guest):
    """Memory that outlived the unloaded module."""
    if guest.flavour.name == "kasan":
        # kmemleak reports only objects that are 5 s old and were unreferenced in two scans.
        report = "/sys/kernel/debug/kmemleak"
        return guest.run(f"sleep 6; echo scan >{report}; echo scan >{report}; cat {report}",
                         timeout=1800).stdout.splitlines()
    listing = guest.run("cat /proc/vmallocinfo /sys/kernel/debug/slab/kmalloc-cg-*/alloc_traces")
    # The module's addresses are the only ones among the callers that no longer have a name.
    return re.findall(r"^\S* +\d+ 0xffffffff\w+.*", listing.stdout, re.M)


def live_tasks(guest):
    return int(guest.run("cat /sys/kernel/slab/task_struct/objects").stdout.split()[0])


@pytest.mark.guests(*X86)
def test_rounds_of_load_use_kill_and_unload_leak_nothing(guest):
    rounds = 200 if guest.flavour.name in ("6.12", "kasan") else 10
    tasks = live_tasks(guest)
    done = guest.run(f"{guest.program('module_rounds')} {guest.module} {rounds}", timeout=1800)
    assert done.stdout == f"{rounds} rounds\n"
    assert leaks(guest) == []
    assert live_tasks(guest) - tasks < 100


@pytest.mark.guests(*X86)
def test_wrong_and_random_requests_are_refused_and_leak_nothing(guest):
    guest.load_module()
    assert "[  PASSED  ] 5 test(s)" in guest.run(guest.program("module_requests")).stderr
    guest.unload_module()
    assert leaks(guest) == []


@pytest.mark.guests("6.12")
def test_the_device_takes_both_its_mode_and_a_capability(guest):
    guest.load_module()
    use = f"{guest.program('inject')} timer 0 0 100 10 1"
    assert guest.run("stat -c '%a %U' /dev/kcost").stdout == "600 root\n"
    denied = guest.run(f"setpriv --bounding-set -perfmon,-sys_admin {use}", check=False)
    assert denied.returncode == 1 and "CAP_PERFMON" in denied.stderr
    guest.run(f"setpriv --bounding-set -all,+perfmon {use}")


@pytest.mark.guests("6.12")
def test_nothing_is_hooked_while_the_device_is_closed(guest):
    guest.load_module()
    hooked = "grep -c kcost /sys/devices/system/cpu/hotplug/states || true"
    done = guest.run(f"""{hooked}
        {guest.program('inject')} timer 0 0 1 60000 60000 >/tmp/hooked &
        until [ -s /tmp/hooked ]; do kill -0 $!; sleep 0.05; done
        {hooked}; kill $!; wait $! || true; {hooked}""")
    assert done.stdout.split() == ["0", "1", "0"]


@pytest.mark.guests("6.1")
def test_a_second_load_and_an_early_unload_are_refused_and_do_no_harm(guest):
    guest.load_module()
    assert "exists" in guest.run(f"insmod {guest.module}", check=False).stderr
    assert "in use" in guest.run("rmmod kcost 3</dev/kcost", check=False).stderr
    guest.run(f"{guest.program('inject')} timer 0 0 100 10 1")
