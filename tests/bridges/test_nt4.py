import math
import signal
import subprocess
import time

import pytest
from harness import WHITE, YELLOW, centre, eventually, free_port, write_lens
from peers import Peer
from scenes import LOOPBACK, MARKERS, ODD_NAME, POSITION, ROTATION, find_camera, lose_camera, show_body

XS = [centre(WHITE)[0], centre(YELLOW)[0]]


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def robot(spawn, port, tmp_path):
    return lambda: Peer(spawn, "nt4_server.py", port, tmp_path)


def test_arrays_come_in_the_servers_time(daemon, bridge, robot, port):
    classes = {ODD_NAME: {"min": 128}, "none": {"min": 255}}
    daemon.set({"class": classes, "calibration.file": write_lens(daemon.folder), "track.enabled": True})
    server = robot()
    with daemon.talk({"cmd": "subscribe", "mode": "all"}) as live:
        next(live), next(live)
        bridge("nt4", f"{LOOPBACK}:{port}", "--name", "front")
        eventually(lambda: len(server.all("/front/seq")) > 30)
        seqs = {message["value"]: message["t_us"] for message in server.all("/front/seq")}
        errors = []
        while len(errors) < len(seqs):
            frame = next(live)
            errors += [abs(seqs[frame["seq"]] - frame["t_us"])] if frame.get("seq") in seqs else []
    # Well under a frame's 20 ms.
    assert min(errors) < 2000

    def last(leaf):
        return server.await_last(f"/front/a%2Fb %2B%23/{leaf}")["value"]

    assert (last("x"), last("y"), last("area")) == (XS, [centre(WHITE)[1], centre(YELLOW)[1]], [600, 200])
    assert last("id") == [found["id"] for found in frame["objects"]]
    assert last("yaw") == pytest.approx([math.degrees(math.atan((x - 80) / 200)) for x in XS])
    assert last("pitch") == pytest.approx([math.degrees(math.atan((60 - y) / 200)) for y in last("y")])
    assert server.await_last("/front/none/x")["value"] == []


def test_no_array_outlasts_what_it_showed(daemon, bridge, robot, port):
    show_body(daemon, "goal")
    server = robot()
    bridge("nt4", f"{LOOPBACK}:{port}")
    pose = server.await_last("/centroidd/goal/pose", bool)["value"]
    assert pose == pytest.approx([*POSITION, *ROTATION], abs=1e-3)
    for hide, restore, state in [
        (lambda: lose_camera(daemon), lambda: find_camera(daemon), "blind"),
        (lambda: daemon.set({"class.lamp.min": 255}), lambda: daemon.set({"class.lamp.min": 128}), "streaming"),
    ]:
        hide()
        for topic in ["goal/pose", "lamp/x", "lamp/yaw"]:
            server.await_last(f"/centroidd/{topic}", lambda values: values == [])
        server.await_last("/centroidd/state", state.__eq__)
        restore()
        server.await_last("/centroidd/lamp/x", bool)


def test_it_outlasts_a_server_that_is_late_killed_or_frozen(daemon, bridge, robot, port):
    process = bridge("nt4", f"{LOOPBACK}:{port}", stderr=subprocess.PIPE)

    def await_log(words):
        assert any(words in line for line in process.stderr)

    await_log("refused")
    for _ in range(2):
        server = robot()
        server.await_last("/centroidd/bright/x", XS.__eq__)
        server.kill()
    server = robot()
    server.await_last("/centroidd/seq")
    server.process.send_signal(signal.SIGSTOP)
    frozen_at = daemon.ask("next")["frame"]["seq"]
    await_log("stopped answering")
    thawed_at = daemon.ask("next")["frame"]["seq"]
    server.process.send_signal(signal.SIGCONT)
    server.await_last("/centroidd/seq", lambda seq: seq > thawed_at)
    assert not [it for it in server.all("/centroidd/seq") if frozen_at + 25 < it["value"] < thawed_at]


def test_a_rigs_points_are_arrays_by_class_in_the_servers_time(mock_rig, rig_bridge, robot, port):
    server = robot()
    rig_bridge("nt4", f"{LOOPBACK}:{port}")
    eventually(lambda: len(server.all("/centroidd/seq")) > 30)
    epoch_us = (time.time_ns() - time.monotonic_ns()) // 1000
    errors = [it["t_us"] + epoch_us - mock_rig.sent[it["value"]]["unix_us"] for it in server.all("/centroidd/seq")]
    assert min(map(abs, errors)) < 2000
    odd = {"x": [1.5, 7], "y": [-2, 8], "z": [300, 9], "id": [3, 9], "error": [0.25] * 2, "cameras": [3] * 2}
    assert {leaf: server.await_last(f"/centroidd/a%2Fb %2B%23/{leaf}")["value"] for leaf in odd} == odd
    assert server.await_last("/centroidd/led/z")["value"] == MARKERS[1]["position"][2:]
    mock_rig.points = None
    server.await_last("/centroidd/led/z", [].__eq__)
    server.await_last("/centroidd/state", "blind".__eq__)


def test_wrong_calls_are_refused(refusal, port):
    assert "required" in refusal("nt4")
    assert "--name" in refusal("nt4", f"{LOOPBACK}:{port}", "--name", "a//b")
