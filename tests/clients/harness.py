"""Real daemons on a known scene, for every suite that run.sh runs. It must work on Python 3.5."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from mock_rig import MockRig

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.path.abspath(os.environ.get("CENTROIDD", str(ROOT / "target/debug/centroidd")))

# Only a failing test waits this long.
PATIENCE = 60

WIDTH, HEIGHT = 160, 120
GROUND = (20, 20, 20)
# Each is a colour and a box: x, y, width, height. The default class takes the first two.
WHITE = ((250, 250, 250), (100, 20, 30, 20))
YELLOW = ((240, 220, 30), (20, 70, 20, 10))
RED = ((200, 10, 20), (60, 50, 16, 16))


def centre(patch):
    x, y, width, height = patch[1]
    return (x + (width - 1) / 2, y + (height - 1) / 2)


def write_scene(path, patches=(WHITE, YELLOW, RED), size=(WIDTH, HEIGHT)):
    pixels = bytearray(GROUND * (size[0] * size[1]))
    for color, (x, y, width, height) in patches:
        for row in range(y, y + height):
            start = 3 * (row * size[0] + x)
            pixels[start : start + 3 * width] = bytes(color * width)
    path.write_bytes(b"P6 %d %d 255\n" % size + pixels)
    return path


def write_lens(folder):
    """A focal length of 200 pixels about (80, 60), with no distortion."""
    (folder / "lens.yaml").write_text(
        "camera_matrix: {rows: 3, cols: 3, data: [200, 0, 80, 0, 200, 60, 0, 0, 1]}\n"
        "distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}\n"
    )
    return str(folder / "lens.yaml")


def eventually(condition):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while True:
        result = condition()
        if result:
            return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_listening(family, address):
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Daemon:
    def __init__(self, spawn, folder, settings):
        self._spawn = spawn
        self.folder = folder
        self.socket = str(folder / "socket")
        self.config = folder / "config.toml"
        write_scene(folder / "scene.ppm")
        # A pause of the machine does not count as a stall.
        source = '[source]\ninput = "scene.ppm"\nloop = true\nstall_ms = 60000\nfps = 50\n'
        self.config.write_text("# Kept.\n" + source + settings)

    def start(self, *overrides):
        command = [BINARY, "run", "--config", self.config, "--socket", self.socket, "--set=compute.backend=cpu"]
        self.process = self._spawn(command + ["--set=" + override for override in overrides])
        eventually(lambda: self.process.poll() is not None or is_listening(socket.AF_UNIX, self.socket))
        assert self.process.poll() is None
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def talk(self, *requests):
        """Sends the requests, and gives each message that comes. It shares no code with the clients under test."""
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as stream:
            connection.settimeout(PATIENCE)
            connection.connect(self.socket)
            connection.sendall("".join(json.dumps(request) + "\n" for request in requests).encode())

            def messages():
                for line in stream:
                    message = json.loads(line.decode())
                    stream.read(message.get("attached", 0))
                    yield message

            yield messages()

    def ask(self, cmd, **members):
        with self.talk(dict(members, cmd=cmd)) as messages:
            reply = next(message for message in messages if message["type"] == "reply")
        assert reply["ok"], reply
        return reply

    def set(self, values):
        self.ask("set", values=values)

    def centroids(self):
        frame = self.ask("next", timeout_ms=PATIENCE * 1000)["frame"]
        return [(found["class"], (found["x"], found["y"])) for found in frame["objects"]]


@pytest.fixture
def scratch():
    """A folder whose path, unlike pytest's own, is short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder


@pytest.fixture
def spawn(scratch):
    """Starts processes that end with the test, before their folder goes."""
    processes = []

    def start(command, **options):
        processes.append(subprocess.Popen([str(word) for word in command], universal_newlines=True, **options))
        return processes[-1]

    yield start
    for process in reversed(processes):
        process.kill()
        process.wait()


@pytest.fixture
def make_daemon(spawn, scratch):
    """Makes a daemon, not yet started, with more TOML after its [source] table."""
    return lambda settings="": Daemon(spawn, Path(tempfile.mkdtemp(dir=scratch)), settings)


@pytest.fixture
def mock_rig(scratch):
    rig = MockRig(scratch + "/points").start()
    yield rig
    rig.kill()


@pytest.fixture
def daemon(make_daemon):
    started = make_daemon().start()
    started.centroids()
    return started
