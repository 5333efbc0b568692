"""The client, which outlives the daemon's restarts."""

import contextlib
import os
import threading
import time
import weakref
from typing import Any, Callable, Dict, Iterable, Iterator, List, Mapping, Optional, Tuple, Union, cast

from ._connection import Connection, Deadline, Message, plain, unless_refused
from ._errors import Error, Refused, Timeout, Unavailable
from ._events import Events
from ._frame import Frame
from ._points import Points
from ._stream import Stream, log

DEFAULT_SOCKET = "/run/centroidd/centroidd.sock"

RETRY_SECONDS = 0.1
# A change may have to reopen a camera.
SET_SECONDS = 60.0


# fmt: off
def connect(
    path: "Union[str, os.PathLike[str]]" = DEFAULT_SOCKET,
    *,
    mode: str = "latest",
    classes: Optional[Iterable[str]] = None,
    fields: Optional[Iterable[str]] = None,
    max_fps: Optional[float] = None,
    encoding: str = "json",
    reconnect: bool = True,
    timeout: Optional[float] = None  # Python 3.5 allows no comma here.
) -> "Client":
    """Connects to the daemon. Iterate over the result for frames.

    mode: "latest" gives the newest frame each time; "all" queues frames, up to the daemon's bound.
    classes: the classes whose objects are wanted. By default, all.
    fields: the optional parts of each object, such as "hu". By default, the daemon's output.fields.
    max_fps: the most frames a second.
    encoding: with "packed", the frames that iterating gives have `records`, which is far quicker for a crowd.
    reconnect: whether to wait for a daemon that is not running, now and while iterating, or raise Unavailable.
    timeout: the seconds to wait for the daemon, a frame or a reply before raising Timeout. By default, for ever.
        set() always allows a minute.
    """
    subscription = {"mode": mode, "classes": names(classes), "fields": names(fields), "max_fps": max_fps}
    address = path if isinstance(path, (str, bytes)) else plain(path)
    return Client(address, {"cmd": "subscribe", "encoding": encoding, **subscription}, reconnect, timeout)
# fmt: on


def names(given: Optional[Iterable[str]]) -> Optional[List[str]]:
    if given is None:
        return None
    return [given] if isinstance(given, str) else list(given)


