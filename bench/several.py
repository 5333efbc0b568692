#!/usr/bin/env python3
"""Times one daemon and then four that share a GPU, each at 1080p and 120 frames a second.

usage: several.py BINARY [BACKEND]    (default: cuda)
"""

import contextlib
import itertools
import json
import math
import random
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

WIDTH, HEIGHT, FPS = 1920, 1080, 120
DISCS = 50
WARM_UP_FRAMES, TIMED_FRAMES = 60, 600
# After a pause longer than 0.1 s, a daemon plays on from the present.
PAUSE_S = 0.2


class Daemon(NamedTuple):
    process: subprocess.Popen[bytes]
    socket: Path


class Timing(NamedTuple):
    median_us: float
    p99_us: float
    missed: int
    # Where its frames fall within a period.
    phase_us: float


def write_clip(path: Path) -> None:
    pixels, rng = bytearray([30]) * (WIDTH * HEIGHT), random.Random(1)
    for _ in range(DISCS):
        radius = rng.randrange(5, 35)
        x, y = rng.randrange(radius, WIDTH - radius), rng.randrange(radius, HEIGHT - radius)
        for down in range(-radius, radius + 1):
            reach, middle = math.isqrt(radius**2 - down**2), (y + down) * WIDTH + x
            pixels[middle - reach : middle + reach + 1] = bytes([200]) * (2 * reach + 1)
    path.write_bytes(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{FPS}:1 Cmono\nFRAME\n".encode() + pixels)


@contextlib.contextmanager
def start(binary: str, backend: str, clip: Path, path: Path) -> Iterator[Daemon]:
    """Yields once the daemon has sent a frame."""
    settings = [f"source.input={json.dumps(str(clip))}", "source.loop=true", f"compute.backend={backend}"]
    call = [binary, "run", f"--socket={path}", *(f"--set={setting}" for setting in settings)]
    with tempfile.TemporaryFile() as log, subprocess.Popen(call, stderr=log) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), contextlib.closing(arrivals(path)) as frames:
                    if next(frames, None):
                        break
                time.sleep(0.05)
            else:
                log.seek(0)
                sys.exit(f"a daemon did not start:\n{log.read().decode()}")
            yield Daemon(process, path)
        finally:
            process.terminate()
            process.send_signal(signal.SIGCONT)


def arrivals(path: Path) -> Generator[tuple[int, int, float], None, None]:
    """Each frame's number, when it was captured, and when its line had been read."""
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(b'{"cmd":"subscribe"}\n')
        for line in client.makefile("rb", 1 << 20):
            now_us = time.monotonic() * 1e6
            message = json.loads(line)
            if message["type"] == "frame":
                yield message["seq"], message["t_us"], now_us


def time_frames(path: Path) -> Timing:
    frames = list(itertools.islice(arrivals(path), WARM_UP_FRAMES, WARM_UP_FRAMES + TIMED_FRAMES))
    latencies_us = sorted(read_us - captured_us for _, captured_us, read_us in frames)
    median_us, p99_us = (latencies_us[math.ceil(share * TIMED_FRAMES) - 1] for share in (0.5, 0.99))
    phase_us = statistics.median(captured_us % (1e6 / FPS) for _, captured_us, _ in frames)
    return Timing(median_us, p99_us, frames[-1][0] - frames[0][0] + 1 - TIMED_FRAMES, phase_us)


def bring_in_step(daemons: list[Daemon]) -> None:
    """Makes their frames come together, as those of cameras on one trigger do."""
    for number in (signal.SIGSTOP, signal.SIGCONT):
        time.sleep(PAUSE_S)
        for daemon in daemons:
            daemon.process.send_signal(number)


def resident_mib(pid: int) -> int:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmRSS"].split()[0]) // 1024


def gpu_mib() -> dict[int, str]:
    """By process. A Jetson has no such tool, and no memory of the GPU's own."""
    if not shutil.which("nvidia-smi"):
        return {}
    call = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = (line.split(", ") for line in subprocess.check_output(call, text=True).splitlines())
    return {int(pid): used for pid, used in rows}


def report(name: str, daemons: list[Daemon]) -> None:
    # A client of its own for each, so that none waits for another.
    with ProcessPoolExecutor(len(daemons)) as clients:
        timings = list(clients.map(time_frames, [daemon.socket for daemon in daemons]))
    on_gpu = gpu_mib()
    for (process, _), (median_us, p99_us, missed, phase_us) in zip(daemons, timings):
        lag_us = math.remainder(phase_us - timings[0].phase_us, 1e6 / FPS)
        memory = f"{resident_mib(process.pid):14}{on_gpu.get(process.pid, '-'):>9}"
        print(f"{name:<14}{lag_us:8.0f}{median_us:11.0f}{p99_us:8.0f}{missed:8}{memory}", flush=True)


def main(binary: str, backend: str = "cuda") -> None:
    print("daemons         lag µs  median µs  p99 µs  missed  resident MiB  GPU MiB")
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as running:
        clip = Path(name, "discs.y4m")
        write_clip(clip)

        def another(number: int) -> Daemon:
            return running.enter_context(start(binary, backend, clip, Path(name, f"{number}.sock")))

        daemons = [another(0)]
        report("one", daemons)
        daemons += map(another, range(1, 4))
        report("four", daemons)
        bring_in_step(daemons)
        report("four, in step", daemons)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
