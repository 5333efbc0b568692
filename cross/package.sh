#!/usr/bin/env bash
# package.sh [arm64|amd64]: builds dist/centroidd_VERSION_ARCHITECTURE.deb and prints its path.
set -euo pipefail
# shellcheck source=cross/toolchain.sh
source "$(dirname "$0")/toolchain.sh"
cd "$repository"
umask 022

# Each of these sets `binary`, and `runner`, the command that runs it here.
build_arm64() {
    binary=$(cross/build.sh)
    need_apt qemu-user qemu-aarch64 --version
    read -ra runner <<<"$CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER"
}

# Zig links this one too, because the machine's own linker would tie it to the machine's glibc.
build_amd64() {
    [ "$(uname -m)" = x86_64 ] || die "the amd64 package is built on an amd64 machine"
    use_zig
    PATH=$zig_prefix/bin:$PATH cargo zigbuild --release --locked --target x86_64-unknown-linux-gnu.2.17 --bins
    binary=$CARGO_TARGET_DIR/x86_64-unknown-linux-gnu/release/centroidd runner=()
    for name in $(programs); do cross/check.sh "${binary%/*}/$name"; done
}

# add_files ROOT
add_files() {
    local share=$1/usr/share
    install -D -m 644 -t "$1/etc/centroidd" config/centroidd.toml
    install -D -m 644 -t "$share/doc/centroidd" CHANGELOG.md docs/*.{md,png,svg}
    install -D -m 644 -t "$1/usr/lib/python3/dist-packages/centroidd" clients/python/centroidd/{*.py,py.typed}
    cp -r config "$share/centroidd"
    systemd/write-units.sh "$1/lib/systemd/system"
    "${runner[@]}" "$binary" manuals "$share"
    for name in $(programs); do
        install -D -t "$1/usr/bin" "${binary%/*}/$name"
        [ "$name" = centroidd ] || "${runner[@]}" "$1/usr/bin/$name" manuals "$1/pages"
    done
    # A companion's pages replace those of its commands, but not the list of all commands.
    mv "$1"/pages/centroidd-*.1 "$share/man/man1"
    rm -r "$1/pages"
    gzip -9 --no-name "$share"/man/man1/*
    chmod -R u=rwX,go=rX "$1"
}

# add_control ROOT
add_control() {
    local control=$1/DEBIAN kibibytes
    kibibytes=$(du --summarize --apparent-size -k "$1" | cut -f 1)
    install -D -t "$control" cross/debian/{postinst,prerm,postrm}
    sed "s/\${version}/$version/; s/\${architecture}/$architecture/; s/\${kibibytes}/$kibibytes/" \
        cross/debian/control >"$control/control"
    (cd "$1" && find etc -type f -printf '/%p\n') >"$control/conffiles"
    (cd "$1" && find lib usr -type f -print0 | sort -z | xargs -0 md5sum) >"$control/md5sums"
}

architecture=${1:-arm64}
case $architecture in
arm64 | amd64) "build_$architecture" ;;
*) die "there is no package for $architecture, only for arm64 and amd64" ;;
esac

# To Debian, a tilde marks a pre-release.
version=$("${runner[@]}" "$binary" --version | cut -d ' ' -f 2 | tr - '~')
package=$repository/dist/centroidd_${version}_$architecture.deb
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
add_files "$root"
add_control "$root"
mkdir -p dist
# Ubuntu's dpkg-deb would choose zstd, which JetPack 3's dpkg cannot read.
dpkg-deb --root-owner-group -Zgzip -z9 --build "$root" "$package" >&2
echo "$package"
