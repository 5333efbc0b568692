"""Reads centroids from the centroidd daemon.

>>> for frame in centroidd.connect():
...     for found in frame.objects:
...         print(found.class_name, found.x, found.y)

Client, Frame, Object, Body, Events, Event, Points and Point are here for type hints. Their constructors are private.
"""

from ._client import DEFAULT_SOCKET, Client, connect
from ._errors import Error, Refused, Timeout, Unavailable
from ._events import Events
from ._frame import Body, Event, Frame, Object
from ._points import Point, Points

__all__ = [
    "DEFAULT_SOCKET",
    "Body",
    "Client",
    "Error",
    "Event",
    "Events",
    "Frame",
    "Object",
    "Point",
    "Points",
    "Refused",
    "Timeout",
    "Unavailable",
    "connect",
]
