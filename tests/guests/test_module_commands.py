# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""stat, marginal and run with the module loaded."""
import json
import re
import shutil

import pytest

from debian_cache import output_of
from harness import ROOT, cell

SHARED = ("irqs", "irqs_user", "switches_voluntary", "switches_involuntary")
WITHOUT_BPF = "setpriv --bounding-set -bpf,-sys_admin"


def receipt_of(guest, command, arguments, prefix=""):
    guest.run(f"{prefix} kcost {command} -o receipt.json {arguments}")
    return json.loads((guest.folder / "receipt.json").read_text())


def work(guest, arguments):
    return f"-- {guest.build}/tests/subjects/kernel_work {arguments}"


def note_codes(receipt):
    return {note["code"] for note in receipt["derived"]["notes"]}


def test_module_dkms_and_tool_have_one_version(kcost):
    version = kcost("--version").stdout.split()[1]
    assert f'KCOST_MODULE_VERSION "{version}"' in (ROOT / "kmod/kcost_ioctl.h").read_text()
    assert f'PACKAGE_VERSION="{version}"' in (ROOT / "dkms.conf").read_text()


@pytest.mark.guests("6.12")
def test_the_module_is_the_probes_witness(guest):
    guest.load_module()
    receipt = receipt_of(guest, "stat", "-r 1 " + work(guest, "naps 40 1000"))
    raw = receipt["raw"]
    (run,) = raw["runs"]
    loaded = guest.run("cat /sys/module/kcost/version").stdout.strip()
    assert raw["sources"]["module"]["version"] == loaded
    assert raw["columns"]["user_returns"]["source"] == "module"
    for name in SHARED:
        assert (raw["columns"][name]["source"], raw["columns"][name]["witness"]) == (
            "probes", "module")
        # The subject may leave its CPU for the last time between the readings of the two.
        assert abs(run["readings"][name] - run["witness"][name]) <= 2, name
    assert run["witness"]["switches_voluntary"] > 0
    assert not note_codes(receipt) & {"disagreement", "unexplained-returns"}


@pytest.mark.guests("6.12")
def test_without_bpf_the_module_fills_its_columns(guest):
    guest.load_module()
    raw = receipt_of(guest, "stat", "-r 1 " + work(guest, "syscalls 50000"), WITHOUT_BPF)["raw"]
    readings = raw["runs"][0]["readings"]
    assert readings["syscalls"] is None
    for name in (*SHARED, "user_returns"):
        assert raw["columns"][name]["source"] == "module" and readings[name] is not None
    assert readings["user_returns"] > 50000 and readings["irqs"] > 0


@pytest.mark.guests("6.12")
def test_a_subject_that_forks_has_no_module_columns(guest):
    guest.load_module()
    raw = receipt_of(guest, "stat", "-r 1 " + work(guest, "children 2 10"), WITHOUT_BPF)["raw"]
    (run,) = raw["runs"]
    assert "forked" in run["flags"]
    for name in ("irqs", "user_returns"):
        assert run["readings"][name] is None and "forked" in run["dropped"][name]


@pytest.mark.guests("6.12")
def test_the_module_follows_an_exec_from_a_thread(guest):
    guest.load_module()
    raw = receipt_of(guest, "stat", "-r 1 " + work(guest, "exec-from-thread 5000"),
                     WITHOUT_BPF)["raw"]
    assert raw["runs"][0]["readings"]["user_returns"] > 5000


@pytest.mark.guests("6.12")
def test_marginal_prices_a_syscall_at_one_return(guest):
    guest.load_module()
    receipt = receipt_of(guest, "marginal", "--iters 5000 " + work(guest, "syscalls {iters}"),
                         WITHOUT_BPF)
    assert cell(receipt, "user_returns")["marginal"] == pytest.approx(1, abs=0.02)


@pytest.mark.guests("6.12")
def test_a_campaign_writes_a_receipt_that_verifies(guest, kcost):
    cache, selection = guest.folder / "cache", "--rows ref-c --n 8"
    # The host fills the build cache, since compiling under emulation is slow.
    kcost("gate", *selection.split(), env={"KCOST_CACHE": str(cache)})
    guest.load_module()
    receipt = receipt_of(guest, "run", selection, f"KCOST_CACHE={cache}")
    raw = receipt["raw"]
    assert raw["sources"]["module"]["version"] and len(raw["runs"]) == 15
    for run in raw["runs"]:
        assert run["readings"]["user_returns"] > 0 and set(SHARED) <= run["witness"].keys()
    assert not note_codes(receipt) & {"disagreement", "unexplained-returns"}
    kcost("verify", guest.folder / "receipt.json")


@pytest.mark.guests("6.12")
def test_a_module_of_another_version_costs_only_its_columns(guest):
    source = guest.folder / "source"
    shutil.copytree(ROOT / "kmod", source / "kmod")
    shutil.copytree(ROOT / "bpf", source / "bpf")
    shutil.copy(ROOT / "Kbuild", source)
    header = source / "kmod/kcost_ioctl.h"
    text = re.sub(r"(define KCOST_MODULE_ABI) \d+", r"\1 999", header.read_text())
    header.write_text(re.sub(r'(define KCOST_MODULE_VERSION) ".*"', r'\1 "9.9.9"', text))
    output_of("make", "-j2", "-C", guest.parts.kernel.headers, f"M={source}",
              "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
    guest.run("insmod source/kcost.ko")
    raw = receipt_of(guest, "stat", "-r 1 -- true", WITHOUT_BPF)["raw"]
    column = raw["columns"]["user_returns"]
    assert "9.9.9" in column["why"] and "rmmod kcost" in column["remedy"]
    assert "module" not in raw["sources"]
    assert raw["runs"][0]["readings"]["user_returns"] is None
    assert raw["runs"][0]["readings"]["wall_ns"] > 0
