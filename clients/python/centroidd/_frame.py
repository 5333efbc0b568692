"""A frame's measurements."""

import time
from typing import Any, Dict, List, Optional


class Object:
    """Connected pixels of one class. (0, 0) is the centre of the frame's top-left pixel, and y points down.

    Each attribute is the protocol's field of that name, or None where the daemon sent none.
    """

    class_name: str
    x: float
    y: float
    area: int
    bbox: List[int]
    edge: bool
    angle: Optional[float] = None
    major: Optional[float] = None
    minor: Optional[float] = None
    saturated: Optional[bool] = None

    moments: Optional[Dict[str, int]] = None
    central: Optional[Dict[str, float]] = None
    normalized: Optional[Dict[str, float]] = None
    hu: Optional[List[float]] = None

    id: Optional[int] = None
    age: Optional[int] = None
    vx: Optional[float] = None
    vy: Optional[float] = None
    merged: Optional[bool] = None

    bearing: Optional[List[float]] = None
    world: Optional[List[float]] = None

    def __init__(self, raw: Dict[str, Any]) -> None:
        vars(self).update(raw)
        self.class_name = raw["class"]

    def __repr__(self) -> str:
        return f"<Object {self.class_name!r} at ({self.x:.2f}, {self.y:.2f}), area {self.area}>"


class Frame:
    """The objects of one frame, largest first. `raw` is the daemon's message, for passing on as JSON."""

    seq: int
    t_us: int
    width: int
    height: int
    found: int
    latency_us: int
    rev: int
    dropped: int
    skipped: int
    truncated: List[str]
    sums: Optional[List[int]] = None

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
        return f"<Frame {self.seq}: {self.objects}>"
