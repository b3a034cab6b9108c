# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Timed runs: what they record, and what becomes of rows that misbehave and of interruptions."""
import hashlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

from harness import cell, processes_in, wait_until
from toy_campaign import HANG, TRANSITIONS, bench, row_of, runs_of, toy_fixture  # noqa: F401


def timed(raw, row):
    return [run for run in runs_of(raw, row) if run["pass"] == 0]


@pytest.mark.sanitized
def test_a_receipt_holds_every_run_and_what_the_rows_said(toy, kcost):
    raw = toy.run("-r", 4).raw
    assert "internally sound" in kcost("verify", toy.receipt, status=None).stdout
    assert raw["campaign"] == {
        "file": toy.file, "sha256": hashlib.sha256(toy.path.read_bytes()).hexdigest(),
        "vectors_sha256": hashlib.sha256((toy.folder / "vectors.json").read_bytes()).hexdigest()}
    for row in toy.rows:
        assert sorted((run["n"], run["scale"], run["repeat"]) for run in timed(raw, row)) == [
            (n, scale, repeat) for n in (1, 2) for scale in (1, 2, 4) for repeat in range(4)]
    for run in raw["runs"]:
        assert 2 * run["n"] * run["iters"] == TRANSITIONS * run["scale"]
        assert run["digest"] == run["expected_digest"] == bench(run["n"], run["iters"])["digest"]
    for run in timed(raw, "image"):
        assert run["image"] == {"rdtsc_pair_ticks": 33, "hist": [100, 101, 102], "stack_bytes": 512}
        assert run["readings"]["rdtsc_ticks"] == 7 * run["iters"]
    assert {run["readings"]["rdtsc_ticks"] for run in timed(raw, "lines")} == {None}
    assert sorted(tuple(entry.values()) for entry in raw["footprint"]) == [
        ("lines", n, repeat, (1000 + n) * 1024) for n in (1, 2) for repeat in range(3)]


def test_image_sizes_agree_with_binutils(toy):
    listing = subprocess.check_output(["size", "-A", toy.folder / "toy_row"], text=True)
    size = {name: int(size) for name, size in re.findall(r"^\.(\S+) +(\d+)", listing, re.M)}
    built = row_of(toy.run().raw, "image")["builds"][0]
    assert built["text_rodata_bytes"] == size["text"] + size["rodata"]
    assert built["data_bss_bytes"] == size["data"] + size["bss"]
    assert built["sha256"] == hashlib.sha256((toy.folder / "toy_row").read_bytes()).hexdigest()


def test_the_window_holds_the_loop_and_neither_start_nor_exit(toy, probes):
    noise = "dd if=/dev/zero of=/dev/null bs=1 count=500 status=none"
    toy.at("lines", "begin", noise)
    toy.at("image", "end", noise)
    for run in toy.run(probes=True).raw["runs"]:
        # Besides the loop's own: the read that waits, the reply, and the next read.
        assert run["iters"] <= run["readings"]["syscalls"] <= run["iters"] + 3


def test_rows_and_n_narrow_the_run_and_the_receipt_says_what_is_missing(toy):
    done = toy.run("--rows", "lines", "--n", "2")
    assert {(run["row"], run["n"]) for run in done.raw["runs"]} == {("lines", 2)}
    assert "census" not in done.raw and "rdtsc_ticks" not in done.raw["columns"]
    assert done.raw["columns"]["syscalls"]["why"]
    assert any("3 of the campaign's 4 cells" in reason for reason in done.derived["reasons"])


def test_simulated_counts_have_their_own_runs_and_are_labelled(toy):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    done = toy.run("--counters", "simulated", "--n", "2", "--rows", "image")
    assert done.raw["counters"] == "simulated" and "simulated" in done.stdout
    for run in done.raw["runs"]:
        assert (run["readings"].get("instructions") is None) == ("wall_ns" in run["readings"])
        assert run["digest"] == run["expected_digest"]
    assert cell({"derived": done.derived}, "instructions")["verdict"] == "LINEAR"


def test_a_missing_valgrind_is_reported_before_anything_is_built(toy):
    toy.env["PATH"] = str(toy.folder)
    done = toy.run("--counters", "simulated", status=2)
    assert "needs valgrind" in done.stderr and not (toy.folder / "cache").exists()


