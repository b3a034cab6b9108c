# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""What the tests of the command line share."""
import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KCOST_BUILD", ROOT / "build"))
NOBODY = 65534


class Kcost:
    """Runs one build of kcost in a scratch folder."""

    def __init__(self, build, folder):
        self.path = build / "kcost"
        self.folder = folder

    def command(self, *arguments):
        return [str(self.path), *map(str, arguments)]

    def __call__(self, *arguments, status=0, env=None, timeout=300, **options):
        """Runs kcost and checks its exit status, unless that is None."""
        options.setdefault("cwd", self.folder)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True,
                              errors="replace", timeout=timeout,
                              env={**os.environ, **(env or {})}, **options)
        assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def receipt(self, command, *arguments, **options):
        """Runs a measuring command and returns the receipt that it wrote."""
        path = self.folder / "receipt.json"
        self(command, "-o", path, *arguments, **options)
        return json.loads(path.read_text())


def subject(name):
    return BUILD / "tests" / "subjects" / name


def cell(receipt, counter, row=None, n=None):
    (found,) = [c for c in receipt["derived"]["cells"]
                if c["counter"] == counter and row in (None, c["row"]) and n in (None, c["n"])]
    return found


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def processes_in(folder):
    """Live processes whose working directory is in the folder: what a test left behind."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if Path(os.readlink(link)).is_relative_to(folder):
                found.append(int(link.parent.name))
        except OSError:
            pass
    return found