class Client(Iterator[Frame]):
    """Made by connect(). One thread may iterate while any thread calls the methods.

    Iteration stops when the source ends, as a file does, or the client is closed.
    """

    def __init__(self, path: str, subscription: Message, reconnect: bool, timeout: Optional[float]) -> None:
        self._path = path
        self._subscription = subscription
        self._reconnect = reconnect
        self._timeout = timeout
        self._is_closed = False
        self._has_warned = False
        self._stream = cast(Optional[Stream], None)
        self._events = cast("weakref.WeakSet[Events]", weakref.WeakSet())
        self._request_lock = threading.Lock()
        # Requests have a connection of their own, so that a reply never waits behind frames.
        self._requests = cast(Optional[Connection], self._await_daemon(Deadline(timeout)))

    def __iter__(self) -> "Client":
        return self

    def __next__(self) -> Frame:
        received = self._receive(wants_points=False)
        if received is None:
            raise StopIteration
        message, daemon = received
        return Frame(message, daemon.epoch_us, daemon.run)

    def points(self) -> Iterator[Points]:
        """On the socket of `centroidd triangulate`, iterate over this in place of the client."""
        # A generator would be finished by its first Timeout.
        received = iter(lambda: self._receive(wants_points=True), None)
        return map(lambda pair: Points(pair[0], pair[1].run), received)

    def latest(self) -> Optional[Frame]:
        """The newest frame, at once, or None while no frames flow."""
        try:
            reply, daemon = self._request({"cmd": "latest", "fields": self._subscription["fields"]}, self._timeout)
        except Refused as refusal:
            if refusal.code == "no_frame":
                return None
            raise
        frame, classes = reply["frame"], self._subscription["classes"]
        if classes is not None:
            frame["objects"] = [found for found in frame["objects"] if found["class"] in classes]
        return Frame(frame, daemon.epoch_us, daemon.run)

    def events(self, since: Optional[int] = None) -> Events:
        """Every event of the zones and lines, once and in order: those numbered above `since`, or else from now on.

        After a lost connection it goes on where it was, or from the first event of a new run. It has a connection of
        its own, takes `reconnect` and `timeout` from this client, and ends when either is closed.
        """
        if self._is_closed:
            raise Error("the client is closed")
        events = Events(self._await_daemon, since, self._reconnect, self._timeout)
        self._events.add(events)
        return events

    def set(self, values: Mapping[str, Any], *, save: bool = False) -> int:
        """Changes all of the dotted keys or none, and returns the `rev` of the frames that follow from it.

        None unsets a key or a whole class. `save` also writes these keys to the daemon's configuration file.
        """
        reply, _ = self._request({"cmd": "set", "values": dict(values), "save": save}, SET_SECONDS)
        for warning in reply.get("warnings", ()):
            log.warning("%s", warning)
        return int(reply["rev"])

    def get(self) -> Dict[str, Any]:
        """The running configuration, in the shape of its file."""
        return dict(self._request({"cmd": "get"}, self._timeout)[0]["config"])

    def status(self) -> Dict[str, Any]:
        """Health and counters."""
        return dict(self._request({"cmd": "status"}, self._timeout)[0]["status"])

    def close(self) -> None:
        self._is_closed = True
        for events in list(self._events):
            events.close()
        for channel in (self._stream, self._requests):
            if channel is not None:
                channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, wants_points: bool) -> Optional[Tuple[Message, Connection]]:
        """The next frame or points and where they came from, or None at the end."""
        deadline = Deadline(self._timeout)
        while not self._is_closed:
            try:
                stream = self._subscribed(deadline)
                if stream.connection.is_rig != wants_points:
                    advice = "frames, and no points" if wants_points else "points; iterate over points()"
                    raise Error("{} serves {}".format(self._path, advice))
                message = stream.next_frame(deadline)
            except Unavailable:
                self._stream = None
                if not (self._reconnect or self._is_closed):
                    raise
            except Refused:
                self._stream = None
                raise
            else:
                if message is None:
                    break
                return message, stream.connection
        self._stream = None
        return None

    def _subscribed(self, deadline: Deadline) -> Stream:
        if self._stream is None:
            self._stream = Stream(self._await_daemon(deadline), self._subscription)
            # close() cannot have closed a stream that was not there yet.
            if self._is_closed:
                self._stream.close()
        return self._stream

    def _await_daemon(self, deadline: Deadline, is_given_up: Callable[[], bool] = lambda: False) -> Connection:
        while True:
            try:
                connection = Connection(self._path, deadline)
            except (Unavailable, Refused) as error:
                may_pass = not isinstance(error, Refused) or error.code == "busy"
                if self._is_closed or is_given_up() or not (self._reconnect and may_pass):
                    raise
                if deadline.seconds_left() == 0:
                    raise Timeout(str(error)) from None
                if not self._has_warned:
                    log.warning("%s; waiting", error)
                self._has_warned = True
                time.sleep(min(RETRY_SECONDS, deadline.seconds_left() or RETRY_SECONDS))
            else:
                self._has_warned = False
                return connection

    @contextlib.contextmanager
    def _turn_to_ask(self, timeout: Optional[float]) -> Iterator[None]:
        if not self._request_lock.acquire(timeout=-1 if timeout is None else timeout):
            raise Timeout("the daemon has not yet answered another thread's request")
        try:
            yield
        finally:
            self._request_lock.release()

    def _request(self, request: Message, timeout: Optional[float]) -> Tuple[Message, Connection]:
        """The reply, and where it came from. It never waits for a daemon to start, and never sends twice."""
        deadline = Deadline(timeout)
        with self._turn_to_ask(timeout):
            if self._is_closed:
                raise Error("the client is closed")
            # Between requests, all that can come is the end of the connection.
            if self._requests is None or self._requests.has_unread():
                self._requests = Connection(self._path, deadline)
            connection = self._requests
            try:
                connection.send(request)
                reply = connection.receive(deadline)
                while reply.get("type") != "reply":
                    reply = connection.receive(deadline)
            except BaseException:
                # A late reply would be taken for the next request's.
                self._requests = None
                raise
        return unless_refused(reply), connection
