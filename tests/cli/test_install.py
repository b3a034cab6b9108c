# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""What `make install` leaves must work alone, away from the checkout."""
import os
import re
import subprocess

import pytest

from harness import BUILD, ROOT, Kcost

COMMANDS = ["stat", "marginal", "compare", "host", "gate", "run", "control", "sign", "verify",
            "report"]


def make(target, destination):
    subprocess.run(["make", "-s", target, f"BUILD={os.path.relpath(BUILD, ROOT)}",
                    "PREFIX=/opt/kcost", f"DESTDIR={destination}"], cwd=ROOT, check=True)


def shell(script, **options):
    return subprocess.run(["bash", "-ec", script], check=True, text=True, stdout=subprocess.PIPE,
                          **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    destination = tmp_path_factory.mktemp("staged")
    make("install", destination)
    return destination / "opt" / "kcost"


def test_uninstall_removes_all_that_install_made(tmp_path):
    destination = tmp_path / "with space"
    make("install", destination)
    installed = [path for path in destination.rglob("*") if not path.is_dir()]
    assert len(installed) > 40 and not any(path.stat().st_mode & 0o6022 for path in installed)
    make("uninstall", destination)
    assert [path for path in destination.rglob("*") if not path.is_dir()] == []


def test_the_installed_tool_runs_its_own_copy_of_the_campaign(prefix, tmp_path):
    installed = Kcost(prefix / "bin", tmp_path)
    subprocess.run(["strace", "-f", "-e", "trace=%file", "-o", "trace",
                    *installed.command("gate", "--rows", "ref-c")], cwd=tmp_path, check=True,
                   env={**os.environ, "KCOST_CACHE": str(tmp_path / "cache")})
    trace = (tmp_path / "trace").read_text()
    assert f"{prefix}/share/kcost/vectors/reference.json" in trace and f"{ROOT}/" not in trace


@pytest.mark.parametrize("compiler, linking", [("gcc -std=gnu99 -xc", ""), ("g++ -xc++", ""),
                                               ("gcc -static -xc", "--static")])
def test_the_manuals_client_builds_against_the_installed_library(prefix, tmp_path, compiler,
                                                                 linking):
    client = re.search(r"```c\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.S)[1]
    (tmp_path / "client").write_text(client)
    printed = shell(f"{compiler} -Wall -Werror client $(pkg-config {linking} --cflags --libs kcost)"
                    " && ./a.out", cwd=tmp_path,
                    env={**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
                         "PKG_CONFIG_SYSROOT_DIR": str(prefix.parent.parent),
                         "LD_LIBRARY_PATH": f"{prefix}/lib"})
    assert re.search(r"[1-9]", printed)


def test_the_library_exports_only_what_its_page_documents(prefix):
    page = shell(f"man -M {prefix}/share/man 3 libkcost")
    for library, flag in (("libkcost.so.0", "-D"), ("libkcost.a", "-g")):
        names = re.findall(r" [TDBR] (\w+)", shell(f"nm {flag} {prefix}/lib/{library}"))
        assert names and [name for name in names if name not in page] == []
    assert "[libkcost.so.0]" in shell(f"readelf -d {prefix}/lib/libkcost.so")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_examples_and_a_page(kcost, prefix, command):
    said = kcost(command, "--help").stdout
    assert f"kcost {command}" in re.split("Examples?:", said)[1]
    page = shell(f"MANWIDTH=999 man --warnings -M {prefix}/share/man kcost-{command} 2>&1")
    assert "warning:" not in page
    assert all(option in page for option in re.findall(r"--[a-z-]+", said))


@pytest.mark.parametrize("line, offered", [
    ("''", COMMANDS), ("stat --war", ["--warmup"]), ("report --format h", ["html"]),
])
def test_completion(prefix, line, offered):
    assert shell(f""". {prefix}/share/bash-completion/completions/kcost
        COMP_WORDS=({prefix}/bin/kcost {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _kcost "$COMP_WORDS" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}" """).split() == offered
