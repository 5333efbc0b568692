"""Reads centroids from the centroidd daemon.

>>> for frame in centroidd.connect():
...     for found in frame.objects:
...         print(found.class_name, found.x, found.y)

Client, Frame and Object are here for type hints. Their constructors are private.
"""

from ._client import DEFAULT_SOCKET, Client, connect
from ._errors import Error, Refused, Timeout, Unavailable
from ._frame import Frame, Object

__all__ = ["DEFAULT_SOCKET", "Client", "Error", "Frame", "Object", "Refused", "Timeout", "Unavailable", "connect"]
