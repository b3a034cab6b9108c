# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""What each column reads with each privilege, against witnesses that kcost does not use."""
import json
import os
import platform
import re
import shutil
import statistics
import struct
import subprocess
from pathlib import Path

import pytest

from harness import NOBODY, ROOT, subject

WORK = subject("kernel_work")


def readings(receipt):
    return receipt["raw"]["runs"][0]["readings"]


def without_perf(kcost, *arguments):
    subprocess.run([subject("without_perf"),
                    *kcost.command("stat", "--no-probes", "-o", "denied.json", *arguments)],
                   cwd=kcost.folder, check=True, capture_output=True)
    return json.loads((kcost.folder / "denied.json").read_text())


def own_window(folder):
    for name in ("ctl", "ack"):
        os.mkfifo(folder / name)
    return ["--control", "fifo:ctl,ack", "--delay=-1"]


def median_cpu_ns(receipt):
    return statistics.median(run["readings"]["cpu_ns"] for run in receipt["raw"]["runs"])


def test_the_host_is_recorded(kcost):
    host = kcost.receipt("stat", "--no-probes", "--", "true")["raw"]["host"]
    assert (host["kernel"], host["arch"]) == (platform.release(), platform.machine())
    assert host["boot_id"] == Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert host["cpus"] == os.cpu_count()
    if host["arch"] == "x86_64":
        cpuinfo = Path("/proc/cpuinfo").read_text()
        for key, line in [("cpu_model", "model name"), ("model", "model"), ("family", "cpu family"),
                          ("stepping", "stepping"), ("microcode", "microcode")]:
            assert str(host[key]) == re.search(rf"^{line}\s*: (.*)", cpuinfo, re.M)[1]
        assert bool(host["hypervisor"]) == (" hypervisor" in cpuinfo)
        assert host["interrupt_return"] == ("fred" if " fred" in cpuinfo else "iret")


def test_address_randomisation_is_recorded_as_it_applied(kcost):
    system = int(Path("/proc/sys/kernel/randomize_va_space").read_text())
    assert kcost.receipt("stat", "--no-probes", "--", "true")["raw"]["host"]["aslr"] == system
    if subprocess.run(["setarch", "-R", "true"]).returncode:
        pytest.skip("address randomisation cannot be turned off here")
    subprocess.run(["setarch", "-R", *kcost.command("stat", "-o", "r.json", "--", "true")],
                   cwd=kcost.folder, check=True, capture_output=True)
    assert json.loads((kcost.folder / "r.json").read_text())["raw"]["host"]["aslr"] == 0


def test_every_column_has_a_value_or_a_reason(open_kcost):
    raw = open_kcost.receipt("stat", "--", "sleep", "0.01", user=NOBODY)["raw"]
    (run,) = raw["runs"]
    for name, column in raw["columns"].items():
        explained = "why" in column or name in run.get("dropped", {})
        assert (run["readings"].get(name) is None) == explained, name
    assert raw["columns"]["syscalls"]["remedy"]
    assert run["readings"]["switches_voluntary"] >= 1
    assert 0 < run["readings"]["cpu_ns"] < run["readings"]["wall_ns"]


@pytest.mark.sanitized
def test_software_events_count_faults_exactly_without_the_probes(kcost):
    few, many = (readings(kcost.receipt("stat", "--no-probes", "--", WORK, "touch-pages", pages))
                 for pages in (1000, 3000))
    assert abs(many["faults"] - few["faults"] - 2000) <= 10
    assert many["syscalls"] is None


def test_probes_and_software_events_agree_on_faults(kcost, probes):
    probed, plain = (readings(kcost.receipt("stat", *options, "--", WORK, "touch-pages", 1000))
                     for options in ([], ["--no-probes"]))
    assert abs(probed["faults_user"] - plain["faults_user"]) <= 10


def test_switches_as_an_extra_event_are_never_a_false_zero(open_kcost):
    receipt = open_kcost.receipt("stat", "-e", "context-switches", "--", "sleep", "0.01",
                                 user=NOBODY)
    column = receipt["raw"]["columns"]["context-switches"]
    assert "denied" in column["why"] if "why" in column else readings(receipt)["context-switches"]


def test_faults_as_an_extra_event_count_both_modes_unless_one_is_named(kcost, probes):
    counts = readings(kcost.receipt("stat", "-e", "page-faults,page-faults:u", "--", "dd",
                                    "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1"))
    assert counts["page-faults:u"] == pytest.approx(counts["faults_user"], abs=5)
    assert counts["page-faults"] == pytest.approx(counts["faults"], abs=10)
    assert counts["faults"] > counts["faults_user"] + 100


