# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""kcost as a stranger meets it: from its last commit, on a fresh Debian 12.

`make check-debian` runs this, as root. It takes too long for `make check`.
"""
import os
import re
import shutil
import subprocess

import pytest

from debian_cache import archive, output_of
from harness import ROOT

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")

RUN_ELSEWHERE = """mkdir -p elsewhere && cd elsewhere
    kcost run -o r.json >tables && kcost verify r.json && kcost report r.json --format html >page
    grep -q '18 of 18 mutants were caught' tables"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    output_of("git", "clone", ROOT, folder / "kcost")
    output_of("dpkg-buildpackage", "--no-sign", cwd=folder / "kcost")
    shutil.rmtree(folder / "kcost")
    return folder


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    root = tmp_path_factory.mktemp("debian") / "root"
    output_of("debootstrap", "--variant=minbase", "--include=git,make,sudo", "bookworm", root)
    # An installed Debian has its security updates, and debootstrap leaves them out.
    with open(root / "etc/apt/sources.list", "w") as sources:
        targets = output_of("apt-get", "indextargets", "--format=deb $(REPO_URI) $(RELEASE) main",
                            "Origin: Debian", "Identifier: Packages")
        sources.write("".join(sorted(set(targets.splitlines(keepends=True)))))
    shutil.copy("/etc/hosts", root / "etc")
    output_of("chroot", root, "useradd", "-m", "stranger")
    (root / "etc/sudoers.d/stranger").write_text("stranger ALL=(ALL) NOPASSWD: ALL\n")
    output_of("git", "clone", "--bare", "--no-local", ROOT, root / "srv/kcost.git")
    output_of("chroot", root, "chown", "-R", "stranger", "/srv/kcost.git")
    return root


@pytest.fixture
def debian(pristine, tmp_path):
    """Runs a script in a fresh system, as an ordinary user who has sudo."""
    def run(script):
        enter = """mount --bind "$0" "$0" && cd "$0" && mount -t proc proc proc &&
            mount --rbind /sys sys && mount --rbind /dev dev && pivot_root . mnt &&
            exec env -i /sbin/runuser -l stranger -c "set -e; $1" """
        done = subprocess.run(["unshare", "-m", "sh", "-c", enter, run.root, script], text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        print(done.stdout)
        assert done.returncode == 0
        return done.stdout

    run.root = tmp_path / "root"
    output_of("cp", "-a", pristine, run.root)
    yield run
    shutil.rmtree(run.root)


def test_the_packages_are_lintian_clean(packages):
    (changes,) = packages.glob("*.changes")
    assert len(list(packages.glob("*.deb"))) >= 4
    assert output_of("lintian", "--allow-root", "--fail-on", "error,warning", changes) == ""


@pytest.mark.guests("6.12")
def test_the_module_package_builds_and_loads_in_a_guest(packages, guest):
    archive("amd64").apt("get", "download", "dkms", cwd=guest.folder)
    shutil.copy(next(packages.glob("kcost-dkms_*.deb")), guest.folder)
    done = guest.run(f"""mkdir -p /lib/modules/$(uname -r)
        ln -s {guest.parts.kernel.headers} /lib/modules/$(uname -r)/build
        dpkg -i --force-depends dkms_*.deb kcost-dkms_*.deb ||
            {{ cat /var/lib/dkms/kcost/*/build/make.log; exit 1; }}
        dkms status; modprobe kcost; stat -c %a /dev/kcost
        kcost stat -o r.json true; rmmod kcost; dpkg --purge kcost-dkms; ! modprobe kcost""",
                     timeout=900)
    assert re.search(r"^kcost/.*: installed\n600$", done.stdout, re.M), done.stdout
    assert '"module":{"version"' in (guest.folder / "r.json").read_text()


def test_the_packages_run_the_reference_campaign(packages, debian):
    shutil.copytree(packages, debian.root / "srv/packages")
    os.chmod(debian.root / "srv/packages", 0o755)
    debian(f"""sudo apt-get update -qq
        sudo apt-get install -y -qq /srv/packages/kcost_*.deb /srv/packages/libkcost*.deb >/dev/null
        {RUN_ELSEWHERE}""")


def test_make_receipt_then_install_and_run_with_the_checkout_gone(debian):
    said = debian(f"""git clone -q file:///srv/kcost.git && cd kcost && make receipt
        build/kcost verify receipt.json && sudo make -s install && cd && sudo rm -r kcost
        {RUN_ELSEWHERE}""")
    assert said.count("18 of 18 mutants were caught") == 1


def test_make_check(debian):
    said = debian("git clone -q file:///srv/kcost.git && cd kcost && make check")
    assert re.fullmatch(r"[1-9]\d+ passed, 0 failed, \d+ skipped", said.splitlines()[-1])
