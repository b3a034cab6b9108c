# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The guests, and how each one's kernel, root, module and programs are got ready.

flavours.py prepare|lint BUILD
"""

import functools
import os
import platform
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from debian_cache import CACHE, Unavailable, output_of, system_root
from kernels import Kernel, built_kernel, debian_kernel

SOURCE = Path(__file__).resolve().parents[2]
ARM64_PACKAGES = ("busybox-static", "libbpf-dev", "libcmocka-dev", "libelf-dev", "libglib2.0-dev",
                  "libgsl-dev", "libjansson-dev", "libmd-dev", "libpfm4-dev")


@dataclass(frozen=True)
class Flavour:
    name: str
    debian_kernel: str  # empty for the kernel of `make check-kasan`
    qemu: str
    kernel_options: str

    @property
    def cross_compile(self) -> str:
        return "aarch64-linux-gnu-" if self.debian_kernel.endswith("arm64") else ""


@dataclass(frozen=True)
class Parts:
    kernel: Kernel
    busybox: Path
    root: Path
    build: Path
    module: Path


def host_tsc_khz() -> int:
    """On x86 the kernel's BogoMIPS are twice the frequency of the time-stamp counter."""
    found = re.search(r"^bogomips\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text(), re.M)
    return round(float(found[1]) * 500) if found else 0


X86 = "qemu-system-x86_64 -cpu max,la57=off -smp 2,sockets=2"
# A busy host stalls the emulator, so the guest is told of its clocks and does not test them.
# Routing PCI interrupts through ACPI would add 12 s to a boot under slub_debug.
X86_OPTIONS = "console=ttyS0 no_timer_check tsc=reliable nowatchdog acpi=noirq"
HOST_CLOCK = f"{X86_OPTIONS} tsc_early_khz={host_tsc_khz()}"
CHECKED = f"{HOST_CLOCK} slub_debug=FZPU"
# Under -icount a guest's clock counts instructions, whatever the load on the host.
FLAVOURS = {flavour.name: flavour for flavour in (
    Flavour("6.1", "amd64", X86, CHECKED),
    Flavour("6.12", "6.12-amd64", X86, CHECKED),
    Flavour("rt", "6.12-rt-amd64", X86, CHECKED),
    Flavour("icount", "6.12-amd64", f"{X86} -icount shift=2",
            f"{X86_OPTIONS} tsc_early_khz=1000000"),
    Flavour("isolated", "6.12-amd64", f"{X86} -icount shift=2",
            f"{X86_OPTIONS} tsc_early_khz=1000000 "
            "isolcpus=managed_irq,domain,1 nohz_full=1 irqaffinity=0 psi=1"),
    Flavour("arm64", "6.12-arm64",
            "qemu-system-aarch64 -M virt -cpu max,pauth=off,sve=off -smp 1 -icount shift=0",
            "console=ttyAMA0"),
    Flavour("kasan", "", X86, HOST_CLOCK),
)}


def require_tools(flavour: Flavour) -> None:
    if platform.machine() != "x86_64":
        raise Unavailable("the guests need an x86-64 host")
    for tool in (flavour.qemu.split()[0], "apt-get", "cpio", "depmod",
                 f"{flavour.cross_compile}gcc"):
        if not shutil.which(tool, path=os.environ["PATH"] + ":/usr/sbin:/sbin"):
            raise Unavailable(f"the {flavour.name} guest needs {tool}, which is not installed")


def make(*arguments: str) -> None:
    output_of("make", "-s", f"-j{len(os.sched_getaffinity(0))}", *arguments, cwd=SOURCE)


def kernel_of(flavour: Flavour) -> Kernel:
    require_tools(flavour)
    if flavour.debian_kernel:
        return debian_kernel(flavour.debian_kernel)
    return built_kernel(CACHE / "kasan")


@functools.cache
def prepare(flavour: Flavour, build: Path) -> Parts:
    """The host's own programs, in `build`, must have been made already."""
    kernel = kernel_of(flavour)
    toolchain = f"CROSS_COMPILE={flavour.cross_compile}"
    if flavour.cross_compile:
        root = busybox_root = system_root("arm64", ARM64_PACKAGES)
        build = build / "arm64"
        make("guest-programs", f"BUILD={build}", f"SYSROOT={root}", toolchain)
    else:
        root, busybox_root = Path("/"), system_root("amd64", ["busybox-static"])
    folder = build / "guests" / kernel.headers.name
    make("module", f"KDIR={kernel.headers}", f"MODULE_DIR={folder}", toolchain)
    return Parts(kernel, busybox_root / "bin/busybox", root, build, folder / "kcost.ko")


def prepare_all(build: Path) -> None:
    by_kernel = {each.debian_kernel: each for each in FLAVOURS.values() if each.debian_kernel}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda flavour: prepare(flavour, build), by_kernel.values()))


def lint_module(build: Path) -> None:
    make("module", f"KDIR={kernel_of(FLAVOURS['6.1']).headers}", f"MODULE_DIR={build}/sparse",
         "KBUILD_FLAGS=W=1 C=2 CF=-Wsparse-error")


if __name__ == "__main__":
    try:
        {"prepare": prepare_all, "lint": lint_module}[sys.argv[1]](Path(sys.argv[2]).resolve())
    except Unavailable as reason:
        print(f"Skipped: {reason}")
