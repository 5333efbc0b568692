# shellcheck shell=bash
# Adds the known frames and the stand-in CUDA driver to $share.

need_python
python3 "${vm:?}/camera/frames.py" "${share:?}/frames"
CXX=${CXX_aarch64_unknown_linux_gnu:?} "${repository:?}/tests/cuda/driver/build.sh" "$share/stand-in"
