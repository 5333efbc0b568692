import math
import os
import select
import socket
import subprocess
import termios
import time
import tty

import numpy as np
import pytest
from harness import PATIENCE, WHITE, YELLOW, centre, eventually, write_lens
from pymavlink.dialects.v20 import common as mavlink
from scenes import LOOPBACK, MARKERS, POSITION, ROTATION, find_camera, lose_camera, matrix, show_body, show_pacing

PATIENT = ["--max-age", PATIENCE]


class Autopilot:
    """pymavlink, on a file descriptor."""

    def __init__(self, descriptor):
        self.descriptor, self.waiting, self.passed = descriptor, [], []
        self.mav = mavlink.MAVLink(self, srcSystem=1, srcComponent=1)

    def write(self, packet):
        os.write(self.descriptor, packet)

    def until(self, kind):
        deadline = time.monotonic() + PATIENCE
        while not self.waiting or self.waiting[0].get_type() != kind:
            if self.waiting:
                self.passed.append(self.waiting.pop(0).get_type())
            else:
                assert select.select([self.descriptor], [], [], max(0, deadline - time.monotonic()))[0]
                self.waiting = self.mav.parse_buffer(os.read(self.descriptor, 4096)) or []
        return self.waiting.pop(0)

    def check_time(self):
        before = time.monotonic_ns()
        self.mav.sys_status_send(*[0] * 13)
        self.mav.timesync_send(0, 1234)
        answer = self.until("TIMESYNC")
        assert answer.ts1 == 1234 and before - 1000 <= answer.tc1 <= time.monotonic_ns()


@pytest.fixture
def udp():
    with socket.socket(type=socket.SOCK_DGRAM) as port:
        port.bind((LOOPBACK, 0))
        yield port


@pytest.fixture
def autopilot(udp):
    return Autopilot(udp.fileno())


@pytest.fixture
def start(daemon, bridge, udp):
    daemon.set({"calibration.file": write_lens(daemon.folder)})
    return lambda *words, **options: bridge("mavlink", f"udpout:{LOOPBACK}:{udp.getsockname()[1]}", *words, **options)


def tangents(patch):
    return ((centre(patch)[0] - 80) / 200, (centre(patch)[1] - 60) / 200)


