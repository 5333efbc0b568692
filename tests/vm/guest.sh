# shellcheck shell=bash
# Builds and boots an arm64 guest: Debian's kernel on an emulated Cortex-A57, with no network. Source it.

vm=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=cross/host.sh
source "$vm/../../cross/host.sh"

guest_cache=$cache/vm
debian_release=bookworm
guest_modules=(vivid virtio_mmio 9pnet_virtio 9p virtio_blk crc32c_generic ext4)

# Sets `qemu`, installing the emulator if need be.
find_qemu() {
    local unpacked=$guest_cache/qemu plan libraries
    qemu=$unpacked/usr/bin/qemu-system-aarch64
    ! works "$qemu" -machine virt,help || return 0
    if works qemu-system-aarch64 -machine virt,help || apt_install qemu-system-arm; then
        qemu="qemu-system-aarch64"
        insist qemu-system-arm "$qemu" -machine virt,help
        return
    fi
    say "apt cannot install QEMU beside this machine's packages: unpacking it into $unpacked"
    plan=$(exclusively apt-get --simulate install --no-install-recommends qemu-system-arm)
    mapfile -t libraries < <(awk '$1 == "Inst" && $2 ~ /^lib/ { print $2 }' <<<"$plan")
    apt_install "${libraries[@]}"
    rm -rf "$unpacked"
    mkdir -p "$unpacked"
    (
        cd "$unpacked" || exit
        exclusively apt-get download -qq qemu-system-{common,data,arm}
        for package in qemu-system-{common,data,arm}_*.deb; do dpkg --extract "$package" . && rm "$package"; done
    )
    insist qemu-system-arm "$qemu" -machine virt,help
}

# inventory FOLDER PACKAGES: what was asked for, and each file with its size. It leaves out the indexes that depmod adds.
inventory() {
    echo "$debian_release $2"
    find "$1" ! -type d ! -path '*/lib/modules/*/modules.*' -printf '%P %s\n' | LC_ALL=C sort
}

# unpack_debian FOLDER PACKAGE...: unpacks arm64 packages and all they depend on, running none of their scripts.
unpack_debian() {
    local folder=$1 packages
    packages=$(IFS=, && echo "${*:2}")
    # Nothing in it runs here, so it is held to the list that was made once it was whole.
    ! works cmp "$folder.inventory" <(inventory "$folder" "$packages" 2>&1) || return 0
    need_apt mmdebstrap mmdebstrap --version
    need_apt gpg gpg --version
    need_apt debian-archive-keyring in_scratch gpg --homedir . --show-keys /usr/share/keyrings/debian-archive-keyring.gpg
    say "Unpacking Debian's $packages for arm64 into $folder"
    rm -rf "$folder" "$folder.inventory"
    mmdebstrap --quiet --mode=chrootless --skip=check/chrootless --variant=extract --architectures=arm64 \
        --include="$packages" "$debian_release" "$folder"
    inventory "$folder" "$packages" >"$folder.inventory"
}

# add_libraries PACKAGES ROOT NAME...: copies shared libraries and those that they need.
add_libraries() {
    local packages=$1 root=$2 name
    shift 2
    for name; do
        [ ! -e "$root/lib/$name" ] || continue
        cp --dereference "$(find "$packages" -path "*/aarch64-linux-gnu/$name" -print -quit)" "$root/lib/"
        add_libraries_of "$packages" "$root" "$root/lib/$name"
    done
}

# add_libraries_of PACKAGES ROOT FILE
add_libraries_of() {
    local needed
    mapfile -t needed < <(LC_ALL=C readelf --dynamic "$3" | grep -oP 'Shared library: \[\K[^]]+')
    add_libraries "$1" "$2" "${needed[@]}"
}

# add_modules PACKAGES ROOT: copies the guest's kernel modules and those that they need.
add_modules() {
    local packages=$1 root=$2 version modprobe
    version=$(ls "$packages/lib/modules")
    modprobe=(modprobe --config /dev/null --dirname "$packages" --set-version "$version")
    PATH=$PATH:/sbin depmod --basedir "$packages" "$version"
    PATH=$PATH:/sbin "${modprobe[@]}" --show-depends --all "${guest_modules[@]}" |
        awk '$1 == "insmod" { print $2 }' | sort --unique | while read -r module; do
        install -D "$module" "$root${module#"$packages"}"
    done
    cp "$packages/lib/modules/$version"/modules.{builtin,builtin.modinfo,order} "$root/lib/modules/$version/"
    PATH=$PATH:/sbin depmod --basedir "$root" "$version"
}

# Sets `kernel` and `initramfs`. The image is built again when the scripts or packages that shape it change.
build_guest() {
    local packages=$guest_cache/packages root
    mkdir -p "$guest_cache"
    find_qemu
    unpack_debian "$packages" linux-image-arm64 busybox-static v4l-utils
    kernel=$(echo "$packages"/boot/vmlinuz-*)
    initramfs=$guest_cache/initramfs-$(cat "$vm/guest.sh" "$vm/init" "$packages.inventory" | sha256sum | cut -c 1-12).cpio
    need_apt cpio cpio --version
    ! works cpio --list --file "$initramfs" || return 0

    need_apt binutils readelf --version
    need_apt kmod env PATH="$PATH:/sbin" depmod --version
    say "Building $initramfs"
    root=$(mktemp --directory)
    chmod 755 "$root"
    mkdir -p "$root"/{bin,dev,disk,lib,proc,share,sys,tmp}
    cp "$vm/init" "$root/"
    cp "$packages/bin/busybox" "$packages/usr/bin/v4l2-ctl" "$root/bin/"
    add_libraries_of "$packages" "$root" "$root/bin/v4l2-ctl"
    # A binary built for an old glibc names these, which a new one has folded into libc.
    add_libraries "$packages" "$root" libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1
    add_modules "$packages" "$root"
    (cd "$root" && find . | cpio --create --format=newc --owner=0:0 --quiet) >"$initramfs.$$"
    mv "$initramfs.$$" "$initramfs"
    rm -r "$root"
}

# boot_guest SHARE [DISK]: runs SHARE/test.sh in the guest, where SHARE is /share, and returns its status.
#
# With DISK, an ext4 image, the guest starts that image's /sbin/init instead. Something there must then
# run /share/test.sh, write its status to /share/status and power off. The image is not changed.
boot_guest() {
    local share=$1 drive=()
    [ -z "${2:-}" ] || drive=(-drive "file=$2,format=raw,if=none,id=disk,snapshot=on" -device "virtio-blk-device,drive=disk")
    rm -f "$share/status"
    timeout --foreground "${VM_TIMEOUT:-900}" "$qemu" -machine virt -accel tcg -cpu cortex-a57 -smp 2 -m 1024 \
        -nodefaults -nic none -display none -serial stdio -no-reboot "${drive[@]}" \
        -fsdev "local,id=share,path=$share,security_model=none" -device virtio-9p-device,fsdev=share,mount_tag=share \
        -kernel "$kernel" -initrd "$initramfs" \
        -append "console=ttyAMA0 quiet loglevel=3 panic=-1 cryptomgr.notests ${2:+root=/dev/vda}" </dev/null || true
    [ -s "$share/status" ] || die "the guest stopped before its tests ended"
    return "$(cat "$share/status")"
}
