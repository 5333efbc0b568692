"""A frame's measurements. Attributes get their types by cast(), as Python 3.5 cannot annotate them."""

import time
from typing import Any, Dict, List, Optional, cast

from ._fields import Fields
from ._records import read_records


class Object(Fields):
    """Each attribute is the protocol's field of that name, or None where the daemon sent none."""

    class_name = cast(str, None)

    def __init__(self, raw: Dict[str, Any]) -> None:
        vars(self).update(raw)
        self.class_name = raw["class"]

    def __repr__(self) -> str:
        return "<Object {0.class_name!r} at ({0.x:.2f}, {0.y:.2f}), area {0.area}>".format(self)


class Frame:
    """The objects of one frame, largest first. `raw` is the daemon's message, for passing on as JSON.

    A packed frame has `records` in place of `objects`.
    """

    seq = cast(int, None)
    t_us = cast(int, None)
    width = cast(int, None)
    height = cast(int, None)
    found = cast(int, None)
    latency_us = cast(int, None)
    rev = cast(int, None)
    dropped = cast(int, None)
    skipped = cast(int, None)
    truncated = cast(List[str], None)
    sums = cast(Optional[List[int]], None)

    # In a packed frame: what each record's "class" is an index into, and the records.
    classes = cast(List[str], None)
    records = cast(Any, None)

    def __init__(self, raw: Dict[str, Any], epoch_us: int) -> None:
        attached = raw.pop("attached", None)
        vars(self).update(raw)
        self.truncated = raw.get("truncated", [])
        self.raw = raw
        self.unix_time = (self.t_us + epoch_us) / 1e6
        if "columns" in raw:
            self.records = read_records(raw["columns"], attached)
        else:
            self.objects = [Object(found) for found in raw["objects"]]

    def seconds_old(self) -> float:
        """How long ago the frame was captured."""
        return time.monotonic() - self.t_us / 1e6

    def __repr__(self) -> str:
        return "<Frame {}: {}>".format(self.seq, self.objects if self.records is None else self.records)
