# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Made-up readings from a seed, for tests that must not depend on this machine's noise.

Each of campaign(), marginal(), stat() and regions() returns a `raw`, which a test may edit.
assemble() derives its receipt with kcost's own code, and save() writes that to a file.
"""
import json
import random
import subprocess

from harness import BUILD, ROOT

RULES = ["possession", "evolution", "wrong-generation", "copy-out", "digest"]
MUTANTS = ["skip-copy-out", "skip-generation-check", "skip-fold"]
COMMIT = "0123456789abcdef0123456789abcdef01234567"
SIMULATED = ["instructions", "branches", "cond_branches", "l1d_access", "l1d_miss", "l1i_miss"]

# name: domain, unit, source, fixed cost, cost of one unit, share of the noise
COLUMNS = {
    "instructions": ("user", "count", "perf_event", 9000, 120, 0.001),
    "cycles": ("user", "count", "perf_event", 30000, 60, 1),
    "branches": ("user", "count", "perf_event", 1500, 14, 0.001),
    "cond_branches": ("user", "count", "perf_event", 1000, 9, 0),
    "l1d_access": ("user", "count", "perf_event", 4000, 85, 0.1),
    "l1d_miss": ("user", "count", "perf_event", 300, 0.05, 1),
    "l1i_miss": ("user", "count", "perf_event", 60, 0, 1),
    "wall_ns": ("both", "ns", "clock", 40000, 21, 1),
    "cpu_ns": ("both", "ns", "perf_event", 12000, 20, 1),
    "sys_ns": ("kernel", "ns", "probes", 4000, 0, 1),
    "syscalls": ("kernel", "count", "probes", 2, 0, 0),
    "faults": ("kernel", "count", "probes", 0, 0, 0),
    "switches_voluntary": ("kernel", "count", "probes", 1, 0, 0),
    "switches_involuntary": ("kernel", "count", "probes", 0, 0, 0),
    "migrations": ("kernel", "count", "probes", 0, 0, 0),
    "irqs": ("kernel", "count", "probes", 0, 2e-5, 0),
    "irqs_user": ("kernel", "count", "probes", 0, 2e-5, 0),
    "irq_ns": ("kernel", "ns", "probes", 0, 0.04, 5),
    "softirq_ns": ("kernel", "ns", "probes", 0, 0.01, 5),
    "rusage_sys_ns": ("kernel", "ns", "rusage", 0, 0, 0),
    "rusage_switches": ("kernel", "count", "rusage", 3, 0, 0),
    "rusage_user_ns": ("user", "ns", "rusage", 900000, 20, 1),
}


def assemble(raw):
    done = subprocess.run([BUILD / "tests/tools/assemble"], input=json.dumps(raw),
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def save(path, document):
    """Takes a `raw` or a whole receipt."""
    path.write_text(json.dumps(document if "raw" in document else assemble(document)))
    return path


def set_column(raw, name, reading, row=None):
    """Replaces a column's readings by reading(run), in one row or in all."""
    for run in raw["runs"]:
        if name in run["readings"] and row in (None, run["row"]):
            run["readings"][name] = round(reading(run))
    return raw


def make_absent(raw, *names):
    for name in names:
        raw["columns"][name].update(why="this host lacks it", remedy="use another host")
        for run in raw["runs"]:
            run["readings"][name] = None
    return raw


def _start(kind, seed, scales, repeats, simulated):
    raw = {
        "kind": kind, "tool": {"version": "0.1.0", "method": 1}, "started": "2027-01-01T00:00:00Z",
        "counters": "simulated" if simulated else "measured",
        "host": {"kernel": "6.12.0", "arch": "x86_64", "cpu_model": "Seeded CPU", "cpus": 4,
                 "hypervisor": None, "boot_id": "00000000-0000-0000-0000-000000000000"},
        "sources": {"calibration": {"syscall_missed_ns": 90, "syscall_included_ns": 20,
                                    "syscall_added_ns": 60}},
        "columns": {name: dict(zip(("domain", "unit", "source"), spec))
                    for name, spec in COLUMNS.items()},
        "schedule": {"seed": seed, "scales": scales, "passes": [{"repeats": repeats}]},
        "rows": [], "cells": [], "runs": [],
    }
    if simulated:
        raw["schedule"]["passes"].append({"repeats": 1, "simulated": True})
        del raw["columns"]["cycles"]
        for name in SIMULATED:
            raw["columns"][name].update({"source": "cachegrind", "pass": 1})
    return raw


