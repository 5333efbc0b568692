"""The commands that follow a daemon for months, each with a check of what it passes on."""

import contextlib
import json
import socket
import sqlite3
import struct
import subprocess
import threading
import time

from camera import SPOT_PLACES, spot_of
from daemon import PATIENCE, wait_for
from witness import Event, event_of


class Follower:
    """A command that lasts as long as a `with` block. A thread runs `listen`, which fills `events`."""

    def __init__(self, daemon, *arguments):
        self.name, self.events, self.checked, self.failure = arguments[0], [], 0, None
        self.log = daemon.log.with_name(f"{self.name}.log")
        with self.log.open("w") as log:
            command = [daemon.process.args[0], *arguments, "--socket", str(daemon.socket)]
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log)
        threading.Thread(target=self.guard, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, kind, error, _):
        self.process.kill()
        self.process.wait()
        if error:
            print(f"The log of {self.name} ends:", *self.log.read_text().splitlines()[-5:], sep="\n  ")

    def guard(self):
        try:
            self.listen()
        except Exception as failure:
            self.failure = failure

    def listen(self):
        pass

    def wait_for(self, what, condition):
        def holds():
            assert self.process.poll() is None and not self.failure, f"{self.name}: {self.failure or 'it ended'}"
            return condition()

        wait_for(f"{what} from {self.name}", holds)

    def catch_up(self, witness):
        """While no frames flow."""
        due = witness.events[self.checked :]
        self.wait_for("every event", lambda: len(self.events) >= len(due))
        assert self.events == due, f"{self.name} has other events"
        self.checked += len(due)
        self.events.clear()

    def summary(self):
        return f"{self.checked} events"


class Printer(Follower):
    def __init__(self, daemon):
        super().__init__(daemon, "events", "--since", "0")

    def listen(self):
        for line in self.process.stdout:
            self.events.append(event_of(json.loads(line)))


class Logger(Follower):
    """It reads packed frames, and cuts its file to a size that holds several rounds."""

    MEGABYTES = 100

    def __init__(self, daemon):
        self.path = daemon.log.with_name("soak.db")
        self.frames = self.skipped = self.dropped = self.objects = 0
        super().__init__(daemon, "log", str(self.path), "--max-size", f"{self.MEGABYTES}MB")
        self.wait_for("the start", lambda: "logging" in self.log.read_text())

    def accounted(self):
        return self.frames + self.skipped + self.dropped

    def open(self):
        return contextlib.closing(sqlite3.connect(str(self.path), timeout=PATIENCE))

    def reaches(self, witness):
        """Whether the last frame and event are logged within two commits."""
        due, deadline = (witness.accounted() - 1, len(witness.events)), time.monotonic() + 0.9
        with self.open() as db:
            while db.execute("SELECT last_seq, last_n FROM runs").fetchone() != due:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.05)
        return True

    def catch_up(self, witness):
        with self.open() as db:

            def row(query):
                return db.execute(query, {"first": self.accounted(), "places": SPOT_PLACES}).fetchone()

            new = "WHERE run = 1 AND seq >= :first"
            frames, skipped, dropped, found = row(
                f"SELECT count(*), sum(skipped), sum(dropped), sum(found) FROM frames {new}"
            )
            is_right = "class = 'spot' AND x = seq % :places + 1 AND y = 11 AND area = 9"
            assert row(f"SELECT count(*), sum({is_right}) FROM objects {new}") == (found, frames), "objects differ"
            events = "SELECT n, seq, kind, id, direction FROM events WHERE run = 1 AND n > ? ORDER BY n"
            self.events = [Event(*event) for event in db.execute(events, [self.checked])]
        self.frames, self.skipped = self.frames + frames, self.skipped + skipped
        self.dropped, self.objects = self.dropped + dropped, self.objects + found
        assert (self.accounted(), self.dropped) == (witness.accounted(), witness.dropped), "the log lost frames"
        assert self.path.stat().st_size < 1.2e6 * self.MEGABYTES, "the log outgrew its limit"
        super().catch_up(witness)

    def summary(self):
        return f"{super().summary()}, and {self.frames} frames with {self.objects} objects; {self.skipped} skipped"


class Bridge(Follower):
    """The MQTT bridge, and just enough of a broker to hear it and to hang up on it."""

    CONNECT, PUBLISH, PING = 1, 3, 12
    # An odd number, so that the cut falls at any place in a batch.
    EVENTS_PER_CONNECTION = 3001

    def __init__(self, daemon):
        self.server = socket.socket()
        self.server.bind(("127.0.0.1", 0))
        self.server.listen()
        self.connections = self.repeats = self.newest = 0
        address, bookmark = f"127.0.0.1:{self.server.getsockname()[1]}", daemon.log.with_name("bookmark")
        super().__init__(daemon, "bridge", "mqtt", address, "--bookmark", str(bookmark))

    def listen(self):
        while True:
            with self.server.accept()[0] as connection, connection.makefile("rb") as stream:
                self.connections += 1
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                self.serve(connection, stream)

    def serve(self, connection, stream):
        for first, body in packets(stream):
            if first >> 4 == self.CONNECT:
                connection.sendall(b"\x20\x02\0\0")
            elif first >> 4 == self.PING:
                connection.sendall(b"\xd0\0")
            elif first >> 4 == self.PUBLISH:
                end = 2 + struct.unpack_from(">H", body)[0]
                if body[:end].endswith(b"/frame"):
                    self.hear_frame(json.loads(body[end:]))
                elif body[:end].endswith(b"/event"):
                    self.hear_event(event_of(json.loads(body[end + 2 :])))
                    if self.newest >= self.connections * self.EVENTS_PER_CONNECTION:
                        return
                    connection.sendall(b"\x40\x02" + body[end : end + 2])

    def hear_frame(self, frame):
        pass

    def hear_event(self, event):
        if event.n <= self.newest:
            self.repeats += 1
        else:
            self.newest = event.n
            self.events.append(event)


class SpotBridge(Bridge):
    """It follows the stand-in camera, each of whose frames has a spot in a known place."""

    frames = 0

    def hear_frame(self, frame):
        spots = [(spot["x"], spot["y"], spot["area"]) for spot in frame["objects"] if spot["class"] == "spot"]
        assert spots == [spot_of(frame["seq"])], frame
        self.frames += 1

    def summary(self):
        assert self.frames > 0, "the bridge sent no frame"
        return f"{super().summary()}, {self.repeats} twice, and {self.frames} frames in {self.connections} connections"


def packets(stream):
    """Each MQTT packet's first byte, and what follows its length."""
    for first in iter(lambda: stream.read(1), b""):
        length = 0
        for shift in range(0, 28, 7):
            byte = ord(stream.read(1))
            length |= (byte & 127) << shift
            if byte < 128:
                break
        yield ord(first), stream.read(length)
