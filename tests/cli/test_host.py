# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""`kcost host`, against made-up /sys and /proc trees and against this machine."""
import hashlib
import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import fake_host
from fake_host import CPU, PMU, STALLS, TIMES, growing, shipped_profile, states
from harness import NOBODY

SAMPLED = {"load_percent", "pressure_percent"}
NO_INTEL = {f"{CPU}/intel_pstate/no_turbo": None}


def driver(name):
    return {**NO_INTEL, f"{CPU}/cpu2/cpufreq/scaling_driver": name}


def irq(allowed, effective):
    return {"proc/irq/40/smp_affinity_list": allowed,
            "proc/irq/40/effective_affinity_list": effective}


def hybrid(big, small):
    return {f"{PMU}/cpu/type": None, f"{PMU}/cpu_core/cpus": big, f"{PMU}/cpu_atom/cpus": small}


def settings_profile():
    """The shipped one, less what takes time to sample."""
    profile = shipped_profile()
    for name in SAMPLED:
        del profile["requires"][name]
    return profile


@pytest.fixture
def host(kcost, tmp_path):
    def run(changes=None, profile=None, status=None):
        if changes is not None:
            fake_host.build(tmp_path / "root", changes)
        if profile:
            (tmp_path / "p.json").write_text(json.dumps(profile))
        return kcost("host", "--root", "root", "--cpu", "2-3",
                     *(["--profile", "p.json"] if profile else []), status=status)
    return run


def unmet(done):
    return {name: state for name, state in states(done.stdout).items() if state != "holds"}


@pytest.mark.sanitized
def test_a_prepared_host_passes_though_its_averages_remember_a_campaign(host):
    done = host({}, status=0)
    assert states(done.stdout) == dict.fromkeys(shipped_profile()["requires"], "holds")
    assert "meets the profile" in done.stdout and "less strict" not in done.stdout
    assert "not this machine" in done.stdout


FAILURES = [
    ("governor", {f"{CPU}/cpu3/cpufreq/scaling_governor": "powersave"}, "cpupower -c 2,3"),
    ("turbo", {f"{CPU}/intel_pstate/no_turbo": "0"}, "echo 1"),
    ("turbo", {**driver("amd-pstate-epp"), f"{CPU}/cpufreq/boost": "1"}, "echo 0"),
    ("turbo", {**driver("acpi-cpufreq"), f"{CPU}/cpufreq/boost": "1",
               f"{CPU}/cpu2/cpufreq/boost": "0"}, "cpufreq/boost"),
    ("smt_siblings", {f"{CPU}/cpu3/topology/thread_siblings_list": "3,7"}, "chcpu -d 7"),
    ("isolated", {f"{CPU}/isolated": "3"}, "isolcpus=managed_irq,domain,2,3"),
    ("isolated", {f"{CPU}/isolated": ""}, "isolcpus"),
    ("nohz_full", {f"{CPU}/nohz_full": "          (null)"}, "nohz_full=2,3"),
    ("device_irqs", irq("0-3", "3"), "irqaffinity=0"),
    ("device_irqs", irq("0-3", None), "irqaffinity=0"),
    ("device_irqs", irq("3", "3"), "40 on CPU 3"),
    ("mixed_cores", hybrid("0-2", "3"), "one type"),
    ("aslr", {"proc/sys/kernel/randomize_va_space": "2"}, "randomize_va_space=0"),
    ("swap", {"proc/meminfo": "SwapTotal:  1024 kB"}, "swapoff"),
    ("nmi_watchdog", {"proc/sys/kernel/nmi_watchdog": "1"}, "nmi_watchdog=0"),
    ("hypervisor", {"proc/cpuinfo": "flags\t\t: fpu hypervisor"}, "bare metal"),
    ("load_percent", {"proc/stat": growing(TIMES)}, "stop other work"),
    ("pressure_percent", {"proc/pressure/io": growing(STALLS)}, "waits for"),
]

UNKNOWNS = [
    ("governor", {f"{CPU}/cpu2/cpufreq/scaling_governor": None}),
    ("turbo", driver("amd-pstate-epp")),
    ("turbo", {f"{CPU}/intel_pstate/no_turbo": ""}),
    ("smt_siblings", {f"{CPU}/cpu2/topology/thread_siblings_list": ""}),
    ("isolated", {f"{CPU}/isolated": None}),
    ("nohz_full", {f"{CPU}/nohz_full": "some"}),
    ("device_irqs", {"proc/irq/9/smp_affinity_list": None}),
    ("device_irqs", {name: None for name in fake_host.FILES if "proc/irq/9" in name}),
    ("mixed_cores", {f"{PMU}/cpu/type": None}),
    ("aslr", {"proc/sys/kernel/randomize_va_space": None}),
    ("swap", {"proc/meminfo": "MemTotal: 1 kB"}),
    ("nmi_watchdog", {"proc/sys/kernel/nmi_watchdog": None, "proc/sys/kernel/osrelease": None}),
    ("hypervisor", {"proc/cpuinfo": "Features\t: fp asimd"}),
    ("load_percent", {"proc/stat": "cpu  1 2"}),
    ("pressure_percent", {"proc/pressure/memory": None}),
]


def test_every_shipped_requirement_has_its_cases():
    assert ({case[0] for case in FAILURES} == {case[0] for case in UNKNOWNS} ==
            set(shipped_profile()["requires"]))


