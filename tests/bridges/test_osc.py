import itertools
import signal
import socket
import subprocess
import time

import pytest
from harness import PATIENCE, WHITE, YELLOW, centre
from mock_rig import point
from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_packet import OscPacket
from scenes import LOOPBACK, MARKERS, ODD_NAME, POSITION, ROTATION, find_camera, lose_camera, show_body, show_crowd


class Receiver:
    def __init__(self, port=0):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((LOOPBACK, port))
        self.socket.settimeout(PATIENCE)
        self.port = self.socket.getsockname()[1]
        self.address = f"{LOOPBACK}:{self.port}"

    def until(self, address, condition=lambda messages: True):
        """The address and arguments of each message of the next datagram that starts with `address`."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            self.datagram = self.socket.recv(65536)
            messages = [(each.message.address, each.message.params) for each in OscPacket(self.datagram).messages]
            if messages[0][0] == address and condition(messages):
                return messages
        raise TimeoutError(address)

    def await_state(self, state):
        self.until("/centroidd/state", lambda messages: messages[0][1] == [state])


@pytest.fixture
def receiver():
    receiver = Receiver()
    with receiver.socket:
        yield receiver


def test_a_frame_is_a_bundle_tagged_with_its_capture_time(daemon, bridge, receiver):
    daemon.set({"class": {ODD_NAME: {"min": 128}}})
    with daemon.talk({"cmd": "subscribe", "mode": "all"}) as live:
        epoch_us, _ = next(live)["epoch_us"], next(live)
        bridge("osc", f"localhost:{receiver.port}", "--name", "/stage/left")
        (_, (seq, count)), *objects = receiver.until("/stage/left/frame")
        frame = next(message for message in live if message.get("seq") == seq)
    assert count == 2
    assert objects == [
        ("/stage/left/object", [ODD_NAME, -1, *centre(it), it[1][2] * it[1][3]]) for it in (WHITE, YELLOW)
    ]
    assert OscBundle(receiver.datagram).timestamp == pytest.approx((frame["t_us"] + epoch_us) / 1e6, abs=0.005)


def test_a_crowd_is_split_into_numbered_parts(daemon, bridge, receiver):
    centres = show_crowd(daemon, 300)
    bridge("osc", receiver.address, "--max-bytes", 1400, "--max-fps", 2, "--immediate")
    parts = [receiver.until("/centroidd/frame")]
    assert 1300 < len(receiver.datagram) <= 1400 and receiver.datagram[8:16] == (1).to_bytes(8, "big")
    total = parts[0][1][1][1]
    parts += [receiver.until("/centroidd/frame") for _ in range(1, total)]
    assert [part[:2] for part in parts] == [
        [parts[0][0], ("/centroidd/part", [index, total])] for index in range(total)
    ]
    assert [tuple(arguments[2:4]) for part in parts for _, arguments in part[2:]] == centres


def test_a_body_follows_the_objects(daemon, bridge, receiver):
    show_body(daemon, ODD_NAME)
    bridge("osc", receiver.address)
    address, (name, *numbers) = receiver.until("/centroidd/frame")[-1]
    assert (address, name, numbers) == ("/centroidd/body", ODD_NAME, pytest.approx([*POSITION, *ROTATION, 0], abs=1e-3))


def test_it_outlasts_the_camera_the_daemon_and_the_receiver(daemon, bridge, receiver):
    daemon.kill()
    bridge("osc", receiver.address)
    faults = [
        (lambda: None, daemon.start),
        (lambda: lose_camera(daemon), lambda: find_camera(daemon)),
        (lambda: daemon.process.send_signal(signal.SIGSTOP), lambda: daemon.process.send_signal(signal.SIGCONT)),
        (daemon.kill, daemon.start),
    ]
    for cause, mend in faults:
        cause()
        receiver.await_state("blind")
        mend()
        receiver.await_state("streaming")
    receiver.socket.close()
    daemon.centroids()
    again = Receiver(receiver.port)
    with again.socket:
        again.until("/centroidd/frame")


def test_a_bridge_that_was_held_up_sends_no_backlog(daemon, bridge, receiver):
    process = bridge("osc", receiver.address)
    receiver.until("/centroidd/frame")
    process.send_signal(signal.SIGSTOP)
    first = daemon.ask("next")["frame"]["seq"]
    last = next(seq for _ in itertools.count() if (seq := daemon.ask("next")["frame"]["seq"]) > first + 25)
    process.send_signal(signal.SIGCONT)
    assert receiver.until("/centroidd/frame", lambda messages: messages[0][1][0] > first + 2)[0][1][0] >= last


def test_it_waits_for_a_class_and_says_so(daemon, bridge, receiver):
    process = bridge("osc", receiver.address, "--class", "lamp", stderr=subprocess.PIPE)
    assert "lamp" in process.stderr.readline()
    daemon.set({"class.lamp.min": 240, "class.rest.min": 128})
    assert [arguments[0] for _, arguments in receiver.until("/centroidd/frame")[1:]] == ["lamp"]


def test_a_rigs_points_are_bundled_and_split_like_objects_and_outlast_it(mock_rig, rig_bridge, receiver):
    rig_bridge("osc", receiver.address, "--max-bytes", 1024)
    (_, (n, count)), *points = receiver.until("/centroidd/points")
    assert points == [("/centroidd/point", [it["class"], it["id"], *it["position"], 0.25, 3]) for it in MARKERS]
    assert count == 3
    assert OscBundle(receiver.datagram).timestamp == pytest.approx(mock_rig.sent[n]["unix_us"] / 1e6, abs=1e-5)
    mock_rig.points = None
    receiver.await_state("blind")
    mock_rig.kill()
    mock_rig.start().points = [point(number, "led", [0, 0, 0]) for number in range(25)]
    parts = [receiver.until("/centroidd/points") for _ in range(2)]
    assert [part[1] for part in parts] == [("/centroidd/part", [index, 2]) for index in range(2)]
    assert [arguments[1] for part in parts for _, arguments in part[2:]] == list(range(25))
    receiver.await_state("streaming")


def test_wrong_calls_are_refused(refusal, receiver):
    assert "needs a port" in refusal("osc", LOOPBACK)
    assert "without spaces" in refusal("osc", receiver.address, "--name", "a*")
    assert "above 0" in refusal("osc", receiver.address, "--max-fps", "nan")
