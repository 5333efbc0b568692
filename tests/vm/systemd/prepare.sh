# shellcheck shell=bash
# Adds the package, a later version of it and the stand-in CUDA driver to $share, and makes a Debian disk.

# make_upgrade PACKAGE UPGRADE: the later version changes the configuration file too.
make_upgrade() {
    local unpacked=$2.unpacked
    dpkg-deb --raw-extract "$1" "$unpacked"
    sed -i 's/^Version: .*/&+1/' "$unpacked/DEBIAN/control"
    echo "# From the upgrade." >>"$unpacked/etc/centroidd/centroidd.toml"
    dpkg-deb --root-owner-group -Znone --build "$unpacked" "$2" >/dev/null
    rm -r "$unpacked"
}

# make_disk IMAGE: does by hand the little that the packages' own scripts would have done.
make_disk() {
    local packages=${guest_cache:?}/debian root=$1.root file
    local units=$root/etc/systemd/system
    unpack_debian "$packages" base-files base-passwd coreutils dash diffutils dpkg findutils grep kmod libc-bin \
        passwd sed systemd-sysv udev util-linux
    cp --archive "$packages" "$root"
    for file in passwd group; do cp "$root/usr/share/base-passwd/$file.master" "$root/etc/$file"; done
    : >"$root/etc/machine-id"
    cp "${vm:?}/systemd/scenario.service" "$units/"
    mkdir -p "$units/multi-user.target.wants"
    ln -sf ../scenario.service "$units/multi-user.target.wants/"
    # The rest of a boot is slow under emulation, and of no use here.
    find "$root"/lib/systemd/system/{sysinit,multi-user,graphical,timers}.target.wants -type l \
        ! -name systemd-journald.service ! -name systemd-udevd.service -delete
    rm -f "$root"/lib/systemd/system-generators/*
    need_apt e2fsprogs env PATH="$PATH:/sbin" mke2fs -V
    PATH=$PATH:/sbin mke2fs -q -t ext4 -d "$root" "$1" 400M >/dev/null
    rm -rf "$root"
}

package=$("${repository:?}/cross/package.sh")
cp "$package" "${share:?}/centroidd.deb"
cp -r "$repository/config" "$share/"
if [ -z "${SHORT:-}" ]; then
    make_upgrade "$package" "$share/upgrade.deb"
    CXX=${CXX_aarch64_unknown_linux_gnu:?} "$repository/tests/cuda/driver/build.sh" "$share/stand-in"
fi
disk=$share.ext4
make_disk "$disk"