@pytest.mark.parametrize("name, changes, fix", FAILURES, ids=[case[0] for case in FAILURES])
def test_each_requirement_fails_alone_and_names_its_fix(host, name, changes, fix):
    done = host(changes, None if name in SAMPLED else settings_profile(), status=1)
    assert unmet(done) == {name: "fails"}
    assert fix in " ".join(done.stdout.split())


@pytest.mark.sanitized
@pytest.mark.parametrize("name, changes", UNKNOWNS, ids=[case[0] for case in UNKNOWNS])
def test_unknown_does_not_pass(host, name, changes):
    done = host(changes, None if name in SAMPLED else settings_profile(), status=1)
    assert unmet(done) == {name: "unknown"}


FIT = {
    "amd": {**driver("amd-pstate-epp"), f"{CPU}/cpufreq/boost": "0"},
    "no boost in the firmware": driver("acpi-cpufreq"),
    "big cores of a hybrid": hybrid("0-3", "4-7"),
    "no watchdog built in": {"proc/sys/kernel/nmi_watchdog": None},
    "a move that awaits the next interrupt": irq("0", "3"),
    "an interrupt that was never started": irq("0-3", ""),
    "a queue before 6.12": {**irq("3,7", "3"), "proc/sys/kernel/osrelease": "6.1.0-18-amd64"},
}


@pytest.mark.parametrize("name", FIT)
def test_hosts_that_only_look_unfit_pass(host, name):
    assert unmet(host(FIT[name], settings_profile(), status=0)) == {}


@pytest.mark.parametrize("allowed, status", [("3,7", 0), ("1,3", 1)])
def test_a_managed_queue_passes_only_if_isolated_cpus_alone_use_it(host, tmp_path, allowed, status):
    root = fake_host.build(tmp_path / "root", irq(allowed, "3"))
    (root / "proc/irq/40/smp_affinity_list").chmod(0o444)
    host(None, settings_profile(), status=status)


def test_a_host_gets_a_moment_to_settle(host):
    burst = itertools.chain([0, 10**9], itertools.repeat(0))
    host({"proc/pressure/io": growing(STALLS, burst)}, status=0)


@pytest.mark.parametrize("option, status", [("idle=poll", 0), ("idle", 1), ("single", 1)])
def test_a_profile_may_ask_for_boot_options(host, option, status):
    done = host({}, {"format": 1, "name": "lab", "requires": {"boot_options": [option]}}, status)
    assert list(states(done.stdout)) == ["boot_options"]
    assert "cannot admit a receipt" in done.stdout


@pytest.mark.sanitized
def test_the_document_is_hashed_and_a_name_stays_text(host, tmp_path):
    (tmp_path / "rules.md").write_text("Rules.\n")
    output = host({}, {**settings_profile(), "name": "\x1b[2Jlab", "document": "rules.md"}).stdout
    assert hashlib.sha256(b"Rules.\n").hexdigest() in output and "\x1b" not in output


@pytest.mark.sanitized
@pytest.mark.parametrize("change, message", [
    ({"requires": {"govenor": "performance"}}, 'p.json: requires has the unknown key "govenor"'),
    ({"sentinels": {"drift": 1}}, 'sentinels has the unknown key "drift"'),
    ({"require": {}}, 'the top level has the unknown key "require"'),
    ({"requires": {"turbo": "off"}}, "requires.turbo must be true or false"),
    ({"requires": {"load_percent": -1}}, "requires.load_percent is -1"),
    ({"requires": {"governor": "Performance"}}, "must be one of: performance"),
    ({"format": 2}, "format is 2"),
    ({"document": "gone.md"}, "gone.md"),
])
def test_a_bad_profile_is_refused_with_its_place(host, change, message):
    done = host({}, {**shipped_profile(), **change}, status=2)
    assert message in done.stderr and not done.stdout


def test_this_machine_is_judged_as_its_own_files_say(kcost):
    done = kcost("host", status=None)
    found = states(done.stdout)
    assert done.returncode == bool(unmet(done)) and set(found) == set(shipped_profile()["requires"])
    assert (found["aslr"] == "holds") == (
        Path("/proc/sys/kernel/randomize_va_space").read_text() == "0\n")
    assert (found["hypervisor"] == "fails") == (" hypervisor" in Path("/proc/cpuinfo").read_text())
    assert all(f"  {label} " in done.stdout for label in ("PMU", "Probes", "Module", "Privileges"))


def test_an_ordinary_user_is_told_what_root_would_add(open_kcost):
    (open_kcost.folder / "p.json").write_text(json.dumps(settings_profile()))
    output = open_kcost("host", "--profile", "p.json", user=NOBODY, status=None).stdout
    assert "not root" in output and "Probes      no: " in output


def test_it_writes_to_no_file(kcost, tmp_path):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    subprocess.run(["strace", "-o", tmp_path / "trace", "-e", "trace=%file",
                    *kcost.command("host")], stdout=subprocess.DEVNULL)
    calls = (tmp_path / "trace").read_text().splitlines()
    assert any("/proc/stat" in call for call in calls)
    assert [call for call in calls if "/dev/kcost" not in call and
            any(flag in call for flag in ("O_WRONLY", "O_RDWR", "O_CREAT"))] == []


def test_a_cpu_that_is_not_there_is_refused(kcost):
    assert "absent" in kcost("host", "--cpu", os.cpu_count() + 9, status=2).stderr
