#!/usr/bin/env python3
"""Runs a daemon through a million frames, 500 changes of settings, 500 clients and 100 losses of its source.

It needs only the binary and Python 3.6, so it can be copied to any board.
"""

import argparse
import contextlib
import fcntl
import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Only a hang takes this long.
PATIENCE = 120
F_SETPIPE_SZ = 1031
ROUNDS = 100
FRAMES_PER_STEP = 2000
SPOT_PLACES = 50
# Width, height, Y4M layout and chroma samples a pixel. Each new source has the other, so buffers are made anew.
LAYOUTS = [(64, 32, "420", 0.5), (96, 48, "444", 2)]
# How far each gauge may rise above its highest reading in the first fifth of the rounds.
ALLOWANCE = {"descriptors": 0, "threads": 0, "resident kB": 3072, "private kB": 3072, "GPU MiB": 4}

# A round has a step for each change and its visitor, and ends with the settings that it began with.
CHANGES = [
    {"class.red": {"kind": "color", "hue": [340, 20], "open": 1}, "track.enabled": True},
    {"class.moving": {"kind": "background", "median_frames": 3, "learn_rate": 0.01}, "detect.connectivity": 4},
    {"class.uneven": {"kind": "local", "window": 15}, "detect.roi": [0, 0, 60, 30], "output.fields": ["hu"]},
    {"class.split": {"min": "otsu", "weighting": "intensity", "close": 2}, "detect.max_objects": 64},
    dict.fromkeys(["class.red", "class.moving", "class.uneven", "class.split", "detect", "track", "output"]),
]
# What each visitor sends, and how many messages it reads before it vanishes.
VISITS = [
    (b'{"cmd":"subscribe"}\n', 3),
    (b'{"cmd":"subscribe","mode":"all","images":true,"max_fps":200}\n', 1),
    (b'{"cmd":"sub', 0),
    (b'{"cmd":"status"}\nnonsense\n{"cmd":"get"}\n', 3),
    (b'{"cmd":"image","masks":true,"overlay":true}\n', 1),
]


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)


class Client:
    def __init__(self, path):
        with contextlib.ExitStack() as on_failure:
            self.socket = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            self.socket.connect(str(path))
            on_failure.pop_all()
        self.socket.settimeout(PATIENCE)
        self.stream = self.socket.makefile("rb")
        self.hello = self.read()

    def close(self):
        self.stream.close()
        self.socket.close()

    def read(self):
        line = self.stream.readline()
        if not line:
            raise ConnectionError("the daemon closed the connection")
        message = json.loads(line)
        self.attached = self.stream.read(message.get("attached", 0))
        return message

    def ask(self, cmd, **members):
        self.socket.sendall(json.dumps({"cmd": cmd, **members}).encode() + b"\n")
        reply = next(message for message in iter(self.read, None) if message["type"] == "reply")
        assert reply["ok"], f"{cmd} {members}: {reply}"
        return reply

    def status(self):
        return self.ask("status")["status"]


class Daemon:
    """`centroidd run` in a folder. It and its clients last as long as a `with` block."""

    def __init__(self, binary, folder, *arguments, **options):
        self.socket, self.log, self.clients = Path(folder, "d.sock"), Path(folder, "log"), []
        with self.log.open("w") as log:
            command = [binary, "run", "--socket", str(self.socket), *arguments]
            self.process = subprocess.Popen(command, cwd=folder, stderr=log, **options)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, _):
        self.process.kill()
        self.process.wait()
        for client in self.clients:
            client.close()
        if error:
            print("The daemon's log ends:", *self.log.read_text().splitlines()[-10:], sep="\n  ")

    def connect(self):
        def connected():
            assert self.process.poll() is None, f"the daemon ended with {self.process.returncode}"
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
                self.clients.append(Client(self.socket))
                return True

        wait_for("the socket", connected)
        return self.clients[-1]

    def reading(self, name):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))

    def gauges(self):
        """The kernel may reclaim pages of code, which would hide a leak in the resident total."""
        process = Path(f"/proc/{self.process.pid}")
        resident, shared = map(int, (process / "statm").read_text().split()[1:3])
        return {
            "descriptors": len(list((process / "fd").iterdir())),
            "threads": self.reading("Threads"),
            "resident kB": self.reading("VmRSS"),
            "private kB": (resident - shared) * os.sysconf("SC_PAGESIZE") // 1024 + self.reading("VmSwap"),
        }


def gpu_gauges():
    """Of all processes, as the driver does not know a container's process ids. A Jetson has no such figure."""
    for query in ["--query-compute-apps=used_memory", "--query-gpu=memory.used"] if shutil.which("nvidia-smi") else []:
        command = ["nvidia-smi", query, "--format=csv,noheader,nounits"]
        words = subprocess.run(command, stdout=subprocess.PIPE).stdout.split()
        if words and all(word.isdigit() for word in words):
            return {"GPU MiB": sum(map(int, words))}
    return {}


@functools.lru_cache(maxsize=None)
def y4m_frame(layout, place):
    """A 3x3 spot centred on (place + 1, 11)."""
    width, height, _, chroma = layout
    luma = bytearray([16]) * (width * height)
    for y in range(10, 13):
        luma[y * width + place : y * width + place + 3] = [235] * 3
    return b"FRAME\n" + luma + bytes([140]) * int(width * height * chroma)


