# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""One pytest run covers the cmocka programs, the command line and the guests."""
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, NOBODY, ROOT, Kcost

os.environ["KCOST_CACHE"] = str(BUILD / "tests" / "cache")
# A shell's background job ignores SIGINT, and kcost would rightly do the same.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--sanitized", type=Path, help="a second build, with sanitizers")


def builds(config):
    sanitized = config.getoption("--sanitized")
    return {"plain": BUILD, **({"sanitized": sanitized} if sanitized else {})}


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("sanitized"):
        known = builds(metafunc.config)
        metafunc.parametrize("build", known.values(), ids=known.keys())


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def kcost(build, tmp_path):
    return Kcost(build, tmp_path)


@pytest.fixture
def open_kcost():
    """A copy of kcost in a folder that belongs to the user NOBODY; run it with user=NOBODY."""
    if os.geteuid() != 0:
        pytest.skip("only root can become another user")
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(BUILD / "kcost", name)
        os.chown(name, NOBODY, NOBODY)
        yield Kcost(Path(name), Path(name))


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    """Skips the test where the probes cannot load."""
    receipt = Kcost(BUILD, tmp_path_factory.mktemp("probes")).receipt("stat", "--", "true")
    why = receipt["raw"]["columns"]["syscalls"].get("why")
    if why:
        assert os.geteuid() != 0 or not Path("/sys/kernel/btf/vmlinux").exists(), why
        pytest.skip(why)


class CmockaCase(pytest.Item):
    """One case of a cmocka program. The program runs once, when its first case is due."""

    def __init__(self, *, program, case, **options):
        super().__init__(**options)
        self.program, self.case = program, case

    def runtest(self):
        done = self.parent.run(self.program)
        found = re.search(rf"^\[ RUN +\] {self.case}\n(.*?)^\[ +(OK|FAILED|SKIPPED) +\] ",
                          done.stdout, re.M | re.S)
        if not found or found[2] == "FAILED":
            pytest.fail(found[1] if found else done.stdout[-4000:], pytrace=False)
        if found[2] == "SKIPPED":
            pytest.skip(found[1].strip())
        # A leak is reported at exit, after every case has passed.
        if done.returncode and "[  FAILED  ]" not in done.stdout:
            pytest.fail(done.stdout[-4000:], pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


class CmockaFile(pytest.File):
    def collect(self):
        self.results = {}
        for name, folder in builds(self.config).items():
            for case in re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", self.path.read_text()):
                yield CmockaCase.from_parent(self, name=f"{case}[{name}]", case=case,
                                             program=folder / "tests" / "unit" / self.path.stem)

    def run(self, program):
        if program not in self.results:
            self.results[program] = subprocess.run(
                [program], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                errors="replace", timeout=300, env={**os.environ, "KCOST_BUILD": str(BUILD)})
        return self.results[program]


def pytest_collect_file(parent, file_path):
    if file_path.parent.name == "unit" and file_path.match("test_*.c"):
        return CmockaFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all the tests of a guest, or of a file. The guests are slow, so go first."""
    def guest_of(item):
        return item.callspec.params.get("guest") if hasattr(item, "callspec") else None

    for item in items:
        item.add_marker(pytest.mark.xdist_group(guest_of(item) or item.path.stem))
    items.sort(key=lambda item: not guest_of(item))


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(outcome, []))
                                       for outcome in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
