#!/usr/bin/env bash
# usage: tests/suite.sh SUITE [PYTEST ARGS]
# Builds a copy of this checkout in a debootstrap folder of another Debian suite, and runs the Slurm
# tests there, against that suite's Slurm. The folder is kept in $QWARDEN_SUITES or build-suites/.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

suite=${1-}
if [[ ! $suite =~ ^[a-z]+$ || ! -e /usr/share/debootstrap/scripts/$suite ]]; then
    echo "usage: ./run test --suite NAME, where NAME is a Debian suite such as trixie or sid" >&2
    exit 2
fi
shift
(($#)) || set -- -n 4 --dist loadfile tests/system/test_slurm*.py
root=${QWARDEN_SUITES:-$PWD/build-suites}/$suite
sudo=()
((EUID == 0)) || sudo=(sudo)

# The last file to be written marks a folder that is complete. It keeps services from starting.
if [[ ! -x $root/usr/sbin/policy-rc.d ]]; then
    "${sudo[@]}" mkdir -p "$root"
    "${sudo[@]}" debootstrap --variant=minbase "$suite" "$root"
    printf '#!/bin/sh\nexit 101\n' | "${sudo[@]}" install /dev/stdin "$root/usr/sbin/policy-rc.d"
fi
"${sudo[@]}" cp /etc/hosts /etc/resolv.conf "$root/etc/"
"${sudo[@]}" mkdir -p "$root/qwarden"
git ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | "${sudo[@]}" tar -x -C "$root/qwarden"

# The mounts and the processes end with their namespaces, so the folder is always safe to delete.
# shellcheck disable=SC2016
exec "${sudo[@]}" unshare --mount --pid --fork --kill-child bash -ec '
    mount -t proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    mount --rbind /sys "$0/sys"
    chroot "$0" env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 /qwarden/run test "$@"
    exit' "$root" "$@"
