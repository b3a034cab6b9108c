#!/bin/busybox sh
# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# shellcheck shell=dash
# A guest's first process. It builds a throwaway root over the host's files, then runs each job
# that the host names on the virtual serial port and answers with "STATUS TAINT".
set -e
/bin/busybox --install -s /bin
# shellcheck source=/dev/null
. /settings

share() {
	mkdir -p "$2"
	mount -t 9p -o "trans=virtio,msize=262144,$3" "$1" "$2"
}

for driver in /drivers/*; do
	[ ! -e "$driver" ] || insmod "$driver" 2>/dev/null
done

mkdir -p /changes /new
mount -t tmpfs changes /changes
mkdir /changes/upper /changes/work
share root /lower ro,cache=loose
mount -t overlay -o lowerdir=/lower,upperdir=/changes/upper,workdir=/changes/work root /new
mkdir -p /new/proc /new/sys /new/dev /new/tmp
mount -t proc proc /new/proc
mount -t sysfs sys /new/sys
mount -t debugfs debug /new/sys/kernel/debug
mount -t devtmpfs dev /new/dev
mount -t tmpfs tmp /new/tmp
ln -s /proc/self/fd /new/dev/fd
share source "/new${SOURCE:?}" ro,cache=loose
share build "/new${BUILD:?}" ro,cache=loose
share jobs "/new${JOBS:?}" rw,cache=mmap

# Busybox supplies the commands that the root lacks.
mkdir /new/busybox
cp /bin/busybox /new/busybox
chroot /new /busybox/busybox --install -s /busybox
export PATH="$BUILD:/usr/sbin:/usr/bin:/sbin:/bin:/busybox" HOME=/tmp

# A process inside a chroot may not make a user namespace, so move the root instead.
cat >/new/busybox/serve <<'END'
until [ -e /dev/vport*p1 ]; do sleep 0.1; done
exec 3<>"$(echo /dev/vport*p1)"
# Busybox's shell prefers its own commands to those on PATH, so it is the last resort.
[ -x /bin/sh ] || ln -s /busybox/sh /bin/sh
echo ready >&3
while read -r job <&3; do
	/bin/sh -e "$job.sh" </dev/null >/tmp/.stdout 2>/tmp/.stderr 3>&-
	status=$?
	cat /tmp/.stdout >"$job.stdout"
	cat /tmp/.stderr >"$job.stderr"
	rm /tmp/.stdout /tmp/.stderr
	echo "$status $(cat /proc/sys/kernel/tainted)" >&3
done
END
exec switch_root /new /busybox/sh /busybox/serve
