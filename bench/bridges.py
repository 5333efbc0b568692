#!/usr/bin/env python3
"""bridges.py BINARY: the time that each bridge adds, and its memory, with 50 objects at 120 frames a second.

The time runs from the daemon's handing over a frame until the kernel has the last packet of it for the peer. Run this
in a network namespace with only loopback, as bench/bridges.sh does: it reads every packet there.
"""

import bisect
import io
import json
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

PEERS = Path(__file__).resolve().parents[1] / "tests/bridges"
SETTLE_SECONDS, SECONDS = 3, 10
PORT = 17000
ADDRESS = f"127.0.0.1:{PORT}"
# Python's socket module lacks these.
SO_RCVBUFFORCE, SO_TIMESTAMPNS, ETH_P_IP = 33, 35, 0x800
# Acknowledgements, pings and heartbeats are shorter than this, with their headers.
SHORTEST_FRAME_BYTES = 110


@contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[bytes]"]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen([str(word) for word in command], stdout=quiet, stderr=quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def write_scene(path: Path) -> None:
    """Lopsided spots, so that their numbers have all their digits."""
    pixels = bytearray(320 * 160)
    for index in range(50):
        for row in range(10):
            start = (index // 10 * 30 + 5 + row) * 320 + index % 10 * 30 + 5
            length = 3 + (row * 7 + index) % 11
            pixels[start : start + length] = b"\xff" * length
    path.write_bytes(b"P5 320 160 255\n" + pixels)


def parse(received: bytes) -> Iterator[dict[str, Any]]:
    stream = io.BytesIO(received)
    while (line := stream.readline()).endswith(b"\n"):
        message = json.loads(line)
        stream.read(message.get("attached", 0))
        yield message


def packet_times(tap: socket.socket, epoch_us: int) -> Iterator[int]:
    while True:
        try:
            packet, ((_, _, stamp),), _, _ = tap.recvmsg(SHORTEST_FRAME_BYTES, 64, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        seconds, nanoseconds = struct.unpack("qq", stamp)
        if len(packet) == SHORTEST_FRAME_BYTES:
            yield seconds * 10**6 + nanoseconds // 1000 - epoch_us


def measure(daemon: Path, bridge: list[object], encoding: str) -> tuple[float, str]:
    """The median, and the rest of its row."""
    with socket.socket(socket.AF_UNIX) as live, socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as tap:
        # It subscribes first, so it is served first, and the bridge is charged for that too.
        live.connect(str(daemon))
        terms = {"cmd": "subscribe", "mode": "all", "fields": [], "encoding": encoding}
        live.sendall(json.dumps(terms).encode() + b"\n")
        with running(*bridge, "--socket", daemon, "--max-fps", 1000) as process:
            time.sleep(SETTLE_SECONDS)
            tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 28)
            tap.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
            tap.bind(("lo", ETH_P_IP))
            began_us = time.monotonic_ns() // 1000
            chunks = []
            while time.monotonic() < began_us / 1e6 + SECONDS:
                time.sleep(0.1)
                chunks.append(live.recv(1 << 24))
                while len(chunks[-1]) > 50_000:
                    chunks.append(live.recv(1 << 24))
            status = dict(line.split(":") for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
        hello, *messages = parse(b"".join(chunks))
        sent = sorted(packet_times(tap, hello["epoch_us"]))
    frames = [message for message in messages if message["type"] == "frame" and message["t_us"] > began_us]
    assert all(frame["found"] == 50 for frame in frames)
    handed = [frame["t_us"] + frame["latency_us"] for frame in frames]
    lasts = [sent[bisect.bisect(sent, following) - 1] for following in handed[1:]]
    added = [last - start for start, last, following in zip(handed, lasts, handed[1:]) if start < last <= following]
    median, p99 = statistics.median(added), statistics.quantiles(added, n=100)[-1]
    megabytes = int(status["VmHWM"].split()[0]) * 1024 / 1e6
    return median, f"{p99:6.0f} {megabytes:6.1f}   {len(added)} of {len(lasts)}"


def main(binary: str, folder: Path) -> None:
    write_scene(folder / "scene.pgm")
    (folder / "mosquitto.conf").write_text(f"listener {PORT} 127.0.0.1\nallow_anonymous true\n")
    settings = [f"source.input={folder}/scene.pgm", "source.loop=true", "source.fps=120", "compute.backend=cpu"]
    settings += ["track.enabled=true", "calibration.fov=70"]
    python = [sys.executable, "-B"]
    cases: list[tuple[list[object], list[object]]] = [
        (["osc", ADDRESS], []),
        (["nt4", ADDRESS], [*python, PEERS / "nt4_server.py", PORT, folder]),
        (["ros2", "--interface", "lo", "--domain", 7], [*python, PEERS / "ros2_node.py", 7, "/centroidd/detections"]),
        (["mavlink", f"udpout:{ADDRESS}"], []),
        (["mqtt", ADDRESS], ["mosquitto", "-c", folder / "mosquitto.conf"]),
    ]
    subprocess.run(["cc", "-O2", Path(__file__).with_name("bare_relay.c"), "-o", folder / "relay"], check=True)
    print("bridge        median beyond bare    p99     MB   frames")
    with ExitStack() as stack:
        stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", PORT))
        stack.enter_context(running(binary, "run", "--socket", folder / "socket", *(f"--set={it}" for it in settings)))
        time.sleep(2)
        bare = {}
        for encoding in ["packed", "json"]:
            bare[encoding], rest = measure(folder / "socket", [folder / "relay", PORT, encoding], encoding)
            print(f"bare {encoding:8} {bare[encoding]:6.0f} {'':11} {rest}", flush=True)
        for words, peer in cases:
            encoding = "json" if words[0] == "mqtt" else "packed"
            # The peer is not what is timed, so it must not take the bridge's core.
            with running("chrt", "--idle", 0, *peer or ["true"]):
                median, rest = measure(folder / "socket", [binary + "-bridge", "bridge", *words], encoding)
            print(f"{words[0]!s:13} {median:6.0f} {median - bare[encoding]:11.0f} {rest}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
