# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""A QEMU guest that stays booted and runs shell commands. It has no network."""

import re
import select
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Optional

from debian_cache import output_of
from flavours import SOURCE, Flavour, Parts

BOOT_SECONDS = 300
BOOT_TRIES = 5
LOST_CLOCK = re.compile("APIC timer disabled|Unstable clock")
KERNEL_OPTIONS = "loglevel=5 panic=-1 cryptomgr.notests mitigations=off"
COMPLAINT = re.compile(r"WARNING:|BUG[: ]|Oops|Call [Tt]race|Kernel panic|detected stall")
# With a thread for each CPU, QEMU 7.2 can run a stale breakpoint while the kernel patches its code,
# as it does to enable a tracepoint, and the guest panics.
ACCELERATOR = "tcg,thread=single"
OUT_OF_TREE_AND_UNSIGNED = 1 << 12 | 1 << 13


class GuestFailure(AssertionError):
    """The guest's kernel complained, died or did not answer."""


@dataclass(frozen=True)
class Result:
    returncode: int
    stdout: str
    stderr: str


class Guest:
    """Commands run as root under `sh -e`, in `folder`, which host and guest both can write.

    The source and build trees are read-only at their host paths, and `kcost` is on PATH.
    """

    def __init__(self, flavour: Flavour, parts: Parts, jobs: Path) -> None:
        self.flavour = flavour
        self.parts = parts
        self.build = parts.build
        self.module = parts.module
        self.jobs = jobs
        self.folder = jobs
        self.console = jobs / "console.log"
        self.qemu: Optional[subprocess.Popen[bytes]] = None

    def run(self, script: str, check: bool = True, timeout: float = 300) -> Result:
        if not self.qemu:
            self.boot()
        assert self.qemu and self.qemu.stdin
        job = Path(tempfile.mkdtemp(dir=self.jobs)) / "job"
        job.with_suffix(".sh").write_text(f"cd {shlex.quote(str(self.folder))}\n{script}\n")
        self.qemu.stdin.write(f"{job}\n".encode())
        status, taint = map(int, self.answer(timeout).split())
        if taint & ~OUT_OF_TREE_AND_UNSIGNED or COMPLAINT.search(self.log()):
            self.fail(f"the kernel complained (taint {taint}) during: {script}")
        result = Result(status, job.with_suffix(".stdout").read_text(errors="replace"),
                        job.with_suffix(".stderr").read_text(errors="replace"))
        assert not (check and status), f"status {status}: {script}\n{result.stdout}{result.stderr}"
        return result

    def enter_new_folder(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=self.jobs))

    def program(self, name: str) -> str:
        return str(self.build / "tests/guests/programs" / name)

    def load_module(self) -> None:
        self.run(f"[ -e /dev/kcost ] || insmod {self.module}")

    def unload_module(self) -> None:
        self.run("[ ! -e /dev/kcost ] || rmmod kcost")

    def boot(self) -> None:
        for _ in range(BOOT_TRIES):
            self.stop()
            self.console.write_text("")
            self.qemu = subprocess.Popen(self.command_line(), bufsize=0, stdin=subprocess.PIPE,
                                         stdout=subprocess.PIPE)
            self.answer(BOOT_SECONDS)
            if not LOST_CLOCK.search(self.log()):
                return
        self.fail("the host is too busy for the guest to calibrate its timers")

    def stop(self) -> None:
        """The next command boots a fresh guest."""
        if self.qemu:
            self.qemu.kill()
            self.qemu.communicate()
            self.qemu = None

    def log(self) -> str:
        return self.console.read_text(errors="replace")

    def fail(self, reason: str) -> NoReturn:
        self.stop()
        raise GuestFailure(f"guest {self.flavour.name}: {reason}\n{self.log()[-12000:]}")

    def answer(self, timeout: float) -> bytes:
        assert self.qemu and self.qemu.stdout
        if not select.select([self.qemu.stdout], [], [], timeout)[0]:
            self.fail(f"no result line within {timeout} s")
        return self.qemu.stdout.readline() or self.fail("it ended with no result line")

    def command_line(self) -> list[str]:
        # With this signal QEMU cannot outlive a test run that is killed.
        command = ["setpriv", "--pdeathsig", "KILL", *self.flavour.qemu.split(),
                   "-accel", ACCELERATOR, "-m", "1024", "-nodefaults", "-nic", "none",
                   "-display", "none", "-no-reboot", "-serial", f"file:{self.console}",
                   "-kernel", str(self.parts.kernel.image), "-initrd", str(self.pack_initramfs()),
                   "-append", f"{KERNEL_OPTIONS} {self.flavour.kernel_options}",
                   "-chardev", "stdio,id=jobs,signal=off", "-device", "virtio-serial-pci",
                   "-device", "virtserialport,chardev=jobs"]
        for tag, path in (("root", self.parts.root), ("source", SOURCE), ("build", self.build),
                          ("jobs", self.jobs)):
            command += ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,"
                        f"multidevs=remap,readonly={'off' if tag == 'jobs' else 'on'}"]
        return command

    def pack_initramfs(self) -> Path:
        image = self.jobs / "initramfs"
        with tempfile.TemporaryDirectory() as name:
            tree = Path(name)
            (tree / "bin").mkdir()
            (tree / "drivers").mkdir()
            shutil.copy(self.parts.busybox, tree / "bin")
            shutil.copy(Path(__file__).with_name("init.sh"), tree / "init")
            for order, driver in enumerate(self.parts.kernel.drivers):
                shutil.copy(driver, tree / f"drivers/{order:02}-{driver.name}")
            paths = {"SOURCE": SOURCE, "BUILD": self.build, "JOBS": self.jobs}
            (tree / "settings").write_text(
                "".join(f"{key}={shlex.quote(str(path))}\n" for key, path in paths.items()))
            output_of("sh", "-c", 'find . | cpio -o -H newc --quiet >"$0"', image, cwd=tree)
        return image
