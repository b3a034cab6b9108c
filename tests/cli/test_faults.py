# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Whatever goes wrong: a clear message, nothing lost, nothing left behind."""
import json
import os
import resource
import shutil
import signal
import subprocess

import pytest

from harness import NOBODY, processes_in, wait_until

# Each run leaves a mark, and the seventh never ends, nor does its child in another session.
STALLS = ["sh", "-c", "echo >> runs; [ $(wc -c < runs) -lt 7 ] && exit; "
          "setsid sleep 1000 & touch stalled; exec sleep 1000", "{iters}"]


def files(kcost):
    return sorted(path.name for path in kcost.folder.iterdir())


def start(kcost, *arguments, **options):
    return subprocess.Popen(kcost.command(*arguments), cwd=kcost.folder, text=True,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, start_new_session=True, **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", [["stat", "-r", 10], ["marginal", "--iters", 1, "-r", 5]],
                         ids=["stat", "marginal"])
def test_a_signal_keeps_the_finished_runs_and_leaves_no_process(kcost, command, number):
    (kcost.folder / "r.json").write_text("earlier")
    running = start(kcost, *command, "-o", "r.json", "--", *STALLS)
    wait_until((kcost.folder / "stalled").exists)
    running.send_signal(number)
    said = running.communicate(timeout=60)[1]
    wait_until(lambda: not processes_in(kcost.folder))
    assert running.returncode == -number and f"interrupted by {number.name}" in said
    assert files(kcost) == ["r.json", "r.json.partial", "runs", "stalled"]
    assert (kcost.folder / "r.json").read_text() == "earlier"
    partial = json.loads((kcost.folder / "r.json.partial").read_text())
    assert len(partial["raw"]["runs"]) == 6 and partial["derived"]["standing"] == "SMOKE"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_only_ctrl_c_ends_a_lone_run_as_complete(kcost, number):
    (kcost.folder / "r.json").write_text("earlier")
    running = start(kcost, "stat", "-o", "r.json", "--", "sh", "-c", "touch up; exec sleep 1000")
    wait_until((kcost.folder / "up").exists)
    running.send_signal(number)
    said = running.communicate(timeout=60)[1]
    complete = number == signal.SIGINT
    saved = kcost.folder / ("r.json" if complete else "r.json.partial")
    raw = json.loads(saved.read_text())["raw"]
    assert running.returncode == -number and "wall_ns" in said and len(raw["runs"]) == 1
    assert ("interrupted" not in raw) == complete
    assert complete or (kcost.folder / "r.json").read_text() == "earlier"


@pytest.mark.parametrize("delay_ms", [0, 1, 2, 4, 8, 16, 32, 64])
def test_a_kill_at_any_stage_leaves_nothing(kcost, delay_ms):
    running = start(kcost, "stat", "-r", 10000, "-o", "r.json", "--", "true")
    with pytest.raises(subprocess.TimeoutExpired):
        running.wait(delay_ms / 1000)
    os.killpg(running.pid, signal.SIGKILL)
    running.communicate(timeout=60)
    wait_until(lambda: not processes_in(kcost.folder))
    assert files(kcost) == []


@pytest.mark.sanitized
@pytest.mark.parametrize("path", ["missing/r.json", ".", "/proc/r.json", ""])
def test_an_unwritable_path_is_found_before_measuring(kcost, path):
    assert "cannot write" in kcost("stat", "-o", path, "--", "touch", "ran", status=125).stderr
    assert files(kcost) == []


def test_a_disk_that_fills_loses_neither_receipt(kcost):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("a private mount needs root")
    script = """mkdir disk && mount -t tmpfs -o size=64k none disk && echo earlier > disk/r.json
        "$0" stat -o disk/r.json -- sh -c 'cat /dev/zero > disk/filler'
        echo $?; cat disk/r.json; ls -A disk"""
    done = subprocess.run(["unshare", "-m", "sh", "-c", script, kcost.path], cwd=kcost.folder,
                          capture_output=True, text=True,
                          env={**os.environ, "TMPDIR": str(kcost.folder)})
    assert done.stdout.split() == ["125", "earlier", "filler", "r.json"]
    (rescued,) = kcost.folder.glob("kcost-receipt-*.json")
    assert "free some space" in done.stderr and str(rescued) in done.stderr
    kcost("verify", rescued)


