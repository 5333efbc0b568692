"""One subscription's frames."""

import logging
from typing import Optional, cast

from ._connection import Connection, Deadline, Message, unless_refused
from ._errors import Timeout
from ._frame import Frame

log = logging.getLogger("centroidd")


class Stream:
    def __init__(self, connection: Connection, subscription: Message) -> None:
        self._connection = connection
        self._wants_newest = subscription["mode"] == "latest"
        self._frame = cast(Optional[Message], None)
        self._state = "waiting"
        self._replies_due = 0
        self._ask(subscription)

    def next_frame(self, deadline: Deadline) -> Optional[Frame]:
        """None once the source has ended."""
        was_waiting = self._connection.has_unread()
        try:
            while self._frame is None and self._state != "ended":
                self._take_message(deadline)
        except Timeout:
            raise Timeout("no frame came in time; the source is " + self._state) from None
        if self._frame is not None and was_waiting and self._wants_newest:
            self._catch_up(deadline)
        frame, self._frame = self._frame, None
        return None if frame is None else Frame(frame, self._connection.epoch_us, self._connection.run)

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
        self._connection.send(request)
        self._replies_due += 1

    def _take_message(self, deadline: Deadline) -> None:
        message = self._connection.receive(deadline)
        kind = message.get("type")
        if kind == "frame":
            if self._frame is not None:
                message["dropped"] += self._frame["dropped"]
                message["skipped"] += self._frame["skipped"] + 1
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
        self._connection.close()
