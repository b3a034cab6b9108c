# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The cache of builds."""
import os
import shutil
from pathlib import Path

from harness import NOBODY, ROOT, wait_until
from toy_campaign import Toy, toy_fixture  # noqa: F401


def build_with(toy, script):
    """Makes the lines row a built one, and returns a function that counts its builds."""
    toy.rows["lines"].update(
        build=[["sh", "-c", f'echo >>built; {script}; cp toy_row "$0"', "{out}"]],
        run=["{out}/toy_row", "lines", "{mutant}"])
    toy.file["rows"] = [toy.rows["lines"]]
    return lambda: (toy.folder / "built").read_text().count("\n")


def test_a_build_is_reused_until_what_it_depends_on_changes(toy):
    builds, row = build_with(toy, ":"), toy.rows["lines"]
    assert "building lines" in toy.gate().stderr
    os.utime(toy.folder / "source", (0, 0))
    assert toy.gate().stderr == "" and builds() == 1
    changes = [lambda: (toy.folder / "source").write_text("second\n"),
               lambda: row["build"].append(["true"]),
               lambda: row.update(environment={"CFLAGS": "-O3"}),
               lambda: row["toolchain"].update(command=["echo", "toy 1.1"]),
               lambda: [path.write_text("") for path in toy.folder.glob("cache/*/*/out/toy_row")]]
    for count, change in enumerate(changes, 2):
        change()
        toy.gate()
        assert builds() == count


def test_placeholders_are_replaced_once_and_other_braces_stay(toy):
    toy.env["KCOST_CACHE"] = str(toy.folder / "a {n} cache")
    build_with(toy, 'echo {n} {mutant} {other} "$SHARED" >>seen')
    toy.rows["lines"].update(mutants=["skip-fold"], environment={"SHARED": "{cache}/x"})
    toy.gate()
    assert (toy.folder / "seen").read_text().splitlines() == [
        f"{build} {{other}} {toy.folder}/a {{n}} cache/shared/x"
        for build in ("1 none", "2 none", "2 skip_fold")]


def test_a_failed_build_is_quoted_and_never_kept(toy):
    builds = build_with(toy, 'test ! -e "$0/stale" || exit; touch "$0/stale"; '
                             "test -e mended || { echo syntax error >&2; exit 1; }")
    errors = toy.gate(status=1).stderr
    assert "row lines: the build failed: sh exited with status 1; it said: syntax error" in errors
    (toy.folder / "mended").touch()
    toy.gate()
    assert builds() == 2


def test_a_source_that_is_missing_or_edited_during_the_build_is_named(toy):
    build_with(toy, "echo >>source")
    assert "its sources changed meanwhile" in toy.gate(status=1).stderr
    toy.rows["lines"]["sources"].append("gone.c")
    assert "gone.c: No such file" in toy.gate(status=2).stderr


def test_two_kcosts_share_one_build_and_a_waiting_one_can_be_stopped(toy):
    builds = build_with(toy, "until test -e go; do sleep 0.01; done")
    toy.write()
    first = toy.start("gate")
    wait_until((toy.folder / "built").exists)
    second, third = toy.start("gate"), toy.start("gate")
    (folder,) = [out.parent for out in toy.folder.glob("cache/builds/*/out")]
    wait_until(lambda: holders(folder) == 3)
    third.terminate()
    assert "interrupted by SIGTERM" in third.communicate(timeout=60)[1]
    (toy.folder / "go").touch()
    assert first.communicate(timeout=60)[0] == second.communicate(timeout=60)[0]
    assert (first.returncode, second.returncode, builds()) == (0, 0, 1)


def holders(folder):
    count = 0
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        try:
            count += os.readlink(link) == str(folder)
        except OSError:
            pass
    return count


def test_a_cache_that_cannot_be_written_names_the_remedy(toy):
    toy.env["KCOST_CACHE"] = str(toy.folder / "source" / "cache")
    assert "KCOST_CACHE can name another folder" in toy.gate(status=2).stderr


def test_under_sudo_everything_runs_as_the_invoker_and_stays_theirs(open_kcost):
    toy = Toy(open_kcost)
    toy.file["profile"] = shutil.copy(ROOT / "vectors" / "battery-host.json", toy.folder)
    toy.env.update(SUDO_UID=str(NOBODY), SUDO_GID=str(NOBODY))
    toy.rows["lines"]["toolchain"]["command"] = ["sh", "-c", "touch by-toolchain; echo toy 1.0"]
    toy.rows["image"]["build"].append(["touch", "by-build"])
    toy.file["subject"]["census"]["command"] = ["sh", "-c", "touch by-census; cp census.json {out}"]
    toy.at("lines", "step", "touch by-gate")
    toy.at("image", "timed", "touch by-run")
    toy.run(probes=True)
    made = [*toy.folder.glob("by-*"), toy.receipt, toy.folder / "cache"]
    assert len(made) == 7
    for path in made + list(toy.folder.glob("cache/**/*")):
        assert (path.stat().st_uid, path.stat().st_gid) == (NOBODY, NOBODY), path
    del toy.env["SUDO_UID"]
    done = toy.run(user=NOBODY, group=NOBODY, probes=True)
    assert "building" not in done.stderr and len(done.raw["runs"]) >= 12
