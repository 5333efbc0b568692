"""`triangulate` on live cameras: real daemons, bridges and a broker, which are killed and started again."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from harness import BINARY, ROOT, eventually, is_listening
from scenes import LOOPBACK
from test_mqtt import Broker

WIDTH, HEIGHT, FOCAL = 160, 120, 150
# Side by side, and all looking along z.
CENTRES = {"left": [-0.4, 0, 0], "top": [0, -0.3, 0], "right": [0.4, 0, 0]}
# A pause of the machine is neither a stall nor a skew.
PATIENT = ["--max-wait", 1000, "--max-skew", 1000]


def markers(seconds):
    """Slow, so that it matters little when a frame is written."""
    swing = 0.1 * np.sin(0.3 * seconds)
    return np.array([[-0.2 + swing, -0.3, 2.0], [0.2, 0.1 + swing, 2.2]])


def picture(centre):
    pixels = np.zeros((HEIGHT, WIDTH))
    for x, y, z in markers(time.monotonic()) - centre:
        down, across = np.arange(HEIGHT) - 60 - FOCAL * y / z, np.arange(WIDTH) - 80 - FOCAL * x / z
        pixels += 240 * np.outer(np.exp(-(down**2) / 5), np.exp(-(across**2) / 5))
    return pixels.astype(np.uint8).tobytes()


def film(pipe, centre):
    with contextlib.suppress(OSError), open(pipe, "wb", buffering=0) as stream:
        stream.write(b"YUV4MPEG2 W%d H%d F40:1 Cmono\n" % (WIDTH, HEIGHT))
        while True:
            stream.write(b"FRAME\n" + picture(centre))
            time.sleep(0.025)


class Rig:
    def __init__(self, spawn, folder):
        self.spawn, self.folder, self.daemons, self.messages = spawn, Path(folder), {}, []
        self.write()

    def write(self, width=WIDTH):
        lens = {"camera_matrix": [[FOCAL, 0, 80], [0, FOCAL, 60], [0, 0, 1]], "distortion_coefficients": [0] * 5}
        camera = {**lens, "image_width": width, "image_height": HEIGHT, "rotation": np.eye(3).tolist()}
        cameras = {name: {**camera, "translation": [-x for x in centre]} for name, centre in CENTRES.items()}
        (self.folder / "rig.json").write_text(json.dumps({"cameras": cameras}))

    def socket(self, name):
        return self.folder / f"{name}.sock"

    def start(self, *names):
        settings = ["source.input=-", "source.stall_ms=60000", "compute.backend=cpu", "track.enabled=true"]
        settings += ["class.led.min=20", "class.led.baseline=19", "class.led.weighting=intensity"]
        for name in names:
            reading, writing = os.pipe()
            command = [BINARY, "run", "--socket", self.socket(name), *(f"--set={setting}" for setting in settings)]
            self.daemons[name] = self.spawn(command, stdin=reading)
            os.close(reading)
            threading.Thread(target=film, args=(writing, CENTRES[name]), daemon=True).start()

    def kill(self, name):
        self.daemons[name].kill()
        self.daemons[name].wait()

    def triangulate(self, source, *more):
        sources = [f"{name}={source(name)}" for name in CENTRES]
        command = [BINARY, "triangulate", "--rig", self.folder / "rig.json", *sources, *PATIENT, *more]
        with open(self.folder / "log", "w") as log:
            self.process = self.spawn(command, stdout=subprocess.PIPE, stderr=log)
        self.listen(self.process.stdout)

    def listen(self, lines):
        read = (json.loads(line) for line in lines if line.endswith("\n"))
        threading.Thread(target=lambda: [self.messages.append(message) for message in read], daemon=True).start()

    def log(self):
        return (self.folder / "log").read_text()

    def next(self, condition):
        start = len(self.messages)
        return eventually(lambda: [message for message in self.messages[start:] if condition(message)])[0]

    def sees(self, cameras, **members):
        """Waits until both markers are where they should be, and returns their ids."""

        def is_right(message):
            points = sorted(message.get("points", []), key=lambda point: point["position"][1])
            return (
                [point["cameras"] for point in points] == [cameras] * 2
                and np.allclose([point["position"] for point in points], markers(message["t_us"] / 1e6), atol=0.005)
                and abs(message["unix_us"] - message["t_us"] - (time.time() - time.monotonic()) * 1e6) < 1e5
                and all(message.get(name) == value for name, value in members.items())
            )

        return [point["id"] for point in self.next(is_right)["points"]]


@pytest.fixture
def rig(spawn, scratch):
    return Rig(spawn, scratch)


def test_daemons_start_late_freeze_and_are_killed(rig):
    rig.triangulate(rig.socket)
    eventually(lambda: 'waiting for the camera "right"' in rig.log())
    rig.start(*CENTRES)
    ids = rig.sees(3, unused=None, paced_by=None)

    rig.daemons["top"].send_signal(signal.SIGSTOP)
    assert rig.sees(2, unused={"top": "stalled"}) == ids
    rig.daemons["top"].send_signal(signal.SIGCONT)
    assert rig.sees(3) == ids

    rig.kill("left")
    rig.sees(2, unused={"left": "stalled"}, paced_by="top")
    rig.start("left")
    rig.sees(3, paced_by=None)
    numbers = [message["n"] for message in rig.messages]
    assert numbers == sorted(set(numbers)) and numbers[0] == 0
    jsonschema.validate(rig.messages[-1], json.loads((ROOT / "schemas/message.schema.json").read_text()))
    rig.process.terminate()
    assert rig.process.wait() == 0


def test_a_camera_of_another_size_is_named(rig):
    rig.write(width=320)
    rig.start("top")
    rig.triangulate(rig.socket)
    assert rig.process.wait(60) == 2
    assert '"top" does not match the rig file: its frames are 160×120' in rig.log()


def test_boards_outlast_their_broker_and_each_other(rig, spawn, tmp_path):
    broker = Broker(spawn, tmp_path).start()
    host = f"{LOOPBACK}:{broker.port}"
    rig.start(*CENTRES)
    for name in CENTRES:
        spawn([BINARY, "bridge", "mqtt", host, "--board", name, "--max-fps", 1000, "--socket", rig.socket(name)])
    rig.triangulate(lambda name: f"mqtt://{host}/centroidd/{name}" + "/frame" * (name == "top"))
    rig.sees(3)
    broker.kill()
    eventually(lambda: 'waiting for the camera "left" at the broker' in rig.log())
    rig.kill("right")
    broker.start()
    rig.sees(2, unused={"right": "stalled"})
    rig.start("right")
    rig.sees(3, unused=None)


@pytest.mark.parametrize(("name", "seconds", "side"), [("right", 30, "ahead of"), ("left", -30, "behind")])
def test_a_board_whose_clock_is_wrong_is_left_out_until_it_is_set(rig, spawn, tmp_path, name, seconds, side):
    broker, error = Broker(spawn, tmp_path).start(), [seconds]
    host = f"{LOOPBACK}:{broker.port}"
    rig.start(*CENTRES)
    spawn([BINARY, "bridge", "mqtt", host, "--board", "true", "--max-fps", 1000, "--socket", rig.socket(name)])

    def relay(client, _, message):
        frame = json.loads(message.payload)
        client.publish("wrong", json.dumps({**frame, "unix_time": frame["unix_time"] + error[0]}))

    broker.reader.message_callback_add("centroidd/true/frame", relay)
    rig.triangulate(lambda camera: f"mqtt://{host}/wrong" if camera == name else rig.socket(camera))
    rig.sees(2, unused={name: "clock"})
    assert f'"{name}" is left out: by when its frames come' in rig.log() and f" s {side} the others" in rig.log()
    broker.reader.publish("wrong", "no frame")
    eventually(lambda: '"wrong" has a message that is not a frame' in rig.log())
    error[0] = 0
    rig.sees(3, unused=None, paced_by=None)


def test_the_points_are_served_and_a_rig_without_cameras_says_so(rig):
    path = str(rig.socket("points"))
    rig.start("left", "top")
    rig.triangulate(rig.socket, "--serve", path)
    eventually(lambda: is_listening(socket.AF_UNIX, path))
    with socket.socket(socket.AF_UNIX) as client, socket.socket(socket.AF_UNIX) as stuck:
        for connection in client, stuck:
            connection.connect(path)
            connection.sendall(b'{"cmd":"status","id":1}\n{"cmd":"subscribe"}\n')
        client.shutdown(socket.SHUT_WR)
        rig.listen(client.makefile())
        rig.sees(2, unused={"right": "waiting"})
        hello, refusal, reply = rig.messages[:3]
        assert (hello["backend"], refusal["id"], refusal["error"]["code"], reply["ok"]) == (
            "rig",
            1,
            "bad_request",
            True,
        )
        rig.kill("top")
        rig.next(lambda message: message["type"] == "heartbeat" and "top (stalled)" in message.get("reason", ""))
        assert b'"type":"points"' not in stuck.recv(1 << 20)
        rig.start("top")
        rig.sees(2)
        rig.process.terminate()
        assert rig.process.wait() == 0 and not os.path.exists(path)
