#!/usr/bin/env bash
# Builds the stand-in libcuda.so.1, which runs the kernels' source on the CPU. For tests only.
# usage: [CXX=…] build.sh FOLDER
set -euo pipefail
here=$(dirname "$(realpath "$0")")
mkdir -p "$1"
# Fortified longjmp refuses to switch stacks, and the kernels view memory through several types.
"${CXX:-c++}" -std=c++14 -O2 -shared -fPIC -fvisibility=hidden -pthread \
    -U_FORTIFY_SOURCE -fno-strict-aliasing -Wall -Wextra -Werror -Wno-unknown-pragmas \
    -static-libstdc++ -Wno-unused-command-line-argument -Wl,--version-script,"$here/exports.map" -Wl,-soname,libcuda.so.1 \
    "$here"/*.cpp -o "$1/libcuda.so.1"
