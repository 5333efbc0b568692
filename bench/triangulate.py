#!/usr/bin/env python3
"""Times `centroidd triangulate` on made-up cameras at 120 frames a second: triangulate.py BINARY. It needs NumPy."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

FPS, SECONDS = 120, 6
WIDTH, HEIGHT, FOCAL, BARREL = 1920, 1080, 1200, -0.1
NOISE = 0.05
RECORD = np.dtype([("class", "u1"), ("x", "<f8"), ("y", "<f8"), ("id", "<u8")])
RIGS = [(8, 50), (8, 500), (4, 50), (16, 50), (32, 50)]


def markers(count: int, seconds: float) -> Array:
    """They swing through a room at up to 3 m/s."""
    random = np.random.default_rng(1)
    rates, phases = random.uniform(1.2, 2.4, (count, 3)), random.uniform(0, 2 * np.pi, (count, 3))
    return np.asarray(np.sin(rates * seconds + phases) * [0.9, 0.9, 0.5] + [0, 0, 1])


class Camera:
    """One of a ring, each a little later than the last."""

    def __init__(self, index: int, cameras: int, count: int) -> None:
        angle = 2 * np.pi * index / cameras
        self.name, self.delay = f"c{index}", index / cameras / FPS
        self.centre = np.array([3.5 * np.cos(angle), 3.5 * np.sin(angle), 2.4])
        forward = np.subtract([0, 0, 1], self.centre)
        right = np.cross(forward, [0, 0, 1])
        rows = np.array([right, np.cross(forward, right), forward])
        self.rotation = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        random = np.random.default_rng(index)
        self.frames = [self.records(markers(count, self.delay + seq / FPS), random) for seq in range(FPS * SECONDS)]

    def records(self, places: Array, random: np.random.Generator) -> bytes:
        own = (places - self.centre) @ self.rotation.T
        rays = own[:, :2] / own[:, 2:]
        pixels = rays * (1 + BARREL * (rays**2).sum(1, keepdims=True)) * FOCAL + [WIDTH / 2, HEIGHT / 2]
        records = np.zeros(len(places), RECORD)
        records["x"], records["y"] = (pixels + random.normal(0, NOISE, pixels.shape)).T
        records["id"] = np.arange(len(places))
        return records.tobytes()

    def entry(self) -> dict[str, Any]:
        return {
            "camera_matrix": [[FOCAL, 0, WIDTH / 2], [0, FOCAL, HEIGHT / 2], [0, 0, 1]],
            "distortion_coefficients": [BARREL, 0, 0, 0, 0],
            "image_width": WIDTH,
            "image_height": HEIGHT,
            "rotation": self.rotation.tolist(),
            "translation": (-self.rotation @ self.centre).tolist(),
        }

    def message(self, seq: int, t_us: int) -> bytes:
        """A packed frame, as a daemon would send it."""
        head = {"type": "frame", "seq": seq, "t_us": t_us, "width": WIDTH, "height": HEIGHT, "found": 0}
        packing = {"attached": len(self.frames[seq]), "classes": ["led"], "columns": RECORD.descr}
        return json.dumps({**head, **packing}).encode() + b"\n" + self.frames[seq]


def greet(listener: socket.socket) -> socket.socket:
    client = listener.accept()[0]
    client.sendall(b'{"type":"hello","protocol":1,"version":"","backend":"cpu","run":"","epoch_us":0}\n')
    client.recv(4096)
    client.sendall(b'{"type":"reply","ok":true}\n')
    return client


def collect(stream: BinaryIO, lines: list[tuple[float, bytes]]) -> None:
    lines.extend((time.monotonic(), line) for line in stream)


def play(cameras: list[Camera], clients: list[socket.socket]) -> float:
    """Returns when the scene began."""
    began = time.monotonic()
    for seq in range(FPS * SECONDS):
        for camera, client in zip(cameras, clients, strict=True):
            captured = began + camera.delay + seq / FPS
            message = camera.message(seq, round(captured * 1e6))
            time.sleep(max(0, captured - time.monotonic()))
            client.sendall(message)
    return began


def measure(binary: str, cameras: list[Camera], count: int) -> str:
    lines: list[tuple[float, bytes]] = []
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        with open(f"{folder}/rig.json", "w") as rig:
            json.dump({"cameras": {camera.name: camera.entry() for camera in cameras}}, rig)
        paths = [f"{folder}/{camera.name}.sock" for camera in cameras]
        listeners = [stack.enter_context(socket.create_server(path, family=socket.AF_UNIX)) for path in paths]
        sources = [f"{camera.name}={path}" for camera, path in zip(cameras, paths, strict=True)]
        core = str(max(os.sched_getaffinity(0)))
        command = ["taskset", "-c", core, binary, "triangulate", "--rig", f"{folder}/rig.json", *sources]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, env={"RUST_LOG": "warn", **os.environ})
        reader = threading.Thread(target=collect, args=(process.stdout, lines))
        reader.start()
        clients = [stack.enter_context(greet(listener)) for listener in listeners]
        began = play(cameras, clients)
        with open(f"/proc/{process.pid}/status") as status:
            megabytes = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6
        process.terminate()
        usage = os.wait4(process.pid, 0)[2]
        reader.join()

    delays, errors = [], []
    for came, line in lines[3:]:
        message = json.loads(line)
        delays.append(came * 1e3 - message["t_us"] / 1e3)
        places = np.reshape([point["position"] for point in message["points"]], (-1, 1, 3))
        errors.extend(np.linalg.norm(places - markers(count, message["t_us"] / 1e6 - began), axis=2).min(1) * 1e3)
    ghosts = sum(error > 30 for error in errors)
    cells = [
        f"{(usage.ru_utime + usage.ru_stime) / SECONDS:.0%}",
        "{:.1f}, {:.1f}".format(*np.percentile(delays, [50, 99])),
        f"{megabytes:.0f}",
        f"{(len(errors) - ghosts) / count / (message['n'] - 2):.2%}",
        f"{np.median(errors):.2f}",
        str(ghosts),
    ]
    return " | ".join(cells)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| Cameras | Markers | Share of a core | Delay in ms: median, p99 | MB | Found | Error, mm | Ghosts |")
    for size, count in RIGS:
        row = measure(sys.argv[1], [Camera(index, size, count) for index in range(size)], count)
        print(f"| {size} | {count} | {row} |", flush=True)


if __name__ == "__main__":
    main()
