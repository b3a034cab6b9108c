# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The probes' syscalls, name by name, against strace."""
import collections
import re
import shutil
import subprocess

import pytest

from harness import subject


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_each_syscall_is_counted_as_often_as_strace_sees_it(kcost, probes, tmp_path):
    command = [str(subject("kernel_work")), "children", "3", "40"]
    trace = tmp_path / "trace"
    subprocess.run(["strace", "-f", "-o", trace, *command], check=True)
    traced = collections.Counter(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.M))
    del traced["execve"]

    run = kcost.receipt("stat", "--breakdown", "--", *command)["raw"]["runs"][0]
    counted = {name: row["count"] for name, row in run["breakdown"]["syscalls"].items()}
    assert counted == traced
    assert counted["getppid"] == 120
    assert run["readings"]["syscalls"] == traced.total()
