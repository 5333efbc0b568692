"""One subscription's frames, or points."""

import logging
import time
from typing import Optional, cast

from ._connection import Connection, Deadline, Message, unless_refused
from ._errors import Timeout

log = logging.getLogger("centroidd")

# Points that are this old, and were not waited for, have lain in the socket.
STALE_SECONDS = 0.05


class Stream:
    def __init__(self, connection: Connection, subscription: Message) -> None:
        self.connection = connection
        self._wants_newest = subscription["mode"] == "latest"
        self._frame = cast(Optional[Message], None)
        self._state = "waiting"
        self._replies_due = 0
        self._ask(subscription)

    def next_frame(self, deadline: Deadline) -> Optional[Message]:
        """A frame or a rig's points, or None once the source has ended."""
        was_waiting = self.connection.has_unread()
        self._await_frame(deadline)
        if self._frame is not None and was_waiting and self._wants_newest:
            if not self.connection.is_rig:
                self._catch_up(deadline)
            elif time.time() - self._frame["unix_us"] / 1e6 > STALE_SECONDS:
                self._frame = None
                self._await_frame(deadline)
        frame, self._frame = self._frame, None
        return frame

    def _await_frame(self, deadline: Deadline) -> None:
        try:
            while self._frame is None and self._state != "ended":
                self._take_message(deadline)
        except Timeout:
            raise Timeout("no frame came in time; the source is " + self._state) from None

    def _catch_up(self, deadline: Deadline) -> None:
        """A frame that lay in the socket may be old. The daemon sends any newer one ahead of its next reply."""
        try:
            self._ask({"cmd": "status"})
            while self._replies_due:
                self._take_message(deadline)
        except OSError:
            # The frame in hand is then the newest, and the next read meets the same fault.
            return

    def _ask(self, request: Message) -> None:
        self.connection.send(request)
        self._replies_due += 1

    def _take_message(self, deadline: Deadline) -> None:
        message = self.connection.receive(deadline)
        kind = message.get("type")
        if kind == "frame":
            if self._frame is not None:
                message["dropped"] += self._frame["dropped"]
                message["skipped"] += self._frame["skipped"] + 1
            self._frame = message
        elif kind == "points":
            self._frame = message
        elif kind == "reply":
            self._replies_due -= 1
            unless_refused(message)
            # No event tells a new subscriber that the source is streaming.
            if message.get("state") == "streaming":
                self._state = "streaming"
        elif kind == "source":
            self._state = message["state"]
            if "reason" in message and message["state"] != "ended":
                log.warning("the source is %s: %s", message["state"], message["reason"])

    def close(self) -> None:
        self.connection.close()
