# shellcheck shell=bash
# Adds the known frames and the stand-in CUDA driver to $share.

have python3 || apt_install python3
python3 "${vm:?}/camera/frames.py" "${share:?}/frames"
CXX=${CXX_aarch64_unknown_linux_gnu:?} "${repository:?}/tests/cuda/driver/build.sh" "$share/stand-in"
