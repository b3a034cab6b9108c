# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""Debian packages, unpacked into a cache that all checkouts share. Nothing is installed."""

import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Sequence, Union

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kcost"


class Unavailable(Exception):
    """This host cannot provide a guest, for the reason given."""


def output_of(*command: Union[str, Path], cwd: Union[Path, None] = None) -> str:
    # The jobserver and variables of a calling make mean nothing to the makes started here.
    environment = {**os.environ, "MAKEFLAGS": "", "LC_ALL": "C",
                   "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`. An interrupted `fill` is started afresh."""
    folder = CACHE / name
    with locked(name):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / ".complete").touch()
    return folder


class Archive:
    """The host's apt sources, seen as one architecture through private package lists."""

    def __init__(self, architecture: str) -> None:
        self.state = CACHE / f"apt-{architecture}"
        self.options = [f"-o{setting}" for setting in (
            f"APT::Architecture={architecture}", f"APT::Architectures={architecture}",
            f"Dir::State::Lists={self.state}/lists", f"Dir::Cache={self.state}",
            "Dir::Cache::pkgcache=packages.bin", "Dir::State::status=/dev/null",
            "Acquire::Languages=none", "Acquire::GzipIndexes=false", "Acquire::Retries=3",
            "Debug::NoLocking=true")]
        (self.state / "lists/partial").mkdir(parents=True, exist_ok=True)
        self.apt("get", "update")

    def apt(self, tool: str, *arguments: str, cwd: Union[Path, None] = None) -> str:
        with locked(self.state.name):
            return output_of(f"apt-{tool}", *self.options, *arguments, cwd=cwd)

    def dependency(self, package: str, word: str) -> str:
        """The package with `word` in its name that `package` depends on."""
        if package not in self.apt("cache", "pkgnames", package).split():
            raise Unavailable(f"apt offers no {package}; the guests' kernels are Debian 12's")
        lines = map(str.split, self.apt("cache", "depends", package).splitlines())
        return next(line[1] for line in lines if line[0] == "Depends:" and word in line[1])

    def with_dependencies(self, packages: Sequence[str]) -> list[str]:
        plan = self.apt("get", "install", "--simulate", "--no-install-recommends", *packages)
        return [line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")]

    def unpack(self, packages: Sequence[str], root: Path, only: Sequence[str] = ()) -> None:
        """Unpacks the packages under `root`: all their files, or those matching `only`."""
        with tempfile.TemporaryDirectory(dir=root) as downloads:
            self.apt("get", "download", *packages, cwd=Path(downloads))
            for package in Path(downloads).iterdir():
                output_of("bash", "-o", "pipefail", "-c",
                          'dpkg-deb --fsys-tarfile "$0" | tar -x --no-same-owner --wildcards "$@"',
                          package, *only, cwd=root)


@functools.cache
def archive(architecture: str) -> Archive:
    return Archive(architecture)


def system_root(architecture: str, packages: Sequence[str]) -> Path:
    """A folder with the packages and all they need, to compile against and to run in."""
    def fill(root: Path) -> None:
        source = archive(architecture)
        source.unpack(source.with_dependencies(packages), root)
        for link in root.rglob("*"):
            # An absolute link would lead a cross-linker to the host's own libraries.
            if link.is_symlink() and link.readlink().is_absolute():
                target = root / link.readlink().relative_to("/")
                link.unlink()
                link.symlink_to(os.path.relpath(target, link.parent))
        # So would the linker script libc.so. The cross-compiler has a libc of its own.
        for library in [*root.glob("usr/lib/*/libc.so"), *root.glob("usr/lib/*/libc.a")]:
            library.unlink()

    contents = hashlib.sha256(" ".join(sorted(packages)).encode()).hexdigest()[:8]
    return cached(f"root-{architecture}-{contents}", fill)
