"""A frame's measurements. Attributes get their types by cast(), as Python 3.5 cannot annotate them."""

import time
from typing import Any, Dict, List, Optional, cast


class Object:
    """Connected pixels of one class. (0, 0) is the centre of the frame's top-left pixel, and y points down.

    Each attribute is the protocol's field of that name, or None where the daemon sent none.
    """

    class_name = cast(str, None)
    x = cast(float, None)
    y = cast(float, None)
    area = cast(int, None)
    bbox = cast(List[int], None)
    edge = cast(bool, None)
    angle = cast(Optional[float], None)
    major = cast(Optional[float], None)
    minor = cast(Optional[float], None)
    saturated = cast(Optional[bool], None)

    moments = cast(Optional[Dict[str, int]], None)
    central = cast(Optional[Dict[str, float]], None)
    normalized = cast(Optional[Dict[str, float]], None)
    hu = cast(Optional[List[float]], None)

    id = cast(Optional[int], None)
    age = cast(Optional[int], None)
    vx = cast(Optional[float], None)
    vy = cast(Optional[float], None)
    merged = cast(Optional[bool], None)

    bearing = cast(Optional[List[float]], None)
    world = cast(Optional[List[float]], None)

    def __init__(self, raw: Dict[str, Any]) -> None:
        vars(self).update(raw)
        self.class_name = raw["class"]

    def __repr__(self) -> str:
        return "<Object {0.class_name!r} at ({0.x:.2f}, {0.y:.2f}), area {0.area}>".format(self)


class Frame:
    """The objects of one frame, largest first. `raw` is the daemon's message, for passing on as JSON."""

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

    def __init__(self, raw: Dict[str, Any], epoch_us: int) -> None:
        vars(self).update(raw)
        self.truncated = raw.get("truncated", [])
        self.raw = raw
        self.objects = [Object(found) for found in raw["objects"]]
        self.unix_time = (self.t_us + epoch_us) / 1e6

    def seconds_old(self) -> float:
        """How long ago the frame was captured."""
        return time.monotonic() - self.t_us / 1e6

    def __repr__(self) -> str:
        return "<Frame {0.seq}: {0.objects}>".format(self)
