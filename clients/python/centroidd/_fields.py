"""Generated from src/fields/table.rs by `UPDATE_SCHEMAS=1 cargo test --test schemas`."""

from typing import Dict, List, Optional, cast


class Fields:
    """Connected pixels of one class. (0, 0) is the centre of the frame's top-left pixel, and y points down."""

    x = cast(float, None)
    y = cast(float, None)
    area = cast(int, None)
    bbox = cast(List[int], None)
    angle = cast(Optional[float], None)
    major = cast(Optional[float], None)
    minor = cast(Optional[float], None)
    edge = cast(bool, None)
    saturated = cast(Optional[bool], None)
    parts = cast(Optional[int], None)
    oversized = cast(Optional[bool], None)
    id = cast(Optional[int], None)
    age = cast(Optional[int], None)
    vx = cast(Optional[float], None)
    vy = cast(Optional[float], None)
    merged = cast(Optional[bool], None)
    members = cast(Optional[List[int]], None)
    bearing = cast(Optional[List[float]], None)
    world = cast(Optional[List[float]], None)
    moments = cast(Optional[Dict[str, int]], None)
    central = cast(Optional[Dict[str, float]], None)
    normalized = cast(Optional[Dict[str, float]], None)
    hu = cast(Optional[List[float]], None)
    heading = cast(Optional[float], None)
    shape = cast(Optional[Dict[str, Optional[float]]], None)
    intensity = cast(Optional[Dict[str, float]], None)
    corners = cast(Optional[List[List[float]]], None)
    outline = cast(Optional[List[List[int]]], None)
    range = cast(Optional[float], None)
    world_area = cast(Optional[float], None)
    world_velocity = cast(Optional[List[float]], None)
    world_speed = cast(Optional[float], None)
