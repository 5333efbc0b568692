#!/usr/bin/env python3
"""Runs a daemon through a million frames, 500 changes of settings, 500 clients and 100 losses of its camera.

It needs only the binary, this folder, a C compiler and Python 3.6, so it can be copied to any board.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from camera import MODELS, Camera, spot_of
from daemon import PATIENCE, Client, Daemon, preloading, wait_for

ROUNDS = 100
# Each step has a flood that overflows the daemon's queue, and then bursts that fit it.
QUEUE = 64
FLOOD_FRAMES = 500
BURSTS = 33
# How far each gauge may rise above its highest reading in the first fifth of the rounds.
ALLOWANCE = {"descriptors": 0, "threads": 0, "resident kB": 3072, "private kB": 3072, "GPU MiB": 4}

CLASSES = ["red", "moving", "uneven", "split", "cut", "shared"]
# A round has a step for each change and its visitor, and ends with the settings that it began with.
CHANGES = [
    {"class.red": {"kind": "color", "hue": [340, 20], "open": 1}, "track.enabled": True},
    {"class.moving": {"kind": "background", "median_frames": 3, "learn_rate": 0.01}, "detect.connectivity": 4},
    {"class.uneven": {"kind": "local", "window": 15}, "detect.roi": [0, 0, 60, 30], "output.fields": ["hu"]},
    {
        "class.split": {"min": "otsu", "weighting": "intensity", "close": 2},
        "class.cut": {"fill_holes": True, "separate": "peaks", "group": 2, "refine": 1, "min_solidity": 0.1},
        "class.shared": {"separate": "tracks", "count": 2},
        "output.fields": ["outline", "shape", "corners", "intensity", "heading"],
        "detect.max_objects": 64,
    },
    dict.fromkeys([*(f"class.{name}" for name in CLASSES), "detect", "track", "output"]),
]
# What each visitor sends, and how many messages it reads before it vanishes.
VISITS = [
    (b'{"cmd":"subscribe"}\n', 3),
    (b'{"cmd":"subscribe","mode":"all","images":true,"max_fps":200}\n', 1),
    (b'{"cmd":"sub', 0),
    (b'{"cmd":"status"}\nnonsense\n{"cmd":"get"}\n', 3),
    (b'{"cmd":"image","masks":true,"overlay":true}\n', 1),
]


def gpu_gauges():
    """Of all processes, as the driver does not know a container's process ids. A Jetson has no such figure."""
    for query in ["--query-compute-apps=used_memory", "--query-gpu=memory.used"] if shutil.which("nvidia-smi") else []:
        command = ["nvidia-smi", query, "--format=csv,noheader,nounits"]
        words = subprocess.run(command, stdout=subprocess.PIPE).stdout.split()
        if words and all(word.isdigit() for word in words):
            return {"GPU MiB": sum(map(int, words))}
    return {}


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
                assert spots == [spot_of(message["seq"])] and message["rev"] >= self.rev, message
                self.rev = message["rev"]
                self.skipped += message["skipped"]
                self.dropped += message["dropped"]
                self.received += 1

    def wait_for(self, what, condition):
        wait_for(what, lambda: self.watching.result() if self.watching.done() else condition())


@contextlib.contextmanager
def streaming(camera, witness):
    """Sends a step's frames, and then goes on slowly until one has followed the block's end."""

    def send(frames, **faults):
        camera.expose(frames, **faults)
        witness.wait_for("every frame", lambda: witness.accounted() == camera.exposed)

    def stream():
        # A subscriber is told only of the frames that it missed since its first.
        send(1)
        send(FLOOD_FRAMES)
        for _ in range(BURSTS):
            send(QUEUE, missed=20, damaged=40)
        while not done.is_set():
            send(1)
        send(1)

    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(stream)
        try:
            yield
        finally:
            done.set()
        sending.result()


