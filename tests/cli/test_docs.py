# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Every command in the manual runs, unless the line before its block says what it needs."""
import os
import re
import subprocess

import pytest

from harness import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page, need=""):
    blocks = re.findall(r"^(?:<!-- needs: ([^\n]*) -->\n)?```sh\n(.*?)^```$", page.read_text(),
                        re.M | re.S)
    return "".join(script for needs, script in blocks if needs == need)


def run_script(script, folder):
    assert script
    path = f"{BUILD}:/usr/bin:{os.environ['PATH']}"
    done = subprocess.run(["sh", "-exc", script], cwd=folder, text=True, timeout=600,
                          errors="replace", stdin=subprocess.DEVNULL, capture_output=True,
                          env={**os.environ, "PATH": path})
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


@pytest.mark.parametrize("page", filter(commands, PAGES), ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(page, tmp_path):
    run_script(commands(page), tmp_path)


def test_the_commands_that_need_only_root_run(probes, tmp_path):
    run_script("".join(commands(page, "root") for page in PAGES), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_clause_names_code_and_a_test_that_exist():
    clauses = re.findall(r"\| `(\S+\.c)` \| `(\w+)` \|", (ROOT / "docs" / "clauses.md").read_text())
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.[cp]*")
                    if path.suffix != ".pyc")
    assert len(clauses) > 20
    assert [code for code, _ in clauses if not (ROOT / "userspace" / code).exists()] == []
    assert [test for _, test in clauses if f"{test}(" not in tests] == []
