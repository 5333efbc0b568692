"""The examples, each with a real daemon and a real peer."""

import getpass
import json
import math
import os
import shutil
import socket
import subprocess
import sys

import paho.mqtt.client as mqtt
import pytest
from harness import PATIENCE, RED, ROOT, WHITE, YELLOW, centre, eventually, free_port, is_listening, write_lens
from pymavlink.dialects.v20 import common as mavlink

EXAMPLES = ROOT / "clients/examples"
LOOPBACK = "127.0.0.1"


def test_the_c_client_prints_the_largest_object(daemon, spawn, tmp_path):
    program = tmp_path / "largest"
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", EXAMPLES / "largest.c", "-lcjson", "-o", program], check=True)
    client = spawn([program, daemon.socket], stdout=subprocess.PIPE)
    assert tuple(map(float, client.stdout.readline().split()[1:])) == centre(WHITE)
    daemon.set({"class.bright.min": 255})
    eventually(lambda: client.stdout.readline().endswith(" none\n"))
    daemon.kill()
    client.stdout.read()
    assert client.wait() == 1


@pytest.fixture
def autopilot():
    with socket.socket(type=socket.SOCK_DGRAM) as port:
        port.bind((LOOPBACK, 0))
        port.settimeout(PATIENCE)
        yield port


def start_bridge(spawn, daemon, autopilot, *arguments, **options):
    link = f"udpout:{LOOPBACK}:{autopilot.getsockname()[1]}"
    command = [sys.executable, EXAMPLES / "mavlink_landing_target.py", link, "--socket", daemon.socket]
    return spawn([*command, "--max-age", PATIENCE, *arguments], **options)


def receive(autopilot):
    return mavlink.MAVLink(None).decode(bytearray(autopilot.recv(512)))


def test_the_mavlink_bridge_sends_the_bearing_of_its_class(daemon, spawn, autopilot):
    daemon.set({"calibration.file": write_lens(daemon.folder)})
    daemon.set({"class.lamp.min": 240, "class.pad.min": 128, "class.pad.max": 239})
    start_bridge(spawn, daemon, autopilot, "--class", "pad", "--system", 7)
    heartbeat, target = receive(autopilot), receive(autopilot)
    assert (heartbeat.get_type(), target.get_type(), target.get_srcSystem()) == ("HEARTBEAT", "LANDING_TARGET", 7)
    x, y = centre(YELLOW)
    assert (target.angle_x, target.angle_y) == pytest.approx((math.atan((x - 80) / 200), math.atan((y - 60) / 200)))
    assert (target.frame, target.position_valid) == (mavlink.MAV_FRAME_BODY_FRD, 0)


def test_the_mavlink_bridge_sends_px4_tangents(daemon, spawn, autopilot):
    daemon.set({"calibration.file": write_lens(daemon.folder)})
    start_bridge(spawn, daemon, autopilot, "--px4")
    _, target = receive(autopilot), receive(autopilot)
    x, y = centre(WHITE)
    assert (target.angle_x, target.angle_y) == pytest.approx(((x - 80) / 200, (y - 60) / 200))


@pytest.mark.parametrize("threshold, max_age", [(255, PATIENCE), (128, 0)])
def test_the_mavlink_bridge_sends_no_target_for_an_empty_or_old_frame(daemon, spawn, autopilot, threshold, max_age):
    daemon.set({"calibration.file": write_lens(daemon.folder)})
    daemon.set({"class.bright.min": threshold})
    start_bridge(spawn, daemon, autopilot, "--max-age", max_age)
    assert [receive(autopilot).get_type() for _ in range(2)] == ["HEARTBEAT"] * 2


def test_the_mavlink_bridge_asks_for_a_calibration(daemon, spawn, autopilot):
    bridge = start_bridge(spawn, daemon, autopilot, stderr=subprocess.PIPE)
    assert "calibration.file" in bridge.communicate(timeout=PATIENCE)[1]
    assert bridge.returncode == 1


class Broker:
    """A Mosquitto, and the last message on each of its topics."""

    def __init__(self, spawn, folder, more_settings=""):
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        if not program:
            pytest.skip("Mosquitto is not installed")
        self.port = free_port()
        config = folder / "mosquitto.conf"
        config.write_text(f"listener {self.port} {LOOPBACK}\nallow_anonymous true\n{more_settings}")
        self._launch = lambda: spawn([program, "-c", config])

    def start(self):
        self._process, self.last = self._launch(), {}
        eventually(lambda: is_listening(socket.AF_INET, (LOOPBACK, self.port)))
        self._reader = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self._reader.on_message = lambda _, __, message: self.last.update({message.topic: message.payload.decode()})
        self._reader.connect(LOOPBACK, self.port)
        self._reader.subscribe("centroidd/#")
        self._reader.loop_start()

    def stop(self):
        self._reader.disconnect()
        self._reader.loop_stop()
        self._process.kill()
        self._process.wait()

    def await_states(self, **states):
        eventually(lambda: all(self.last.get(f"centroidd/{board}/state") == it for board, it in states.items()))


def test_boards_share_a_broker_and_survive_each_others_faults(make_daemon, spawn, tmp_path):
    broker = Broker(spawn, tmp_path)
    sees = {"a": (WHITE, "min = 240"), "b": (YELLOW, "min = 128\nmax = 239"), "c": (RED, "min = 50\nmax = 127")}
    daemons = {board: make_daemon(f"[class.it]\n{bounds}").start() for board, (_, bounds) in sees.items()}
    command = [sys.executable, EXAMPLES / "mqtt_publish.py", LOOPBACK, "--port", broker.port]
    bridges = {board: spawn([*command, "--board", board, "--socket", daemons[board].socket]) for board in sees}

    broker.start()
    broker.await_states(a="streaming", b="streaming", c="streaming")
    for board, (patch, _) in sees.items():
        frame = json.loads(eventually(lambda board=board: broker.last.get(f"centroidd/{board}/frame")))
        assert [(found["x"], found["y"]) for found in frame["objects"]] == [centre(patch)]
        assert frame["unix_time"] > 1e9

    daemons["a"].kill()
    bridges["b"].kill()
    broker.await_states(a="blind", b="offline", c="streaming")

    broker.stop()
    daemons["a"].start()
    broker.start()
    broker.await_states(a="streaming", c="streaming")
    broker.stop()


def test_the_mqtt_bridge_uses_tls_or_says_why_it_cannot(daemon, spawn, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    names = ["-subj", "/CN=broker", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    subprocess.run(["openssl", "req", "-x509", "-nodes", "-keyout", key, "-out", certificate, *names], check=True)
    listener = f"listener {port} {LOOPBACK}\ncertfile {certificate}\nkeyfile {key}\n"
    # Started as root, Mosquitto would become a user that cannot read these.
    broker = Broker(spawn, tmp_path, f"user {getpass.getuser()}\n{listener}")
    broker.start()
    eventually(lambda: is_listening(socket.AF_INET, (LOOPBACK, port)))

    def start(*options):
        command = [sys.executable, EXAMPLES / "mqtt_publish.py", LOOPBACK, "--port", port, "--socket", daemon.socket]
        return spawn([*command, *options], stderr=subprocess.PIPE)

    assert "certificate verify failed" in start("--board", "wary", "--tls").stderr.readline()
    start("--board", "secure", "--ca-file", certificate)
    broker.await_states(secure="streaming")
    assert "has closed" in start("--board", "plain").stderr.readline()
    broker.stop()