def play_round(daemon, control, camera, witness, stalls):
    for change, (request, replies) in zip(CHANGES, VISITS):
        with streaming(camera, witness):
            visitor = Client(daemon.socket)
            visitor.socket.sendall(request)
            control.ask("set", values=change, save=True)
            for _ in range(replies):
                visitor.read()
        visitor.close()
    wait_for("the visitors to go", lambda: control.status()["clients"] == 2)
    # While the camera is open, so that its descriptor and buffers count each time.
    gauges = daemon.gauges()
    if stalls:
        witness.wait_for("the stall", lambda: witness.state == "stalled")
    camera.unplug()
    witness.wait_for("the loss of the camera", lambda: witness.state == "lost")
    return gauges


def soak(binary, backend, rounds, folder):
    camera, readings, port, moves = Camera(folder), [], "port0", 0
    source = f'source.input = "{camera.plug_in(port)}"\nsource.queue = {QUEUE}\n'
    Path(folder, "soak.toml").write_text(f'{source}compute.backend = "{backend}"\nclass.spot.min = 200\n')
    environment = preloading(folder, "camera.c")
    with ThreadPoolExecutor() as pool, Daemon(binary, folder, "--config", "soak.toml", env=environment) as daemon:
        control, witness = daemon.connect(), Witness(daemon.connect(), pool)
        for number in range(rounds):
            # Mostly the daemon finds the camera again by itself. Sometimes it is told of another port.
            if number % 10 == 2:
                port, moves = f"port{number}", moves + 1
                path = camera.plug_in(port)
                camera.expose(1)
                control.ask("set", values={"source.input": path}, save=True)
            elif number > 0:
                camera.plug_in(port)
            readings.append(play_round(daemon, control, camera, witness, stalls=number % 10 == 1))
            readings[-1].update(gpu_gauges() if backend == "cuda" else {})
            if (number + 1) % 10 == 0:
                print(f"round {number + 1} of {rounds}: {readings[-1]}", flush=True)
        status = control.status()
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE) == 0, "the daemon did not stop cleanly"

    captured, published, causes = status["captured"], status["processed"], status["dropped"]
    steps, dropped = rounds * len(CHANGES), sum(causes.values())
    print(f"{status['backend']} ({status['device']}): {steps} changes, {steps} clients, {rounds} cameras lost")
    print(f"frames: {camera.exposed} exposed, {captured} captured, {published} published, {dropped} dropped: {causes}")
    print(f"the subscriber checked {witness.received} and was told of {witness.skipped} skipped")
    assert camera.exposed == captured == published + dropped == witness.accounted(), "frames are unaccounted for"
    assert (causes["driver"], causes["corrupt"], dropped) == (camera.missed, camera.damaged, witness.dropped)
    assert causes["overload"] > 0, "no flood overflowed the queue"
    assert witness.rev == status["rev"] == steps + moves, "a change was lost"
    if backend == "cuda" and "GPU MiB" not in readings[0]:
        print("GPU memory was not watched: nvidia-smi gives no figure")
    warm_up = max(len(MODELS), rounds // 5)
    for gauge in readings[0]:
        values = [reading[gauge] for reading in readings]
        early, late = max(values[:warm_up]), max(values[warm_up:])
        print(f"{gauge}: at most {early} in the first {warm_up} rounds, and {late} in the rest")
        assert late <= early + ALLOWANCE[gauge], f"{gauge} grew: {values}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--scale", type=float, default=1, help="a multiple of the full run, from 0.05")
    parser.add_argument("--minutes", type=int, default=60, help="fail if it takes longer than this")
    options, started = parser.parse_args(), time.monotonic()

    def give_up(*_):
        raise SystemExit(f"the soak did not finish in {options.minutes} minutes")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(options.minutes * 60)
    with tempfile.TemporaryDirectory() as folder:
        soak(options.binary, options.backend, max(5, round(ROUNDS * options.scale)), folder)
    print(f"passed in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
