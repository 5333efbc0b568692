#!/usr/bin/env bash
# Compiles the kernels to the three PTX modules that the binary embeds.
# usage: generate-ptx.sh [FOLDER]    (default: kernels/ptx)
set -euo pipefail
kernels=$(dirname "$(realpath "$0")")
folder=$(realpath "${1:-$kernels/ptx}")
cd "$kernels"

# Clang 14 is the last that is widely packaged and still writes ISA 5.0, which CUDA 8 needs.
generate() {
    clang-14 -x cuda -std=c++11 -O3 -S -Wall -Wextra -Werror -Wno-unknown-cuda-version \
        --cuda-device-only --cuda-gpu-arch="$1" -nocudainc -nocudalib \
        -Xclang -target-feature -Xclang "+ptx$2" \
        centroidd.cu -o "$folder/$1.ptx"
}
generate sm_53 50
generate sm_62 50
generate sm_72 61