def _measure(raw, noise, cost):
    """Row i costs 1 + i / 4 times as much as the first."""
    rng = random.Random(raw["schedule"]["seed"])
    weights = {row["name"]: cost * (1 + i / 4) for i, row in enumerate(raw["rows"])}
    triples = [(repeat, rng.random(), number, cell)
               for number, each in enumerate(raw["schedule"]["passes"])
               for repeat in range(each["repeats"]) for cell in raw["cells"]]
    scales, now = raw["schedule"]["scales"], 10**9
    for repeat, _, number, cell in sorted(triples, key=lambda triple: triple[:2]):
        for scale in rng.sample(scales, len(scales)):
            work = weights[cell["row"]] * scale * (cell["units"] if len(scales) > 1 else 10**6)
            readings = {}
            for name, column in raw["columns"].items():
                fixed, each, share = COLUMNS[name][3:]
                if column.get("pass", 0) == number:
                    jitter = rng.gauss(1, 0 if number else noise * share)
                    readings[name] = max(0, round((fixed + each * work) * jitter))
            end = now + readings.get("wall_ns", 10**8)
            raw["runs"].append({"row": cell["row"], "n": cell["n"], "pass": number,
                                "repeat": repeat, "scale": scale, "iters": cell["iters"] * scale,
                                "begin_ns": now, "end_ns": end, "readings": readings})
            now = end + 10**6
    return raw


def _commands(raw, rows, iters):
    for name in rows:
        raw["rows"].append({"name": name, "command": name.split()})
        raw["cells"].append({"row": name, "n": 1, "iters": iters, "units": iters})
    return raw


def marginal(seed=1, rows=("./bench {iters}",), repeats=5, noise=0.002, cost=1, simulated=False):
    raw = _start("marginal", seed, [1, 2, 4], repeats, simulated)
    return _measure(_commands(raw, rows, 200000), noise, cost)


def stat(seed=1, rows=("./bench",), repeats=5, noise=0.002, cost=1):
    return _measure(_commands(_start("stat", seed, [1], repeats, False), rows, 1), noise, cost)


def regions(seed=1, rows=("parse", "emit"), repeats=1, noise=0.002, cost=1):
    raw = _measure(_commands(_start("regions", seed, [1], repeats, False), rows, 1), noise, cost)
    for row in raw["rows"]:
        del row["command"]
    for run in raw["runs"]:
        run["windows"] = 1000
    return raw


def _declare(name, image, sizes):
    row = {"name": name, "driver": "frames" if image else "lines", "directory": ".", "sources": [],
           "toolchain": {"command": ["cc", "--version"], "expected": "12.2.0", "flags": "-O2"},
           "build": [], "run": ["./row"], "record_bytes": 312, "mutants": list(MUTANTS)}
    if image:
        row["image"] = {"path": "row", "abi": "abi.json", "features": [],
                        "batteries": {str(n): f"prod-n{n}" for n in sizes}}
    return row


def _gate(raw, row, mutant, n=None):
    begin = 10**6 + 1000 * len(raw["gates"])
    gate = {"row": row, "mutant": mutant, "begin_ns": begin, "end_ns": begin + 900,
            "passed": not mutant, "ops": 500, "rules": dict.fromkeys(RULES, "held")}
    if n:
        gate["n"] = n
    if mutant:
        gate["rules"]["digest"] = "failed"
        gate["failure"] = {"vector": "refusal", "op": 3, "field": "digest", "expected": "01",
                           "got": "02"}
    raw["gates"].append(gate)


