#!/usr/bin/env python3
"""Runs a daemon through a million frames, 600 changes of settings, 600 clients and 100 losses of its camera.

The logger, the MQTT bridge and `events` follow it throughout.

It needs only the binaries, this folder, a C compiler and Python 3.6, so it can be copied to any board.
"""

import argparse
import contextlib
import functools
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from camera import MODELS, Camera
from daemon import PATIENCE, Client, Daemon, gauges, preloading, wait_for
from followers import Logger, Printer, SpotBridge
from witness import BODIES, COUNTING, Witness

ROUNDS = 100
FRAMES = 1_200_000
# Each step has a flood that overflows the daemon's queue, and then bursts that fit it.
QUEUE = 64
FLOOD_FRAMES = 300
BURSTS = 9
# The soak's own two, the logger, `events`, and the bridge's for frames and for events.
STEADY_CLIENTS = 6
# How far each gauge may rise above its highest reading in the first fifth of the rounds.
ALLOWANCE = {"descriptors": 0, "threads": 0, "resident kB": 3072, "private kB": 3072, "GPU MiB": 4}
# The daemon's memory may also rise by a full queue for the logger, and by the events that it keeps.
QUEUE_KB, KEPT_EVENTS, EVENT_BYTES = 4096, 65536, 128

SETTINGS = "class.spot.min = 200\noutput.fields = []\n"
# A round has a step for each of these and its visitor. Each step's settings take the place of the last one's.
STEPS = [
    {
        "class.red": {"kind": "color", "hue": [340, 20], "open": 1},
        "class.moving": {"kind": "background", "median_frames": 3, "learn_rate": 0.01, "protect": True},
        "class.faded": {"kind": "background", "median_frames": 3, "normalize": True, "polarity": "lighter"},
        "detect.connectivity": 4,
    },
    {
        "class.uneven": {"kind": "local", "window": 15, "smooth": 2, "min": "3.5 sigma", "refine": 1, "count": 2},
        "detect.roi": [0, 0, 60, 30],
        "output.fields": ["moments", "hu"],
    },
    {
        "class.neck": {"min": 40, "max": 70, "fill_holes": True, "separate": "shape", "min_solidity": 0.1},
        "class.cut": {"min": 200, "separate": "peaks", "group": 2, "order": "leftmost"},
        "output.fields": ["outline", "shape", "corners", "intensity", "heading"],
    },
    {
        "class.split": {"min": "otsu", "weighting": "intensity", "close": 2, "split": False},
        "class.shared": {"min": 200, "separate": "tracks", "count": 2},
        "detect.max_objects": 64,
    },
    BODIES,
    {},
]
# What each visitor sends, and how many messages it reads before it vanishes.
VISITS = [
    (b'{"cmd":"events","since":0}\n{"cmd":"subscribe","encoding":"packed"}\n', 3),
    (b'{"cmd":"subscribe","mode":"all","images":true,"max_fps":200}\n', 1),
    (b'{"cmd":"sub', 0),
    (b'{"cmd":"status"}\nnonsense\n{"cmd":"get"}\n', 3),
    (b'{"cmd":"image","masks":true,"overlay":true,"labels":true}\n', 1),
    (b'{"cmd":"subscribe"}\n', 3),
]


def gpu_gauges():
    """Of all processes, as the driver does not know a container's process ids. A Jetson has no such figure."""
    for query in ["--query-compute-apps=used_memory", "--query-gpu=memory.used"] if shutil.which("nvidia-smi") else []:
        command = ["nvidia-smi", query, "--format=csv,noheader,nounits"]
        words = subprocess.run(command, stdout=subprocess.PIPE).stdout.split()
        if words and all(word.isdigit() for word in words):
            return {("daemon", "GPU MiB"): sum(map(int, words))}
    return {}


def expose(camera, witness, frames, **faults):
    camera.expose(frames, **faults)
    witness.await_frame(camera.exposed - 1)


@contextlib.contextmanager
def streaming(camera, witness, bursts):
    """Sends a step's frames, and then goes on slowly until one has followed the block's end."""
    send = functools.partial(expose, camera, witness)

    def stream():
        # A subscriber is told only of the frames that it missed since its first.
        send(1)
        send(FLOOD_FRAMES)
        for _ in range(bursts):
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


def play_round(daemon, control, camera, witness, followers, plain_bursts, stalls):
    for step, earlier, (request, replies) in zip(STEPS, STEPS[-1:] + STEPS, VISITS):
        with streaming(camera, witness, BURSTS if step else plain_bursts):
            visitor = Client(daemon.socket)
            visitor.socket.sendall(request)
            control.ask("set", values={**dict.fromkeys(earlier), "output.fields": [], **step}, save=True)
            for _ in range(replies):
                visitor.read()
        visitor.close()
    # A logger that has fallen behind may have been sent none of the last frames.
    followers[0].wait_for("the last frame", lambda: followers[0].reaches(witness) or expose(camera, witness, 1))
    for follower in followers:
        follower.catch_up(witness)
    wait_for("the visitors to go", lambda: control.status()["clients"] == STEADY_CLIENTS)
    # While the camera is open, so that its descriptor and buffers count each time.
    processes = {"daemon": daemon.process, **{follower.name: follower.process for follower in followers}}
    reading = {(name, gauge): value for name, it in processes.items() for gauge, value in gauges(it).items()}
    if stalls:
        witness.wait_for("the stall", lambda: witness.state == "stalled")
    camera.unplug()
    witness.wait_for("the loss of the camera", lambda: witness.state == "lost")
    return reading


