"""One connection to the daemon: lines of JSON, each way."""

import contextlib
import json
import select
import socket
import time
from pathlib import PurePath
from typing import Any, Dict, Optional, cast

from ._errors import Error, Refused, Timeout, Unavailable

Message = Dict[str, Any]

PROTOCOL = 1
READ_BYTES = 1 << 16


class Deadline:
    """The moment `seconds` from now, or never."""

    def __init__(self, seconds: Optional[float]) -> None:
        self._end = None if seconds is None else time.monotonic() + seconds

    def seconds_left(self) -> Optional[float]:
        return None if self._end is None else max(self._end - time.monotonic(), 0.0)


class Connection:
    def __init__(self, path: str, deadline: Deadline) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        self._unread = bytearray()
        # The message in hand, and the part of its attachment that is still to come.
        self._message = cast(Optional[Message], None)
        self._missing = memoryview(b"")
        self._chunk = memoryview(bytearray(READ_BYTES))
        self._readable = select.poll()
        self._readable.register(self._socket, select.POLLIN)
        try:
            self._connect(path, deadline)
            hello = unless_refused(self.receive(deadline))
            if hello.get("protocol") != PROTOCOL:
                raise Error("the daemon speaks protocol {}, and this client {}".format(hello.get("protocol"), PROTOCOL))
        except BaseException:
            self.close()
            raise
        self.epoch_us = int(hello["epoch_us"])
        self.run = str(hello.get("run", ""))
        self.is_rig = hello.get("backend") == "rig"

    def _connect(self, path: str, deadline: Deadline) -> None:
        try:
            self._socket.settimeout(deadline.seconds_left())
            self._socket.connect(path)
            self._socket.settimeout(None)
        except (FileNotFoundError, ConnectionError, BlockingIOError) as error:
            raise Unavailable("no daemon answers at {}: {}".format(path, error.strerror)) from None
        except PermissionError:
            raise Refused("denied", "this user may not open {}; join the group that owns it".format(path)) from None
        except OSError as error:
            raise Error("cannot connect to {}: {}".format(path, error)) from None

    def send(self, request: Message) -> None:
        line = json.dumps(request, allow_nan=False, default=plain) + "\n"
        try:
            self._socket.sendall(line.encode())
        except OSError:
            raise Unavailable("the daemon closed the connection") from None

    def receive(self, deadline: Deadline) -> Message:
        """The next message, with its bytes as "attached" if it has any. A timeout keeps what has come of it."""
        if self._message is None:
            self._message = self._receive_line(deadline)
            if "attached" in self._message:
                attached = self._message["attached"] = bytearray(self._message["attached"])
                known = min(len(attached), len(self._unread))
                attached[:known] = self._unread[:known]
                del self._unread[:known]
                self._missing = memoryview(attached)[known:]
        while len(self._missing):
            self._missing = self._missing[self._read_into(self._missing, deadline) :]
        message, self._message = self._message, None
        return message

    def _receive_line(self, deadline: Deadline) -> Message:
        end = self._unread.find(b"\n")
        while end < 0:
            searched = len(self._unread)
            self._unread += self._chunk[: self._read_into(self._chunk, deadline)]
            end = self._unread.find(b"\n", searched)
        line = self._unread[:end]
        del self._unread[: end + 1]
        try:
            return cast(Message, json.loads(line.decode()))
        except ValueError as error:
            raise Error("cannot understand the daemon: {}".format(error)) from None

    def _read_into(self, room: memoryview, deadline: Deadline) -> int:
        seconds = deadline.seconds_left()
        if not self._readable.poll(None if seconds is None else seconds * 1000):
            raise Timeout("nothing came from the daemon in time")
        with contextlib.suppress(OSError):
            count = self._socket.recv_into(room)
            if count:
                return count
        raise Unavailable("the daemon closed the connection")

    def has_unread(self) -> bool:
        """Whether anything has come, the end of the connection included."""
        return bool(self._unread or self._readable.poll(0))

    def close(self) -> None:
        # Closing alone would not wake a thread that is reading.
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def __del__(self) -> None:
        # `for frame in connect()` leaves nothing to call close() on.
        self._socket.close()


def unless_refused(message: Message) -> Message:
    if message.get("ok") is False:
        raise Refused(message["error"]["code"], message["error"]["message"])
    return message


def plain(value: Any) -> Any:
    """Lets paths, and NumPy's numbers and arrays, be settings."""
    # Python 3.5's paths have no __fspath__.
    if isinstance(value, PurePath):
        return str(value)
    for method in ("__fspath__", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError("a setting cannot be {!r}".format(value))
