"""Positions in 3D, from the socket of `centroidd triangulate`."""

import time
from typing import Any, Dict, List, Optional, cast


class Point:
    """One marker. Each attribute is the protocol's member of that name."""

    id = cast(int, None)
    position = cast(List[float], None)
    error = cast(float, None)
    cameras = cast(int, None)

    def __init__(self, raw: Dict[str, Any]) -> None:
        vars(self).update(raw)
        self.class_name = str(raw["class"])

    def __repr__(self) -> str:
        return "<Point {!r} {} at ({:.3f}, {:.3f}, {:.3f})>".format(self.class_name, self.id, *self.position)


class Points:
    """The markers of one instant. `raw` is the message, for passing on as JSON.

    `run` differs for each start of `triangulate`, and `n` and ids start again with it.
    """

    n = cast(int, None)
    seq = cast(int, None)
    t_us = cast(int, None)
    paced_by = cast(Optional[str], None)

    def __init__(self, raw: Dict[str, Any], run: str) -> None:
        vars(self).update(raw)
        self.points = [Point(point) for point in raw["points"]]
        self.unused = cast(Dict[str, str], raw.get("unused", {}))
        self.unix_time = int(raw["unix_us"]) / 1e6
        self.raw = raw
        self.run = run

    def seconds_old(self) -> float:
        """How long ago the markers were there."""
        return time.time() - self.unix_time

    def __repr__(self) -> str:
        return "<Points {}: {}>".format(self.n, self.points)
