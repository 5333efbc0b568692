"""NPP and CuPy, where they are installed. Each starts from a mask in GPU memory."""

import ctypes
import ctypes.util
import functools
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from routes import PLAIN_SCENES, THRESHOLD, Frame, Routes

EIGHT_CONNECTED = 0  # nppiNormInf


class Size(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_bytes_per_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


@functools.cache
def load_cupy() -> Any:
    try:
        return importlib.import_module("cupy")
    except ImportError:
        print("skipped: the GPU peers, which need CuPy", file=sys.stderr)
        return None


@functools.cache
def load_npp() -> ctypes.CDLL | None:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    try:
        return ctypes.CDLL(ctypes.util.find_library("nppif") or str(toolkit / "lib64/libnppif.so"))
    except OSError as error:
        print(f"skipped: NPP ({error})", file=sys.stderr)
        return None


def checked(status: int) -> None:
    if status < 0:
        raise RuntimeError(f"NPP returned {status}")


def npp_labels(cupy: Any, npp: ctypes.CDLL, mask: Any) -> Callable[[], object]:
    height, width = mask.shape
    size, gpu = Size(width, height), cupy.cuda.runtime.getDeviceProperties(0)
    limits = ("multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock", "sharedMemPerBlock")
    context = StreamContext(None, 0, *(gpu[key] for key in (*limits, "major", "minor")))
    to_label, to_compress, count = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    checked(npp.nppiLabelMarkersUFGetBufferSize_32u_C1R(size, ctypes.byref(to_label)))
    checked(npp.nppiCompressMarkerLabelsGetBufferSize_32u_C1R(mask.size, ctypes.byref(to_compress)))
    arrays = mask, cupy.empty(mask.shape, "u4"), cupy.empty(max(to_label.value, to_compress.value), "u1")

    def label() -> object:
        source, labels, scratch = (ctypes.c_void_p(array.data.ptr) for array in arrays)
        checked(
            npp.nppiLabelMarkersUF_8u32u_C1R_Ctx(
                source, width, labels, 4 * width, size, EIGHT_CONNECTED, scratch, context
            )
        )
        checked(
            npp.nppiCompressMarkerLabelsUF_32u_C1IR_Ctx(
                labels, 4 * width, size, mask.size, ctypes.byref(count), scratch, context
            )
        )
        cupy.cuda.runtime.deviceSynchronize()
        return count.value

    return label


def routes(scene: str, frame: Frame, folder: Path) -> Routes:
    if scene not in PLAIN_SCENES or not (cupy := load_cupy()):
        return {}
    ndimage = importlib.import_module("cupyx.scipy.ndimage")
    mask = cupy.asarray(frame >= THRESHOLD, "u1")
    coordinates = [axis.ravel().astype("f8") for axis in cupy.indices(mask.shape)]

    def label() -> Any:
        labels, _ = ndimage.label(mask, [[1] * 3] * 3)
        cupy.cuda.runtime.deviceSynchronize()
        return labels

    def centroids() -> object:
        labels = label().ravel()
        areas = cupy.bincount(labels)
        return [(cupy.bincount(labels, axis) / areas).get() for axis in coordinates]

    found: Routes = {"CuPy label (no moments)": label, "CuPy label + centroids": centroids}
    if npp := load_npp():
        found["NPP label + compress (no moments)"] = npp_labels(cupy, npp, mask)
    return found
