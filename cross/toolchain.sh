# shellcheck shell=bash
# Makes `cargo --target "$target"` build for every JetPack, installing what is missing. Source it from bash.
#
# A distribution's own cross compiler links against its own glibc, which old boards lack. So the
# linker is Zig's, beside rustup's standard library; where rustup cannot add that, the whole
# toolchain comes from conda-forge. Both link against glibc 2.17.
#
# Sets `target`, `profile` (CENTROIDD_PROFILE, or release), `built` (the folder of its binaries), and `CC_…` and `CXX_…`
# for the target.

# shellcheck source=cross/host.sh
source "$(dirname "${BASH_SOURCE[0]}")/host.sh"

target=aarch64-unknown-linux-gnu
profile=${CENTROIDD_PROFILE:-release}
conda_prefix=$cache/cross
conda_tools=$conda_prefix/bin/aarch64-conda-linux-gnu
zig_prefix=$cache/zig

# use_compilers C_COMPILER CXX_COMPILER BINDGEN_ARGUMENTS LIBRARY_ROOT
use_compilers() {
    export CC_aarch64_unknown_linux_gnu=$1 CXX_aarch64_unknown_linux_gnu=$2
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$1
    export BINDGEN_EXTRA_CLANG_ARGS_aarch64_unknown_linux_gnu=$3
    # The Cortex-A57 is the oldest CPU in a Jetson.
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu cortex-a57 -L $4"
}

add_rustup_target() {
    local has_library=(builds_rust rustc --target "$target" --emit metadata)
    ! works "${has_library[@]}" || return 0
    works rustup --version || return 1
    say "Adding $target with rustup"
    timeout 120 rustup target add "$target" >&2 && works "${has_library[@]}"
}

zig_compiles() {
    links c stdio.h "$zig_prefix/bin/aarch64-cc" && links c++ new "$zig_prefix/bin/aarch64-c++" -c
}

use_zig() {
    local compiler libraries=/usr/aarch64-linux-gnu
    # bindgen reads these headers, and programs under qemu-aarch64 load these libraries.
    need_apt libc6-dev-arm64-cross cpp -nostdinc -isystem "$libraries/include" -include linux/videodev2.h /dev/null
    need_apt "libc6-arm64-cross libgcc-s1-arm64-cross" readelf --dynamic "$libraries"/lib/{libc.so.6,libgcc_s.so.1}
    if ! works zig_compiles; then
        python_prefix=$zig_prefix need_pip 'cargo-zigbuild==0.20.* ziglang==0.14.*' \
            env PATH="$zig_prefix/bin:$PATH" cargo-zigbuild zig cc -- --version
        for compiler in cc c++; do
            printf '#!/bin/sh\nPATH="%s:%s" exec cargo-zigbuild zig %s -- -target aarch64-linux-gnu.2.17 "$@"\n' \
                "$zig_prefix/bin" "\$PATH" "$compiler" >"$zig_prefix/bin/aarch64-$compiler"
            chmod +x "$zig_prefix/bin/aarch64-$compiler"
        done
        insist Zig zig_compiles
    fi
    # Unless it optimises, Zig would fill C code with traps.
    export CFLAGS_aarch64_unknown_linux_gnu=-fno-sanitize=all
    use_compilers "$zig_prefix/bin/aarch64-cc" "$zig_prefix/bin/aarch64-c++" "-isystem $libraries/include" "$libraries"
}

conda_compiles() {
    "$conda_prefix/bin/cargo" --version && links c++ new "$conda_tools-g++" -include linux/videodev2.h &&
        builds_rust "$conda_prefix/bin/rustc" --target "$target" -C "linker=$conda_tools-gcc"
}

install_conda_toolchain() {
    works micromamba --version || die "rustup cannot add $target, and micromamba, the other way to get it, is not installed"
    need_conda "$conda_prefix" "rust=1.94.0 rust-std-$target=1.94.0 sysroot_linux-aarch64=2.17 gxx_impl_linux-aarch64" \
        conda_compiles
}

use_conda() {
    local sysroot=$conda_prefix/aarch64-conda-linux-gnu/sysroot gcc_files
    gcc_files=$(dirname "$("$conda_tools-gcc" -print-libgcc-file-name)")
    # This GCC would write the toolchain's folder into every binary as an RPATH.
    if grep -q -e -rpath "$gcc_files/specs"; then
        sed -i 's|%{!static:-rpath [^}]*}||' "$gcc_files/specs"
    fi
    # Programs under qemu-aarch64 look for their libraries in the sysroot, which lacks GCC's own.
    cp --update --dereference "$gcc_files"/{libgcc_s.so.1,libstdc++.so.6} "$sysroot/lib64/"
    export PATH=$conda_prefix/bin:$PATH
    use_compilers "$conda_tools-gcc" "$conda_tools-g++" "--sysroot=$sysroot" "$sysroot"
}

"$repository/cross/setup.sh"

if works conda_compiles; then
    use_conda
elif add_rustup_target; then
    use_zig
else
    install_conda_toolchain
    use_conda
fi

# A folder of its own: two versions of rustc in one would rebuild each other's build scripts.
export CARGO_TARGET_DIR=$repository/target/cross
export built=$CARGO_TARGET_DIR/$target/$profile

# Names the binaries that are shipped.
programs() {
    echo centroidd
    find "$repository/companions" -mindepth 1 -maxdepth 1 -exec test -f {}/src/main.rs \; -printf 'centroidd-%f\n'
}
