# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""The kernels that guests boot, each with the headers to build the module for it."""

from dataclasses import dataclass
from pathlib import Path

from debian_cache import archive, cached, output_of

DRIVERS = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
IMAGE_FILES = ("./boot/vmlinuz-*", "*/modules.builtin*", "*/modules.order", "*/virtio*.ko*",
               "*/net/9p/*", "*/kernel/fs/*")


@dataclass(frozen=True)
class Kernel:
    image: Path
    headers: Path
    drivers: tuple[Path, ...] = ()  # modules that reach the host's files, in loading order


def unpack_kernel(flavour: str, root: Path) -> None:
    source = archive(flavour.split("-")[-1])
    headers = source.dependency(f"linux-headers-{flavour}", "headers")
    release = headers.removeprefix("linux-headers-")
    source.unpack([f"linux-image-{release}"], root, IMAGE_FILES)
    source.unpack([headers, source.dependency(headers, "common")], root)
    archive("amd64").unpack([source.dependency(headers, "kbuild")], root)
    makefile = root / "usr/src" / headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(" /usr/src", f" {root}/usr/src"))
    output_of("depmod", "-b", root, release)


def debian_kernel(flavour: str) -> Kernel:
    """The kernel behind Debian's linux-image-FLAVOUR."""
    root = cached(f"linux-{flavour}", lambda folder: unpack_kernel(flavour, folder))
    image = next(root.glob("boot/vmlinuz-*"))
    release = image.name.removeprefix("vmlinuz-")
    steps = output_of("modprobe", "-C", "/dev/null", "-d", root, "-S", release, "--show-depends",
                      "-a", *DRIVERS).splitlines()
    drivers = dict.fromkeys(Path(step.split()[1]) for step in steps if step.startswith("insmod"))
    return Kernel(image, root / f"usr/src/linux-headers-{release}", tuple(drivers))


def built_kernel(output: Path) -> Kernel:
    """A kernel from build-kasan-kernel.sh, which has its drivers built in."""
    return Kernel(output / "arch/x86/boot/bzImage", output)
