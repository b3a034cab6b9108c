# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Sets up tests/second-campaign, whose subject is known by its git commit."""
import json
import os
import platform
import shutil
import subprocess

import pytest

from harness import ROOT

SOURCE = ROOT / "tests" / "second-campaign"


def git(folder, *arguments):
    identity = ["-c", "user.name=kcost tests", "-c", "user.email=tests@example.invalid"]
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True,
                                   env=environment).strip()


def review(campaign):
    """Commits the subject as it stands, and names that commit as the reviewed one."""
    subject = campaign.parent / "subject"
    git(subject, "add", ".")
    git(subject, "commit", "-qm", "Submit for review")
    description = json.loads(campaign.read_text())
    description["subject"]["reviewed"]["commit"] = git(subject, "rev-parse", "HEAD")
    campaign.write_text(json.dumps(description))


def check_out(folder):
    """Copies the campaign into the folder, with a clean, reviewed subject. Returns its file."""
    if platform.machine() != "x86_64":
        pytest.skip("the turnstile image is for x86-64")
    copy = shutil.copytree(SOURCE, folder / SOURCE.name)
    git(copy / "subject", "init", "-q")
    review(copy / "campaign.json")
    return copy / "campaign.json"
