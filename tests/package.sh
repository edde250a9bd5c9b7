#!/usr/bin/env bash
# usage: tests/package.sh FOLDER [SUITE]        (as root)
# Tries what is committed as a newcomer would, in debootstrap folders below FOLDER, each time with
# a real Slurm: first a build from a clone, then the Debian packages in a folder with no compiler.
set -euo pipefail
repo=$(dirname "$(readlink -f "$0")")/..
top=$(realpath -m "${1:?usage: tests/package.sh FOLDER [SUITE]}")

install=(apt-get install -qq -y --no-install-recommends)
slurm=(python3 munge slurmctld slurmd slurm-client slurmdbd slurm-wlm-basic-plugins
    slurm-wlm-mysql-plugin mariadb-server-core mariadb-client-core procps)

# The mounts and the processes end with their namespaces.
inside() {
    # shellcheck disable=SC2016
    unshare --mount --pid --uts --fork --kill-child bash -ec '
        hostname localhost
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        mount --rbind /sys "$0/sys"
        chroot "$0" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
            DEBIAN_FRONTEND=noninteractive "$@"
        exit' "$top/$1" "${@:2}"
}

fresh() {
    rm -rf --one-file-system "${top:?}/$1"
    cp -a "$top/base" "$top/$1"
    git clone -q --bare --no-hardlinks "$repo" "$top/$1/srv/qwarden.git"
}

# The last file to be written marks a folder that is complete. It keeps services from starting.
if [[ ! -x $top/base/usr/sbin/policy-rc.d ]]; then
    mkdir -p "$top"
    debootstrap --variant=minbase "${2-bookworm}" "$top/base"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$top/base/usr/sbin/policy-rc.d"
fi
cp /etc/hosts /etc/resolv.conf "$top/base/etc/"

fresh source
inside source "${install[@]}" git systemd "${slurm[@]}"
inside source git clone -q file:///srv/qwarden.git /root/qwarden
inside source apt-get build-dep -qq -y --no-install-recommends /root/qwarden
# shellcheck disable=SC2016
inside source sh -ec 'cd /root/qwarden
    dpkg-buildpackage -b --no-sign
    mkdir build && cd build
    ../configure -q && make -s -j"$(nproc)" install
    systemd-sysusers /usr/local/lib/sysusers.d/qwarden.conf
    python3 ../tests/package_job.py /usr/local/etc'

fresh package
cp "$top"/source/root/*.deb "$top/package/root/"
git -C "$repo" archive HEAD tests | tar -x -C "$top/package/root"
inside package sh -ec "${install[*]} /root/qwarden_*.deb /root/qwarden-client_*.deb
    qwardend --config /etc/qwarden/qwarden.yaml --check
    test -s /usr/share/doc/qwarden/history.md
    test \"\$(stat -c '%U %G %a' /etc/qwarden/qwarden.yaml)\" = 'root qwarden 640'
    ${install[*]} /root/python3-qwarden_*.deb ${slurm[*]}
    python3 -c 'import qwarden'
    python3 /root/tests/package_job.py /etc
    apt-get purge -qq -y qwarden
    test ! -e /etc/qwarden && test -s /var/lib/qwarden/qwarden.db"
echo "The clone and the packages both work."