def test_a_closed_pipe_costs_the_table_but_not_the_receipt(kcost):
    running = start(kcost, "marginal", "--iters", 1, "-r", 5, "-o", "r.json", "true", "{iters}")
    running.stdout.close()
    assert "Broken pipe" in running.stderr.read() and running.wait() == 2
    kcost("verify", "r.json")


def test_a_receipt_goes_through_a_link_and_keeps_its_mode(kcost):
    real = kcost.folder / "real.json"
    real.touch(mode=0o600)
    (kcost.folder / "link.json").symlink_to(real)
    kcost("stat", "-o", "link.json", "true")
    assert json.loads(real.read_text())["format"] == 1 and real.stat().st_mode & 0o777 == 0o600


def test_a_log_behind_standard_output_is_not_replaced(kcost):
    log = kcost.folder / "log"
    log.write_text("earlier\n")
    with log.open("a") as out:
        subprocess.run(kcost.command("stat", "-o", "/dev/stdout", "true"), stdout=out, check=True)
    first, second = log.read_text().splitlines()
    assert first == "earlier" and json.loads(second)["format"] == 1


def test_under_sudo_the_receipt_belongs_to_the_invoking_user(open_kcost):
    open_kcost("stat", "-o", "r.json", "true",
               env={"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)})
    assert (open_kcost.folder / "r.json").stat().st_uid == NOBODY


@pytest.mark.sanitized
def test_a_daemon_is_ended_and_named_in_the_table(kcost):
    daemon = "setsid sh -c 'trap \"\" TERM; touch up; sleep 1000' >/dev/null 2>&1 & " \
        "until [ -e up ]; do sleep 0.01; done"
    done = kcost("stat", "-o", "r.json", "--", "sh", "-c", daemon)
    assert not processes_in(kcost.folder) and "outlived" in done.stderr
    assert "left-processes" in (kcost.folder / "r.json").read_text()


def test_work_that_ends_just_after_the_command_is_not_missed_in_silence(kcost):
    late = "(while kill -0 $$ 2>/dev/null; do :; done; sleep 0.05) &"
    (run,) = kcost.receipt("stat", "sh", "-c", late)["raw"]["runs"]
    # On a busy machine the sleep can outlast kcost's patience.
    assert {"late-processes", "left-processes"} & set(run["flags"])
    (run,) = kcost.receipt("stat", "sh", "-c", "true & wait")["raw"]["runs"]
    assert "late-processes" not in run.get("flags", [])


def test_a_storm_of_orphans_is_reaped(kcost):
    storm = "for i in $(seq 300); do (true &); done; sleep 0.3; wc -w < /proc/$PPID/task/*/children"
    assert int(kcost("stat", "--", "bash", "-c", storm).stdout) < 50


def test_a_command_that_stops_itself_is_waited_for(kcost):
    running = start(kcost, "stat", "--", "sh", "-c", "kill -STOP $$; echo resumed")
    notice = running.stderr.readline()
    os.kill(int(notice.split("kill -CONT ")[1].split("`")[0]), signal.SIGCONT)
    assert running.communicate(timeout=60)[0] == "resumed\n" and running.returncode == 0


def test_a_flood_of_output_costs_no_memory(kcost):
    flood = ["sh", "-c", "yes | head -c 99M | tee /dev/stderr; echo the end >&2; exit 1", "{iters}"]
    outer = kcost.receipt("stat", "--no-probes", *kcost.command("marginal", *flood), status=1)
    assert outer["raw"]["runs"][0]["readings"]["peak_rss"] < 32 << 20
    assert kcost("marginal", *flood, status=1).stderr.rstrip().endswith("the end")


def test_a_command_that_changes_cpu_is_followed(kcost, probes):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("it takes two CPUs")
    hop = f"for i in 1 2 3; do taskset -pc {cpus[0]} $$; taskset -pc {cpus[1]} $$; done"
    assert kcost.receipt("stat", "sh", "-c", hop)["raw"]["runs"][0]["readings"]["migrations"] >= 5


def test_a_setuid_command_is_flagged(open_kcost, probes):
    program = shutil.copy(shutil.which("id"), open_kcost.folder)
    os.chown(program, NOBODY, NOBODY)
    os.chmod(program, 0o4755)
    if subprocess.check_output([program, "-u"], text=True).strip() != str(NOBODY):
        pytest.skip("the temporary folder ignores setuid")
    assert "setuid" in open_kcost.receipt("stat", program)["raw"]["runs"][0]["flags"]


def test_two_at_once_count_only_their_own(kcost, probes):
    def dd(count):
        return start(kcost, "stat", "-r", 10, "-o", f"{count}.json", "dd", "if=/dev/zero",
                     "of=/dev/null", "bs=1", "status=none", f"count={count}")

    for running in [dd(10000), dd(20000)]:
        running.communicate(timeout=60)
    (fewer,), (more,) = ({run["readings"]["syscalls"] for run in json.loads(
        (kcost.folder / f"{count}.json").read_text())["raw"]["runs"]} for count in (10000, 20000))
    assert more - fewer == 20000


@pytest.mark.parametrize("limit", [5, 8, 12, 16, 24, 40])
def test_few_descriptors_cost_columns_or_give_the_remedy(kcost, limit):
    def sources():
        columns = json.loads((kcost.folder / "r.json").read_text())["raw"]["columns"]
        return {name: column["source"] for name, column in columns.items() if "why" not in column}

    kcost("stat", "-o", "r.json", "true")
    unlimited = sources()
    done = kcost("stat", "-o", "r.json", "true", status=None,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    assert done.returncode in (0, 125)
    if done.returncode or sources() != unlimited:
        assert "ulimit -n" in " ".join(done.stderr.split())


def test_checking_the_output_makes_no_file_that_a_kill_could_leave(kcost):
    try:
        os.close(os.open(kcost.folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("the scratch folder has no unnamed files")
    trace = subprocess.run(["strace", "-f", "-e", "trace=%file",
                            *kcost.command("stat", "--no-probes", "-o", "r.json", "./missing")],
                           cwd=kcost.folder, text=True, capture_output=True).stderr
    assert "O_TMPFILE" in trace and "linkat" not in trace and "O_CREAT" not in trace


def test_a_decimal_comma_changes_nothing(kcost):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", kcost.folder / "comma"], check=True)
    comma = {"LOCPATH": str(kcost.folder), "LC_ALL": "comma"}
    done = kcost("stat", "-r", 3, "-o", "r.json", "/usr/bin/printf", "%.1f", "1", env=comma)
    assert done.stdout == "1,0" * 3
    kcost("verify", "r.json", env=comma)
    for form in ("text", "csv", "html"):
        assert kcost("report", "r.json", "--format", form, env=comma).stdout == \
            kcost("report", "r.json", "--format", form).stdout


@pytest.mark.parametrize("command", [
    "sign r.json --key kept -o kept", "stat --interrupt-control kept -o kept true",
    "marginal --interrupt-control kept -o kept true {iters}",
    "run --interrupt-control kept -o kept",
])
def test_the_output_never_replaces_a_key_or_a_control(kcost, command):
    kcost("stat", "-o", "r.json", "true")
    (kcost.folder / "kept").write_text("precious")
    done = kcost(*command.split(), status=None)
    assert done.returncode in (2, 125) and "kept is an input" in done.stderr
    assert (kcost.folder / "kept").read_text() == "precious"
