"""Compiles the kernels with one of NVIDIA's own front ends, and fails on any diagnostic.

usage: nvrtc.py LIBRARY ARCHITECTURE...
"""

import ctypes
import sys
from pathlib import Path

KERNELS = Path(__file__).resolve().parent


def diagnostics(nvrtc: ctypes.CDLL, architecture: str) -> str:
    program = ctypes.c_void_p()
    source = (KERNELS / "centroidd.cu").read_bytes()
    if status := nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"centroidd.cu", 0, None, None):
        return f"nvrtcCreateProgram returned {status}"
    options = [b"--std=c++11", f"--gpu-architecture={architecture}".encode(), f"--include-path={KERNELS}".encode()]
    status = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return log.value.decode().strip() or (f"nvrtcCompileProgram returned {status}" if status else "")


def main(library: str, architectures: list[str]) -> None:
    nvrtc = ctypes.CDLL(library)
    for architecture in architectures:
        if problems := diagnostics(nvrtc, architecture):
            sys.exit(f"{library}, {architecture}:\n{problems}")
        print(f"{library} compiles the kernels for {architecture}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
