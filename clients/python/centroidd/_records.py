"""The records of a packed frame."""

import importlib
import struct
from typing import Any, List

STRUCT_CODES = {"f8": "d", "u8": "Q", "u4": "I", "u2": "H", "u1": "B", "b1": "?"}


def read_records(columns: List[List[str]], attached: bytearray) -> Any:
    """A NumPy array over the bytes themselves or, without NumPy, a list of dictionaries."""
    try:
        numpy = importlib.import_module("numpy")
    except ImportError:
        names, layout = [name for name, _ in columns], "<" + "".join(STRUCT_CODES[kind[1:]] for _, kind in columns)
        return [dict(zip(names, values)) for values in struct.iter_unpack(layout, attached)]
    kinds = [(name, kind) for name, kind in columns]
    # Old releases of NumPy refuse an empty buffer.
    return numpy.frombuffer(attached, kinds) if attached else numpy.empty(0, kinds)