@pytest.mark.sanitized
def test_an_unknown_event_is_refused_by_name(kcost):
    assert "'NO_SUCH:EVENT'" in kcost("stat", "-e", "NO_SUCH:EVENT", "--", "true",
                                      status=125).stderr


# A tick is 1 ms or more, so a sampled time would read 0 or at least 1 ms.
@pytest.mark.parametrize("denied", [False, True], ids=["perf_event", "scheduler"])
def test_cpu_time_in_part_of_a_run_is_finer_than_a_tick(kcost, denied):
    arguments = ["-r", 7, *own_window(kcost.folder), "--", subject("own_clock"), 300, "ctl", "ack"]
    receipt = (without_perf(kcost, *arguments) if denied
               else kcost.receipt("stat", "--no-probes", *arguments))
    assert 300_000 <= median_cpu_ns(receipt) < 1_000_000
    assert readings(receipt)["switches_voluntary"] is None


def test_without_perf_event_a_whole_run_still_counts_its_children(kcost):
    spin = f"{subject('own_clock')} 20000"
    receipt = without_perf(kcost, "--", "sh", "-c", f"{spin} & {spin}; wait")
    assert receipt["raw"]["columns"]["cpu_ns"]["source"] == "scheduler"
    assert 40e6 <= readings(receipt)["cpu_ns"] < 80e6
    assert readings(receipt)["faults"] > 0 and readings(receipt)["migrations"] is None


def test_rusage_includes_the_orphans_that_kcost_reaps(kcost):
    orphan = f"({subject('own_clock')} 40000 & echo $! >pid)"
    script = f"{orphan}; read pid <pid; while [ -e /proc/$pid ]; do sleep 0.1; done"
    counted = readings(without_perf(kcost, "--", "sh", "-c", script))
    assert counted["cpu_ns"] >= 40e6
    assert counted["rusage_user_ns"] + counted["rusage_sys_ns"] >= 40e6


def test_without_perf_event_a_child_that_ends_inside_a_window_drops_the_time(kcost):
    script = "echo enable >ctl; read a <ack; /bin/true; echo disable >ctl; read a <ack"
    receipt = without_perf(kcost, *own_window(kcost.folder), "--", "sh", "-c", script)
    assert "children" in receipt["raw"]["runs"][0]["dropped"]["cpu_ns"]


def test_peak_memory_is_the_commands_own_or_dropped(kcost):
    pages = 8192
    big = readings(kcost.receipt("stat", "--", WORK, "touch-pages", pages))["peak_rss"]
    assert abs(big - pages * os.sysconf("SC_PAGESIZE")) < 4 << 20
    (small,) = kcost.receipt("stat", "--", WORK, "touch-pages", 0)["raw"]["runs"]
    assert "copy of kcost" in small["dropped"]["peak_rss"]


@pytest.mark.parametrize("options, through_shell",
                         [(["--no-probes"], False), (["--no-probes"], True), ([], True)])
def test_a_setuid_exec_is_flagged_and_drops_what_perf_event_lost(open_kcost, options,
                                                                 through_shell):
    program = shutil.copy(subject("own_clock"), open_kcost.folder)
    os.chown(program, NOBODY, NOBODY)
    os.chmod(program, 0o4755)
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the scratch folder is mounted nosuid")
    command = ["sh", "-c", f"{program} 80000; true"] if through_shell else [program, 1000]
    raw = open_kcost.receipt("stat", *options, "--", *command)["raw"]
    (run,) = raw["runs"]
    assert "setuid" in run["flags"]
    lost = raw["columns"]["cpu_ns"]["source"] == "perf_event"
    assert (run["readings"]["cpu_ns"] is None) == lost


def test_an_exec_that_gains_a_file_capability_drops_what_perf_event_lost(open_kcost, probes):
    program = shutil.copy(subject("own_clock"), open_kcost.folder)
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the scratch folder is mounted nosuid")

    def measure(*prefix):
        return open_kcost.receipt("stat", "-e", "task-clock", "--", *prefix, program,
                                  20000)["raw"]["runs"][0]

    as_nobody = ["setpriv", f"--reuid={NOBODY}", "--inh-caps=-all", "env"]
    assert measure(*as_nobody)["readings"]["task-clock"] > 15e6
    # cap_net_raw=ep, as ping has it
    os.setxattr(program, "security.capability", struct.pack("<5I", 0x02000001, 1 << 13, 0, 0, 0))
    assert measure()["readings"]["task-clock"] > 15e6
    run = measure(*as_nobody)
    assert run["readings"]["task-clock"] is None and "setuid" in run["flags"]


def test_the_manual_has_every_column_with_its_domain(kcost):
    manual = (ROOT / "docs" / "columns.md").read_text()
    for name, column in kcost.receipt("stat", "--", "true")["raw"]["columns"].items():
        assert f"| `{name}` | {column['domain']} |" in manual
