# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The whole reference campaign, run once."""
import json
import platform
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import BUILD, Kcost
from toy_campaign import RULES, runs_of


def worker_peak_kb(keeper):
    """kcost works in a child of the process that was started. rusage would include the rows."""
    try:
        worker = Path(f"/proc/{keeper}/task/{keeper}/children").read_text().split()[0]
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())[0])
    except (OSError, IndexError):
        return 0


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the reference campaign is for x86-64")
    kcost = Kcost(BUILD, tmp_path_factory.mktemp("reference"))
    # Another gcc makes another subject, which is no fault of the code under test.
    process = subprocess.Popen(kcost.command("run", "-o", "reference.json", "--unreviewed"),
                               cwd=kcost.folder, text=True, stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE)
    peak_kb = 0
    while True:
        try:
            tables = process.communicate(timeout=0.05)[0]
            break
        except subprocess.TimeoutExpired:
            peak_kb = max(peak_kb, worker_peak_kb(process.pid))
    assert process.returncode == 0
    return SimpleNamespace(kcost=kcost, stdout=tables, peak_kb=peak_kb,
                           receipt=json.loads((kcost.folder / "reference.json").read_text()))


ROWS = ["ref-kernellet-prod", "ref-kernellet-fastmem", "ref-c", "ref-go", "ref-erlang", "ref-rust"]


@pytest.mark.parametrize("name", ROWS)
def test_each_row_is_gated_then_measured_in_every_cell(reference, name):
    raw = reference.receipt["raw"]
    skipped = raw["rows"][ROWS.index(name)].get("skipped")
    if skipped:
        pytest.skip(skipped)
    gates = [gate for gate in raw["gates"] if gate["row"] == name]
    assert {gate["mutant"]: gate["failure"]["field"] for gate in gates if gate["mutant"]} == {
        "skip-copy-out": "record", "skip-generation-check": "code", "skip-fold": "digest"}
    held = dict.fromkeys(RULES, "held")
    assert all(gate["rules"] == held for gate in gates if not gate["mutant"])
    runs = [run for run in runs_of(raw, name) if run["pass"] == 0]
    assert sorted((run["n"], 2 * run["n"] * run["iters"]) for run in runs) == [
        (n, 204800 * scale) for n in (1, 8, 32, 128) for scale in (1, 2, 4) for _ in range(5)]
    assert all(run["digest"] == run["expected_digest"] for run in runs)
    (footprint,) = [f for f in reference.receipt["derived"]["footprint"] if f["row"] == name]
    if "kernellet" in name:
        assert footprint["image"]["bytes_per_context"] == 312
        assert all(sum(run["image"]["hist"]) and run["readings"]["rdtsc_ticks"] for run in runs)
    else:
        assert footprint["process"]["vmhwm_bytes"] > 100_000


def test_the_receipt_is_sound_and_its_tables_fit_a_terminal(reference):
    verified = reference.kcost("verify", "reference.json", status=None).stdout
    assert "internally sound" in verified and "F-KC-1     holds" in verified
    assert max(map(len, reference.stdout.splitlines())) <= 100
    assert "user-domain transition-loop cost" in reference.stdout


def test_kcost_itself_stays_under_32_mb(reference):
    if not reference.peak_kb or BUILD.name == "sanitize":
        pytest.skip("needs a plain build, and a kernel that lists a process's children")
    assert reference.peak_kb * 1024 < 32_000_000
