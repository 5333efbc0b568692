"""The daemon's events, across lost connections and restarts."""

from typing import Callable, Iterator, Optional, cast

from ._connection import Connection, Deadline, Message, unless_refused
from ._errors import Unavailable
from ._frame import Event

AwaitDaemon = Callable[[Deadline, Callable[[], bool]], Connection]


class Events(Iterator[Event]):
    """Made by Client.events()."""

    def __init__(self, connect: AwaitDaemon, since: Optional[int], reconnect: bool, timeout: Optional[float]) -> None:
        self._connect = connect
        self._reconnect = reconnect
        self._timeout = timeout
        self._is_closed = False
        self._connection = cast(Optional[Connection], None)
        self._run = cast(Optional[str], None)
        # The n of the last event that was given, or passed over on purpose.
        self._last = since
        # "From now on" is from this call, and not from the first turn of the loop.
        deadline = Deadline(timeout)
        while self._receive(deadline, "reply") is None:
            continue

    def __iter__(self) -> "Events":
        return self

    def __next__(self) -> Event:
        deadline = Deadline(self._timeout)
        while not self._is_closed:
            message = self._receive(deadline, "event")
            if message is not None:
                event = Event(message)
                event.missed, self._last = event.n - (self._last or 0) - 1, event.n
                return event
        raise StopIteration

    def close(self) -> None:
        self._is_closed = True
        connection = self._connection
        if connection is not None:
            connection.close()

    def _receive(self, deadline: Deadline, kind: str) -> Optional[Message]:
        """The next message, if one comes before the connection is lost and it is of that kind."""
        try:
            message = unless_refused((self._connection or self._open(deadline)).receive(deadline))
        except Unavailable:
            self._connection = None
            if not (self._reconnect or self._is_closed):
                raise
            return None
        if self._last is None:
            self._last = message["newest"]
        return message if message.get("type") == kind else None

    def _open(self, deadline: Deadline) -> Connection:
        connection = self._connection = self._connect(deadline, lambda: self._is_closed)
        if self._run not in (None, connection.run):
            self._last = 0
        self._run = connection.run
        # close() cannot have closed a connection that was not there yet.
        if self._is_closed:
            connection.close()
        connection.send({"cmd": "events", "since": self._last})
        return connection