def test_ardupilot_gets_the_angles_of_a_class_and_the_time(daemon, start, udp, autopilot):
    daemon.set({"class.lamp.min": 240, "class.pad.min": 128, "class.pad.max": 239})
    with daemon.talk({"cmd": "subscribe", "mode": "all"}) as live:
        next(live), next(live)
        start("--class", "pad", "--system", 7, *PATIENT)
        heartbeat, target = autopilot.until("HEARTBEAT"), autopilot.until("LANDING_TARGET")
        assert next(it["t_us"] for it in live if it.get("t_us", 0) >= target.time_usec) == target.time_usec
    assert (heartbeat.type, heartbeat.autopilot) == (mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID)
    assert (target.get_srcSystem(), target.get_srcComponent()) == (7, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
    assert (target.angle_x, target.angle_y) == pytest.approx([math.atan(it) for it in tangents(YELLOW)])
    assert (target.frame, target.position_valid, target.distance) == (mavlink.MAV_FRAME_BODY_FRD, 0, 0)
    udp.connect(udp.recvfrom(512, socket.MSG_PEEK)[1])
    autopilot.check_time()


def test_px4_gets_tangents(start, autopilot):
    start("--px4", *PATIENT)
    target = autopilot.until("LANDING_TARGET")
    assert (target.angle_x, target.angle_y) == pytest.approx(tangents(WHITE))


@pytest.mark.parametrize("px4", [[], ["--px4"]])
def test_a_body_is_in_metres_forward_right_and_down(daemon, start, autopilot, px4):
    show_body(daemon, "pad")
    start("--body", "pad", "--unit", 0.001, *px4, *PATIENT)
    target = autopilot.until("LANDING_TARGET")
    assert target.distance == pytest.approx(np.linalg.norm(POSITION) / 1000)
    if px4:
        assert (target.angle_x, target.angle_y, target.position_valid) == pytest.approx((0.01, -0.02, 0), abs=1e-6)
        return
    to_vehicle = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    assert (target.x, target.y, target.z, target.position_valid) == pytest.approx((0.02, 0.01, 1, 1), abs=1e-6)
    assert matrix(target.q) == pytest.approx(to_vehicle @ matrix(ROTATION), abs=1e-5)


@pytest.mark.parametrize(
    "values, words, said",
    [
        ({"class.bright.min": 255}, PATIENT, "frames flow"),
        ({}, ["--max-age", 1e-9], "--max-age"),
        ({"calibration.file": None}, PATIENT, "calibration.file"),
        ({}, ["--body", "pad"], 'no body "pad"'),
    ],
)
def test_no_target_is_sent_without_a_fresh_sighting(daemon, start, autopilot, values, words, said):
    daemon.set(values)
    process = start(*words, stderr=subprocess.PIPE)
    autopilot.until("HEARTBEAT"), autopilot.until("HEARTBEAT")
    process.kill()
    assert autopilot.passed == [] and said in process.stderr.read()


def test_the_pilot_hears_of_a_lost_camera_and_of_events(daemon, start, autopilot):
    start(*PATIENT)
    autopilot.until("LANDING_TARGET")
    lose_camera(daemon)
    lost = autopilot.until("STATUSTEXT")
    assert (lost.severity, lost.text) == (mavlink.MAV_SEVERITY_WARNING, "camera lost: centroidd")
    find_camera(daemon)
    assert autopilot.until("STATUSTEXT").text == "camera back: centroidd"
    show_pacing(daemon)
    eventually(lambda: autopilot.until("STATUSTEXT").text.startswith("door cross forward: bright "))


def test_a_listening_bridge_follows_an_autopilot_that_restarts(daemon, bridge, udp):
    daemon.set({"calibration.file": write_lens(daemon.folder)})
    address = udp.getsockname()
    process = bridge("mavlink", f"udpin:{LOOPBACK}:{address[1]}", *PATIENT, stderr=subprocess.PIPE)
    assert any("in use" in line for line in process.stderr)
    udp.close()
    assert any("connected" in line for line in process.stderr)
    for _ in range(2):
        with socket.socket(type=socket.SOCK_DGRAM) as port:
            port.connect(address)
            port.send(b"")
            autopilot = Autopilot(port.fileno())
            autopilot.check_time()
            autopilot.until("LANDING_TARGET")


def test_a_serial_line_is_set_up_paced_and_found_again(daemon, bridge, tmp_path):
    daemon.set({"calibration.file": write_lens(daemon.folder)})
    device = tmp_path / "ttyUSB0"
    bridge("mavlink", device, "--baud", 9600, *PATIENT)
    for _ in range(2):
        far, near = os.openpty()
        tty.setraw(near)
        device.symlink_to(os.ttyname(near))
        autopilot = Autopilot(far)
        began = time.monotonic()
        for _ in range(6):
            autopilot.until("LANDING_TARGET")
        # Five targets of 71 bytes take 0.37 s at this speed, and the daemon has them in 0.1 s.
        assert time.monotonic() - began > 0.3 and termios.tcgetattr(near)[5] == termios.B9600
        autopilot.check_time()
        device.unlink()
        os.close(far), os.close(near)


def test_a_rigs_only_marker_is_the_vehicles_position(mock_rig, rig_bridge, udp, autopilot):
    port = f"udpout:{LOOPBACK}:{udp.getsockname()[1]}"
    process = rig_bridge("mavlink", port, "--unit", 0.001, *PATIENT, stderr=subprocess.PIPE)
    assert any("several markers" in line for line in process.stderr)
    autopilot.until("HEARTBEAT")
    mock_rig.points = MARKERS[1:2]
    seen = autopilot.until("VISION_POSITION_ESTIMATE")
    assert (seen.x, seen.y, seen.z, seen.reset_counter) == pytest.approx((0.05, 0.04, -0.06, 1))
    assert all(map(math.isnan, [seen.roll, seen.pitch, seen.yaw, seen.covariance[0]]))
    unix_us = seen.usec + (time.time_ns() - time.monotonic_ns()) // 1000
    first = min(it["unix_us"] for it in list(mock_rig.sent.values()) if it["points"] == MARKERS[1:2])
    assert unix_us > first - 2000
    assert min(abs(it["unix_us"] - unix_us) for it in list(mock_rig.sent.values())) < 2000
    mock_rig.points = None
    assert autopilot.until("STATUSTEXT").text == "camera lost: centroidd"


def test_wrong_calls_are_refused(refusal, tmp_path):
    assert "udpout:HOST:PORT" in refusal("mavlink", "ttyTHS1")
    assert "--baud" in refusal("mavlink", f"{tmp_path}/tty,57600")