def test_rows_run_on_their_cpus_and_kcost_keeps_off_them(toy):
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        pytest.skip("there is only one CPU")
    toy.at("lines", "timed", "taskset -cp $PPID >row; "
                             "taskset -cp $(cut -d' ' -f4 /proc/$PPID/stat) >kcost")
    for arguments, cpus in [(["--cpu", allowed[0]], None), (["--cpu", allowed[0]], [allowed[1]])]:
        if cpus:
            toy.rows["lines"]["cpus"] = cpus
        wanted = str((cpus or allowed)[0])
        assert toy.run("--rows", "lines", *arguments).raw["rows"][0]["cpus"] == [int(wanted)]
        assert (toy.folder / "row").read_text().split()[-1] == wanted
        assert wanted not in re.split("[,-]", (toy.folder / "kcost").read_text().split()[-1])
    toy.rows["lines"]["run"][:0] = ["taskset", "-c", str(allowed[0])]
    assert f"it runs on the CPUs [{allowed[0]}], not on" in toy.run(status=1).stderr


@pytest.mark.sanitized
@pytest.mark.parametrize("row, moment, command, message", [
    ("lines", "timed", "echo oops >&2; kill -SEGV $PPID", "signal 11"),
    ("lines", "timed", "echo hello", 'with "hello'),
    ("lines", "timed", "exit 1", "and the vector file lists"),
    ("lines", "begin", "printf 'ready\\0'", "not with one line of text"),
    ("lines", "step", "yes", "vector cycle, op 0: it answered `attach 0`"),
    ("lines", "record", "head -c 9000 /dev/zero | tr '\\0' x", "at most 4,096 bytes"),
    ("lines", "end", "printf x", 'answered the end of its input with "xvmhwm'),
    ("image", "timed", "kill -KILL $PPID", "at BENCH"),
    ("image", "timed", "exit 1", "and the vector file lists"),
    ("image", "begin", "head -c 200 /dev/zero", "more than the 56 bytes of an outcome"),
    ("image", "end", "kill -KILL $PPID", "signal 9"),
], ids=lambda part: part[:12])
def test_a_row_that_breaks_is_named_and_the_other_is_kept(toy, row, moment, command, message):
    toy.at(row, moment, command)
    done = toy.run(status=1)
    assert message in row_of(done.raw, row)["error"] and f"kcost: row {row}: " in done.stderr
    (other,) = set(toy.rows) - {row}
    assert not runs_of(done.raw, row) and len(timed(done.raw, other)) == 6


@pytest.mark.parametrize("row, command", [("image", HANG),
                                          ("lines", "while printf x; do sleep 0.1; done")])
def test_a_row_that_hangs_or_dribbles_runs_out_of_time(toy, row, command):
    toy.at(row, "timed", command)
    assert "no whole reply in 1 s" in toy.run("--timeout", 1, "--rows", row, status=1).stderr


def test_a_bench_is_held_to_its_abi(toy):
    outcome = toy.abi["ops"]["BENCH"]["outcome"]
    outcome["transitions"] = [8, 8]
    assert "BENCH did 21 transitions, where 6 were due" in toy.gate(status=1).stderr
    outcome["code"] = [0, 8, 9]
    assert '"code" is 0, where the ABI description has 9' in toy.gate(status=1).stderr
    outcome.update(code=[0, 8, 0], transitions=[40, 8])
    toy.abi["ops"]["BENCH"]["command"]["iters"] = [16, 1]
    assert 'does not fit in the 1 bytes of BENCH\'s "iters"' in toy.run(status=1).stderr


def test_a_digest_must_equal_those_of_the_other_repeats(toy):
    toy.vectors["bench"] = []
    toy.at("lines", "timed", "echo >>runs; exit $(wc -l <runs)")
    done = toy.run("-r", 5, "--rows", "lines", status=1)
    assert "and in an earlier repeat it was" in done.stderr
    assert not any("marginal" in entry for entry in done.derived["cells"])


def test_a_digest_must_equal_that_of_most_rows(toy):
    toy.vectors["bench"] = []
    toy.at("lines", "timed", "exit 1")
    raw = toy.run(status=1).raw
    assert "that of row image" in row_of(raw, "lines")["error"]
    assert "that of row lines" in row_of(raw, "image")["error"]
    toy.add("third")
    done = toy.run("-r", 5, "--n", 1, status=1)
    assert [row["name"] for row in done.raw["rows"] if "error" in row] == ["lines"]
    assert not any("marginal" in c for c in done.derived["cells"] if c["row"] == "lines")


def test_a_digest_that_nothing_else_bears_out_is_noted(toy):
    def unchecked(*options):
        return [note["row"] for note in toy.run(*options).derived["notes"]
                if note["code"] == "lone-digest"]

    assert unchecked("--rows", "lines") == []
    toy.vectors["bench"] = []
    assert unchecked() == [] and unchecked("--rows", "lines") == ["lines"]


def test_output_is_checked_first_and_never_replaces_the_campaign(toy):
    for output in "missing/r.json", "vectors.json", "campaign.json", "source":
        assert output in toy("run", "-o", output, status=2).stderr
    assert not (toy.folder / "cache").exists() and json.loads(toy.path.read_text()) == toy.file


