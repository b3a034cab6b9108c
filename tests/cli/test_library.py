# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""libkcost as its manual shows it."""
import json
import re
import subprocess

import pytest

from harness import BUILD, ROOT

HEADER = (ROOT / "userspace" / "include" / "kcost.h").read_text()
FUNCTIONS = set(re.findall(r"^KCOST_API [^(]*?(kcost_\w+)\(", HEADER, re.M))


def test_exports_header_and_man_page_agree():
    listed = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "libkcost.so"],
                                     text=True)
    assert set(re.findall(r" T (\w+)", listed)) == FUNCTIONS
    page = (ROOT / "docs" / "man" / "libkcost.3").read_text()
    for name in FUNCTIONS | set(re.findall(r"^\t(KCOST_\w+) =", HEADER, re.M)):
        assert name in page


@pytest.mark.parametrize("compiler, source", [("gcc", "example.c"), ("g++", "example.cc")])
def test_the_manuals_example_saves_a_receipt_that_verifies(kcost, compiler, source):
    if BUILD.name == "sanitize":
        pytest.skip("a plain client cannot load the sanitized library")
    manual = (ROOT / "docs" / "library.md").read_text()
    (kcost.folder / source).write_text(re.search(r"```c\n(.*?)```", manual, re.S)[1])
    subprocess.run([compiler, "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/userspace/include", source,
                    f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lkcost"], cwd=kcost.folder, check=True)
    printed = subprocess.check_output(["./a.out"], cwd=kcost.folder, text=True)
    (run,) = json.loads((kcost.folder / "regions.json").read_text())["raw"]["runs"]
    assert int(printed.split()[0]) == run["readings"]["wall_ns"] >= 1_000_000
    kcost("verify", "regions.json")
    assert "nap" in kcost("report", "regions.json").stdout
