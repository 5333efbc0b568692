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


class Event:
    """A track has entered or left a zone, or crossed a line. `raw` is the daemon's message."""

    n = cast(int, None)
    kind = cast(str, None)
    name = cast(str, None)
    direction = cast(Optional[str], None)
    id = cast(int, None)
    seq = cast(int, None)
    t_us = cast(int, None)
    run = cast(str, None)
    # How many events just before this one the daemon no longer had.
    missed = 0

    def __init__(self, raw: Dict[str, Any]) -> None:
        vars(self).update(raw)
        self.raw = raw
        self.class_name = str(raw["class"])
        self.unix_time = int(raw["unix_us"]) / 1e6

    def __repr__(self) -> str:
        return "<Event {0.n}: {0.class_name!r} {0.id}, {1} {0.name!r}>".format(self, self.direction or self.kind)


class Body:
    """A rigid body's pose. Each attribute is the protocol's member of that name."""

    name = cast(str, None)
    position = cast(List[float], None)
    rotation = cast(List[float], None)
    error = cast(float, None)
    seen = cast(int, None)
    ambiguous = cast(bool, None)
    axes = cast(Optional[List[List[float]]], None)

    def __init__(self, raw: Dict[str, Any]) -> None:
        vars(self).update(raw)

    def __repr__(self) -> str:
        return "<Body {!r} at ({:.3f}, {:.3f}, {:.3f})>".format(self.name, *self.position)


class Frame:
    """The objects of one frame, in their classes' order. `raw` is the daemon's message, for passing on as JSON.

    `run` differs for each start of the daemon, and `seq`, ids and totals start again with it.
    A packed frame has `records` in place of `objects`.
    """

    seq = cast(int, None)
    t_us = cast(int, None)
    camera = cast(Optional[str], None)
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

    def __init__(self, raw: Dict[str, Any], epoch_us: int, run: str) -> None:
        attached = raw.pop("attached", None)
        vars(self).update(raw)
        self.truncated = raw.get("truncated", [])
        self.zones = cast(Dict[str, Dict[str, int]], raw.get("zones", {}))
        self.lines = cast(Dict[str, Dict[str, int]], raw.get("lines", {}))
        self.events = [
            Event(dict(event, type="event", seq=self.seq, t_us=self.t_us, unix_us=self.t_us + epoch_us, run=run))
            for event in raw.get("events", ())
        ]
        self.bodies = [Body(found) for found in raw.get("bodies", [])]
        self.abandoned = cast(List[str], raw.get("abandoned", []))
        self.raw = raw
        self.run = run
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