def test_a_run_without_output_prints_tables_and_says_that_nothing_was_saved(toy):
    done = toy("run", "--no-probes")
    assert "user-domain transition-loop cost" in done.stdout and "SMOKE" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 100
    assert "nothing was saved" in done.stderr and "\r" not in done.stderr


def test_a_terminal_shows_the_time_left(toy):
    toy.at("lines", "timed", "sleep 0.05")
    terminal, ours = pty.openpty()
    with os.fdopen(terminal, "rb", 0) as screen, os.fdopen(ours, "wb") as stderr:
        subprocess.run(toy.kcost.command("run", toy.write(), "--no-probes"), stderr=stderr,
                       stdout=subprocess.DEVNULL, check=True, env={**os.environ, **toy.env,
                                                                   "TERM": "xterm"})
        assert b"left" in screen.read(4096)


def test_a_control_of_another_boot_is_refused_before_anything_is_built(toy, kcost):
    control = kcost.folder / "control.json"
    kcost("control", "-o", control, "--run-ms", 5, "-r", 3)
    assert "control" in toy.run("--interrupt-control", control).raw
    shutil.rmtree(toy.folder / "cache")
    boot = json.loads(control.read_text())["raw"]["host"]["boot_id"]
    control.write_text(control.read_text().replace(boot, "another"))
    assert "boot" in toy.run("--interrupt-control", control, status=2).stderr
    assert not (toy.folder / "cache").exists()


def hang_at(toy, stage):
    hang = ["sh", "-c", f"test -e waiting || {{ {HANG}; }}"]
    if stage == "toolchain":
        toy.rows["lines"]["toolchain"]["command"] = hang
    elif stage == "census":
        toy.file["subject"]["census"]["command"] = hang
    elif stage == "build":
        toy.rows["image"]["build"] += [["mv", "{out}/image-{n}", "{out}/half"], hang,
                                       ["mv", "{out}/half", "{out}/image-{n}"]]
    elif stage == "gate":
        toy.at("image", "step", HANG)
    else:
        toy.at("lines", "timed", f"echo >>runs; test $(wc -l <runs) -lt 4 || {{ {HANG}; }}")


@pytest.mark.parametrize("stage", ["toolchain", "census", "build", "gate", "timing"])
@pytest.mark.parametrize("number, send", [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill),
                                          (signal.SIGKILL, os.kill)], ids=["INT", "TERM", "KILL"])
def test_a_signal_leaves_no_process_and_loses_nothing(toy, kcost, stage, number, send):
    hang_at(toy, stage)
    toy.write()
    toy.receipt.write_text("earlier")
    process = toy.start("run", "-o", toy.receipt, "--no-probes")
    wait_until((toy.folder / "waiting").exists)
    send(process.pid, number)
    errors = process.communicate(timeout=60)[1]
    wait_until(lambda: not processes_in(toy.folder))
    assert process.returncode == -number and toy.receipt.read_text() == "earlier"
    assert number == signal.SIGKILL or f"interrupted by {number.name}" in errors
    assert "row " not in errors
    partial = toy.folder / "receipt.json.partial"
    assert set(toy.folder.glob("*receipt*")) == {toy.receipt, *[partial] * (stage == "timing")}
    if stage == "timing":
        saved = json.loads(partial.read_text())
        assert len(runs_of(saved["raw"], "lines")) == 3 and saved["raw"]["interrupted"]
        assert saved["derived"]["standing"] == "SMOKE"
        assert "internally sound" in kcost("verify", partial, status=None).stdout
    if stage == "build":
        assert "building image" in toy.gate().stderr


@pytest.mark.sanitized
def test_a_hundred_campaigns_in_one_process_leak_nothing(toy, build):
    toy.file["n"] = [1]
    toy.add("broken")
    toy.rows["broken"]["run"][2] = "skip_fold"
    # The sanitizer finds a leak by itself, so it needs few rounds.
    rounds = 4 if build.name == "sanitize" else 100
    # Blocks that an allocator keeps for reuse would count as in use.
    exact = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "G_SLICE": "always-malloc"}
    done = subprocess.run([build / "tests/tools/repeat_campaign", toy.write(), str(rounds)],
                          env={**os.environ, **toy.env, **exact}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    after = [json.loads(line) for line in done.stdout.splitlines()]
    settled, last = after[rounds // 4], after[-1]
    assert len(after) == rounds and last["runs"] >= 6
    assert last["descriptors"] == settled["descriptors"]
    # Less than the smallest block in each round.
    assert last["heap_bytes"] - settled["heap_bytes"] < 16 * (rounds - rounds // 4)
