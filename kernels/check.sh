#!/usr/bin/env bash
# Checks the kernels against the oldest toolchains there are, without a GPU. It installs what it needs.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../cross/host.sh"
cd "$repository/kernels"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

need_apt clang-14 clang-14 -x cuda -S --cuda-device-only -nocudainc -nocudalib /dev/null -o -
./generate-ptx.sh "$scratch"
diff --recursive --brief ptx "$scratch" || die "the PTX is out of date; run kernels/generate-ptx.sh"
say "The committed PTX is what the source compiles to"

# This ptxas is the last that knows all three architectures. It rejects what a module's ISA lacks.
python_prefix=$cache/ptxas
ptxas() { env "$python_prefix"/lib/python*/site-packages/nvidia/cuda_nvcc/bin/ptxas "$@"; }
need_pip nvidia-cuda-nvcc-cu11==11.8.89 ptxas --version
for module in ptx/*.ptx; do
    ptxas --gpu-name "$(basename "$module" .ptx)" --warn-on-spills --warn-on-local-memory-usage \
        --warning-as-error "$module" --output-file "$scratch/cubin"
    say "$module assembles without spills"
done

need_python
for version in 9.2 10.2; do
    prefix=$cache/cuda-$version
    need_conda "$prefix" "--no-deps cudatoolkit=$version" env LD_LIBRARY_PATH="$prefix/lib" \
        python3 -c "from ctypes import CDLL; CDLL('libnvrtc.so.$version'); CDLL('libnvrtc-builtins.so.$version')"
    # On x86, NVRTC knows the desktop relatives of the three Jetson architectures.
    LD_LIBRARY_PATH=$prefix/lib python3 nvrtc.py "libnvrtc.so.$version" compute_52 compute_61 compute_70
done