def _add_row(raw, name, image, sizes, rng):
    row = {"name": name, "cpus": [3],
           "toolchain": {"version": "cc 12.2.0", "expected": "12.2.0", "flags": "-O2"}}
    raw["rows"].append(row)
    raw["cells"] += [{"row": name, "n": n, "iters": 204800 // (2 * n), "units": 204800}
                     for n in sizes]
    for n in sizes if image else [None]:
        _gate(raw, name, None, n)
    for mutant in MUTANTS:
        _gate(raw, name, mutant)
    if image:
        row["builds"] = [{"n": n, "sha256": f"{n:064x}", "sha256_after": f"{n:064x}",
                          "text_rodata_bytes": 2400, "data_bss_bytes": 16384 + 312 * n}
                         for n in sizes]
    else:
        raw["footprint"] += [{"row": name, "n": n, "repeat": repeat,
                              "vmhwm_bytes": 4096 * (300 + n * 312 // 4096 + rng.randrange(2))}
                             for n in sorted({*sizes, 8, 32, 128})
                             for repeat in range(min(3, raw["schedule"]["passes"][0]["repeats"]))]


def _host_facts(at_ns):
    cpu = {"cpu": 3, "governor": "performance", "smt_siblings": [], "isolated": True,
           "nohz_full": True, "device_irqs": [], "core_type": "cpu"}
    return {"at_ns": at_ns, "cpus": [cpu], "turbo": False, "aslr": False, "swap": False,
            "nmi_watchdog": False, "hypervisor": False, "boot_options": "isolcpus=3 nohz_full=3",
            "load_percent": 4, "pressure_percent": 0}


def add_host(raw):
    """The shipped profile, holding, and steady sentinels around the runs as they are now."""
    ends = {run["repeat"]: run["end_ns"] for run in raw["runs"]}
    times = [raw["runs"][0]["begin_ns"] - 1000, *(end + 1000 for end in ends.values())]
    raw["profile"] = {"file": json.loads((ROOT / "vectors/battery-host.json").read_text()),
                      "sha256": "e" * 64, "start": _host_facts(times[0]),
                      "end": _host_facts(times[-1])}
    raw["sentinels"] = [
        {"at_ns": at, "own_ns": at - times[0],
         "cpus": [{"cpu": 3, "loop_ns": 400000 + 100 * (i % 3), "idle_ns": 0, "throttles": 7}]}
        for i, at in enumerate(times)]
    return raw


def campaign(seed=1, rows=("image", "c", "go"), sizes=(1, 8), repeats=5, noise=0.002, cost=1,
             simulated=False):
    """Meets every condition of ADMITTED. Its first row is an image."""
    raw = _start("campaign", seed, [1, 2, 4], repeats, simulated)
    reviewed = {"commit": COMMIT[:7], "features": [[]], "toolchain": "12.2.0"}
    raw["campaign"] = {"sha256": "c" * 64, "vectors_sha256": "d" * 64, "file": {
        "format": 1, "name": "seeded", "n": list(sizes), "transitions": 204800, "repeats": 5,
        "vectors": "vectors.json", "not_claimed": ["Nothing at all: these readings are made up."],
        "subject": {"name": "seeded-image", "directory": ".", "reviewed": reviewed,
                    "census": {"command": ["./census"], "result": "census.json"}},
        "rows": [_declare(name, name == rows[0], sizes) for name in rows]}}
    raw["census"] = {"begin_ns": 10, "end_ns": 1000, "exit": 0, "commit": COMMIT, "dirty": False,
                     "batteries": {f"prod-n{n}": {"checks": 39, "held": 39} for n in sizes}}
    raw["gates"], raw["footprint"] = [], []
    rng = random.Random(seed)
    for name in rows:
        _add_row(raw, name, name == rows[0], sizes, rng)
    for run in _measure(raw, noise, cost)["runs"]:
        run["digest"] = run["expected_digest"] = f"{run['n']:02x}{run['iters']:06x}"
    return add_host(raw)


def add_control(raw, slope=1):
    """A live control of the same host, where an interrupt adds `slope` instructions."""
    known = {"instructions": 10**8, "branches": 10**7, "cond_branches": 10**7}
    runs = [{"kind": "timer" if rate else "none", "rate_hz": rate, "irqs": irqs, "faults": 0,
             "counts": {name: count + (name != "cond_branches") * slope * irqs
                        for name, count in known.items()}}
            for repeat in range(3) for rate in (0, 1000, 3000, 10000, 30000)
            for irqs in [rate // 10 + 5 + repeat]]
    raw["control"] = {
        "origin": "measured", "domain": "user", "irq_mode": "user",
        "hypervisor": bool(raw["host"]["hypervisor"]),
        "cpu_model": raw["host"]["cpu_model"], "boot_id": raw["host"]["boot_id"], "runs": runs,
        "counters": {name: {"expected": count} for name, count in known.items()},
        "self_test": {"expected": 10**6, "counts": [10**6] * 5}}
    return raw