def soak(binary, backend, rounds, frames, folder):
    # The step that only tracks and counts is the cheapest, and so makes up the number.
    others = len(STEPS) * FLOOD_FRAMES + (len(STEPS) - 1) * BURSTS * QUEUE
    plain_bursts = max(BURSTS, (frames // rounds - others) // QUEUE + 1)
    camera, readings, port, moves = Camera(folder), [], "port0", 0
    source = f'source.input = "{camera.plug_in(port)}"\nsource.queue = {QUEUE}\n'
    Path(folder, "soak.toml").write_text(f'{source}compute.backend = "{backend}"\n{SETTINGS}{COUNTING}')
    environment = preloading(folder, "camera.c")
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as running:
        daemon = running.enter_context(Daemon(binary, folder, "--config", "soak.toml", env=environment))
        control, witness = daemon.connect(), Witness(daemon.connect(), pool)
        followers = [running.enter_context(follower(daemon)) for follower in [Logger, SpotBridge, Printer]]
        for number in range(rounds):
            # Mostly the daemon finds the camera again by itself. Sometimes it is told of another port.
            if number % 10 == 2:
                port, moves = f"port{number}", moves + 1
                path = camera.plug_in(port)
                camera.expose(1)
                control.ask("set", values={"source.input": path}, save=True)
            elif number > 0:
                camera.plug_in(port)
            readings.append(
                play_round(daemon, control, camera, witness, followers, plain_bursts, stalls=number % 10 == 1)
            )
            readings[-1].update(gpu_gauges() if backend == "cuda" else {})
            if (number + 1) % 10 == 0:
                resident = {name: value for (name, gauge), value in readings[-1].items() if gauge == "resident kB"}
                print(f"round {number + 1} of {rounds}, resident kB: {resident}", flush=True)
        status = control.status()
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE) == 0, "the daemon did not stop cleanly"

    captured, published, causes = status["captured"], status["processed"], status["dropped"]
    steps, dropped = rounds * len(STEPS), sum(causes.values())
    print(f"{status['backend']} ({status['device']}): {steps} changes, {steps} clients, {rounds} cameras lost")
    print(f"frames: {camera.exposed} exposed, {captured} captured, {published} published, {dropped} dropped: {causes}")
    print(f"the subscriber checked {witness.received} frames, {witness.poses} poses and {len(witness.events)} events")
    for follower in followers:
        print(f"{follower.name}: {follower.summary()}")
    assert witness.poses > 0 and len(witness.tally.totals) == 4, "a kind of result never came"
    assert camera.exposed == captured == published + dropped == witness.accounted(), "frames are unaccounted for"
    assert (causes["driver"], causes["corrupt"], dropped) == (camera.missed, camera.damaged, witness.dropped)
    assert causes["overload"] > 0, "no flood overflowed the queue"
    assert witness.rev == status["rev"] == steps + moves, "a change was lost"
    if backend == "cuda" and ("daemon", "GPU MiB") not in readings[0]:
        print("GPU memory was not watched: nvidia-smi gives no figure")
    check_gauges(readings, len(witness.events))


def check_gauges(readings, events):
    warm_up, grown = max(len(MODELS), len(readings) // 5), {}
    later_events = min(events, KEPT_EVENTS) - min(events * warm_up // len(readings), KEPT_EVENTS)
    held = QUEUE_KB + later_events * EVENT_BYTES // 1024
    for name, gauge in readings[0]:
        values = [reading[name, gauge] for reading in readings]
        early, late = max(values[:warm_up]), max(values[warm_up:])
        print(f"{name}, {gauge}: at most {early} in the first {warm_up} rounds, and {late} in the rest")
        if late > early + ALLOWANCE[gauge] + (held if name == "daemon" and gauge.endswith("kB") else 0):
            grown[name, gauge] = values
    assert not grown, f"these grew: {grown}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--scale", type=float, default=1, help="a multiple of the full run, from 0.05")
    parser.add_argument("--frames", type=int, help="the least number of frames, in place of the scale's")
    parser.add_argument("--minutes", type=int, default=60, help="fail if it takes longer than this")
    options, started = parser.parse_args(), time.monotonic()

    def give_up(*_):
        raise SystemExit(f"the soak did not finish in {options.minutes} minutes")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(options.minutes * 60)
    with tempfile.TemporaryDirectory() as folder:
        rounds, frames = max(5, round(ROUNDS * options.scale)), options.frames or round(FRAMES * options.scale)
        soak(options.binary, options.backend, rounds, frames, folder)
    print(f"passed in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
