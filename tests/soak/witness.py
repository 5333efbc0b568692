"""A subscriber that checks every frame, and works out for itself which events each must have."""

import collections
import threading

from camera import MARKERS, PLATE, spot_of
from daemon import wait_for

LINE_X, ZONE_X, RADIUS, MARGIN = 20.5, 36.5, 8, 3
COUNTING = f"""
zone.patch = {{ circle = [{ZONE_X}, 11, {RADIUS}], classes = ["spot"] }}
line.gate = {{ points = [[{LINE_X}, 0], [{LINE_X}, 31]], classes = ["spot"] }}
"""
# In pixels, so each body lies a focal length away, which is half the width of a frame that spans 90 degrees.
BODIES = {
    "calibration.fov": 90,
    "class.marker": {"min": 110, "max": 130},
    "class.plate": {"min": 80, "max": 100},
    "body.stars": {"class": "marker", "markers": [[x, y, 0] for x, y in MARKERS]},
    "body.board": {"class": "plate", "corners": [[x, y, 0] for x, y in PLATE]},
}

Event = collections.namedtuple("Event", "n seq kind id direction")


def event_of(message, seq=None):
    return Event(message["n"], message.get("seq", seq), message["kind"], message["id"], message.get("direction"))


class Tally:
    """The manual's rules for counting, for one track at a time."""

    def __init__(self):
        self.totals, self.inside, self.is_right = collections.Counter(), set(), {}
        self.add([], None)

    def due(self, track, x):
        depth, is_new = RADIUS - abs(x - ZONE_X), track not in self.is_right
        if track not in self.inside and depth > (0 if is_new else MARGIN):
            yield "enter", None
        if track in self.inside and depth < -MARGIN:
            yield "leave", None
        was_right = self.is_right.setdefault(track, None)
        if abs(x - LINE_X) > MARGIN:
            self.is_right[track] = x > LINE_X
            if was_right == (x < LINE_X):
                yield "cross", "backward" if was_right else "forward"

    def check(self, frame, events):
        track, x = frame["objects"][0]["id"], frame["objects"][0]["x"]
        due = sorted(self.due(track, x))
        if due or events:
            assert due == sorted((event.kind, event.direction) for event in events if event.id == track), (due, frame)
            self.add(events, track)
        assert (frame["zones"], frame["lines"]) == self.shown, (self.shown, frame)

    def add(self, events, track):
        for event in events:
            # Any other track can only have ended.
            assert event.id == track or event.kind == "leave", event
            self.totals[event.direction or event.kind] += 1
            if event.kind != "cross":
                (self.inside.add if event.kind == "enter" else self.inside.remove)(event.id)
        zone = {"inside": len(self.inside), "entered": self.totals["enter"], "left": self.totals["leave"]}
        line = {"forward": self.totals["forward"], "backward": self.totals["backward"]}
        self.shown = ({"patch": zone}, {"gate": line})


class Witness:
    def __init__(self, client, pool):
        self.received = self.dropped = self.rev = self.poses = 0
        self.state, self.tally, self.events = None, Tally(), []
        self.awaited, self.has_come = None, threading.Event()
        client.ask("subscribe", mode="all", classes=["spot"])
        self.watching = pool.submit(self.watch, client)

    def accounted(self):
        return self.received + self.dropped

    def watch(self, client):
        for message in iter(client.read, None):
            self.state = message.get("state", self.state)
            if message["type"] == "frame":
                self.check(message)

    def check(self, frame):
        seq = frame["seq"]
        assert seq == self.accounted() + frame["dropped"] and not frame["skipped"], frame
        spots = [(spot["x"], spot["y"], spot["area"]) for spot in frame["objects"]]
        assert spots == [spot_of(seq)] and frame["rev"] >= self.rev, frame
        events = [event_of(event, seq) for event in frame["events"]]
        self.tally.check(frame, events)
        for event in events:
            self.events.append(event)
            assert event.n == len(self.events), frame
        if "bearing" in frame["objects"][0]:
            self.check_bodies(frame)
        self.rev = frame["rev"]
        self.dropped += frame["dropped"]
        self.received += 1
        if seq == self.awaited:
            self.has_come.set()

    def check_bodies(self, frame):
        width, height = frame["width"], frame["height"]
        assert [body["name"] for body in frame["bodies"]] == ["board", "stars"], frame
        for x, y, z in (body["position"] for body in frame["bodies"]):
            assert abs(x + (width - 1) / 2) + abs(y + (height - 1) / 2) + abs(z - width / 2) < 0.01, frame
        self.poses += 2

    def await_frame(self, seq):
        """It sleeps, as polling would take the interpreter from the thread that checks."""
        self.has_come.clear()
        self.awaited = seq
        self.wait_for("every frame", lambda: self.accounted() > seq or self.has_come.wait(1))

    def wait_for(self, what, condition):
        wait_for(what, lambda: self.watching.result() if self.watching.done() else condition())