class Camera:
    """Writes frames to one named pipe after another. A frame's spot tells its number."""

    def __init__(self, folder):
        self.folder, self.written, self.plugs = folder, 0, 0

    def plug_in(self):
        self.plugs += 1
        self.layout, self.path = LAYOUTS[self.plugs % 2], Path(self.folder, f"pipe{self.plugs}")
        os.mkfifo(self.path)
        # With both ends, it opens without waiting for a reader.
        self.pipe = os.open(self.path, os.O_RDWR)
        fcntl.fcntl(self.pipe, F_SETPIPE_SZ, 1 << 20)
        os.write(self.pipe, "YUV4MPEG2 W{} H{} F1000:1 C{}\n".format(*self.layout).encode())
        return str(self.path)

    def unplug(self):
        os.close(self.pipe)
        self.path.unlink()

    def write(self, frames):
        numbers = range(self.written, self.written + frames)
        os.write(self.pipe, b"".join(y4m_frame(self.layout, number % SPOT_PLACES) for number in numbers))
        self.written += frames

    @contextlib.contextmanager
    def streaming(self, frames):
        """Writes `frames` at full speed, and then more slowly until one has followed the block's end."""

        def stream():
            self.write(frames)
            while not done.wait(0.002):
                self.write(1)
            self.write(1)

        done, thread = threading.Event(), threading.Thread(target=stream, daemon=True)
        thread.start()
        yield
        done.set()
        wait_for("the daemon to read its input", lambda: not thread.is_alive())


class Witness:
    """A subscriber that checks every frame."""

    def __init__(self, client, pool):
        self.received = self.skipped = self.dropped = self.rev = 0
        self.state = None
        client.ask("subscribe", mode="all", classes=["spot"])
        self.watching = pool.submit(self.watch, client)

    def accounted(self):
        return self.received + self.skipped + self.dropped

    def watch(self, client):
        for message in iter(client.read, None):
            self.state = message.get("state", self.state)
            if message["type"] == "frame":
                assert message["seq"] == self.accounted() + message["skipped"] + message["dropped"], message
                spots = [(spot["x"], spot["y"], spot["area"]) for spot in message["objects"]]
                assert spots == [(message["seq"] % SPOT_PLACES + 1, 11, 9)] and message["rev"] >= self.rev, message
                self.rev = message["rev"]
                self.skipped += message["skipped"]
                self.dropped += message["dropped"]
                self.received += 1

    def wait_for(self, what, condition):
        wait_for(what, lambda: self.watching.result() if self.watching.done() else condition())


def play_round(daemon, control, camera, witness, stalls):
    for change, (request, replies) in zip(CHANGES, VISITS):
        with camera.streaming(FRAMES_PER_STEP):
            visitor = Client(daemon.socket)
            visitor.socket.sendall(request)
            control.ask("set", values=change, save=True)
            for _ in range(replies):
                visitor.read()
        visitor.close()
        witness.wait_for("every frame", lambda: witness.accounted() == camera.written)
    if stalls:
        witness.wait_for("the stall", lambda: witness.state == "stalled")
    camera.unplug()
    witness.wait_for("the end of the source", lambda: witness.state == "ended")
    wait_for("the visitors to go", lambda: control.status()["clients"] == 2)


def soak(binary, backend, rounds, folder):
    camera, readings = Camera(folder), []
    # With a short queue, the threads of a busy machine spend their time waiting for each other.
    Path(folder, "soak.toml").write_text(f'source.queue = 64\ncompute.backend = "{backend}"\nclass.spot.min = 200\n')
    arguments = ["--config", "soak.toml", "--set", f"source.input={camera.plug_in()}"]
    with ThreadPoolExecutor() as pool, Daemon(binary, folder, *arguments) as daemon:
        control, witness = daemon.connect(), Witness(daemon.connect(), pool)
        for number in range(rounds):
            if number > 0:
                path = camera.plug_in()
                with camera.streaming(1):
                    control.ask("set", values={"source.input": path})
            play_round(daemon, control, camera, witness, stalls=number % 10 == 1)
            readings.append(daemon.gauges())
            readings[-1].update(gpu_gauges() if backend == "cuda" else {})
            if (number + 1) % 10 == 0:
                print(f"round {number + 1} of {rounds}: {readings[-1]}", flush=True)
        status = control.status()
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE) == 0, "the daemon did not stop cleanly"

    captured, published, dropped = status["captured"], status["processed"], sum(status["dropped"].values())
    steps = rounds * len(CHANGES)
    print(f"{status['backend']} ({status['device']}): {steps} changes, {steps} clients, {rounds} sources lost")
    print(f"frames: {camera.written} written, {captured} captured, {published} published, {dropped} dropped")
    print(f"the subscriber checked {witness.received} and was told of {witness.skipped} skipped")
    assert camera.written == captured == published + dropped == witness.accounted(), "frames are unaccounted for"
    assert witness.rev == status["rev"] == steps + rounds - 1, "a change was lost"
    if backend == "cuda" and "GPU MiB" not in readings[0]:
        print("GPU memory was not watched: nvidia-smi gives no figure")
    warm_up = max(2, rounds // 5)
    for gauge in readings[0]:
        values = [reading[gauge] for reading in readings]
        early, late = max(values[:warm_up]), max(values[warm_up:])
        print(f"{gauge}: at most {early} in the first {warm_up} rounds, and {late} in the rest")
        assert late <= early + ALLOWANCE[gauge], f"{gauge} grew: {values}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--scale", type=float, default=1, help="a multiple of the full run, from 0.03")
    parser.add_argument("--minutes", type=int, default=60, help="fail if it takes longer than this")
    options, started = parser.parse_args(), time.monotonic()

    def give_up(*_):
        raise SystemExit(f"the soak did not finish in {options.minutes} minutes")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(options.minutes * 60)
    with tempfile.TemporaryDirectory() as folder:
        soak(options.binary, options.backend, max(3, round(ROUNDS * options.scale)), folder)
    print(f"passed in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
