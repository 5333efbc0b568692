#!/usr/bin/env python3
"""Times the log and its report on 1,000 moving dots: log_speed.py BINARY. It needs 2 GB of temporary files."""

import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from typing import List, Tuple

WIDTH, HEIGHT, SPACING = 640, 400, 16
DOTS = (WIDTH // SPACING) * (HEIGHT // SPACING)
LIVE_SECONDS = 20
ROWS = 10_000_000
SETTINGS = [
    "--set=" + setting
    for setting in [
        "compute.backend=cpu",
        "compute.threads=1",
        "detect.max_objects=4096",
        "track.max_distance=6",
        "zone.centre.circle=[320,200,100]",
        "line.door.points=[[100,0],[100,400]]",
    ]
]


def write_clip(path: str) -> int:
    """The dots go to and fro, two pixels a frame. Returns the number of frames."""
    shifts = [*range(0, 12, 2), *range(12, 0, -2)]
    with open(path, "wb") as clip:
        clip.write(b"YUV4MPEG2 W%d H%d F100:1 Cmono\n" % (WIDTH, HEIGHT))
        for shift in shifts:
            row = (bytes(1 + shift) + b"\xff\xff" + bytes(SPACING - 3 - shift)) * (WIDTH // SPACING)
            clip.write(b"FRAME\n" + (bytes(7 * WIDTH) + 2 * row + bytes(7 * WIDTH)) * (HEIGHT // SPACING))
    return len(shifts)


def cost(process: "subprocess.Popen[bytes]") -> Tuple[float, float]:
    """Waits, and returns its seconds of processor time and its peak megabytes."""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("{!r} failed".format(process.args))
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def ask(path: str, query: str) -> List[int]:
    with contextlib.closing(sqlite3.connect(path)) as log:
        return list(log.execute(query).fetchone())


def live(binary: str, *options: str) -> None:
    source = ["--set=source.input=clip.y4m", "--set=source.loop=true"]
    daemon = subprocess.Popen([binary, "run", "--socket=socket", *source, *SETTINGS])
    logger = subprocess.Popen([binary, "log", "live.db", "--socket=socket", *options])
    time.sleep(LIVE_SECONDS)
    logger.terminate()
    seconds, _ = cost(logger)
    daemon.terminate()
    daemon.wait()
    frames, skipped, span_us = ask("live.db", "SELECT count(*), sum(skipped), max(t_us) - min(t_us) FROM frames")
    rate, size = (frames - 1) * DOTS / span_us * 1e6, os.path.getsize("live.db") / 1e6
    line = "log {}: {:.0f} objects a second, {} frames skipped, {:.0%} of a core, {} frames in {:.0f} MB"
    print(line.format(" ".join(options), rate, skipped, seconds / LIVE_SECONDS, frames, size), flush=True)
    os.remove("live.db")


def report(binary: str, frames: int) -> None:
    analyze = [binary, "analyze", "-", "--log=large.db", "--frames={}".format(ROWS // DOTS), *SETTINGS]
    with open("clip.y4m", "rb") as clip:
        header, body = clip.readline(), clip.read()
    feeder = subprocess.Popen([*analyze, "--set=output.fields=[]"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert feeder.stdin
    with contextlib.suppress(BrokenPipeError), feeder.stdin:
        feeder.stdin.writelines([header] + [body] * (ROWS // DOTS // frames + 1))
    cost(feeder)
    [rows], [events] = (ask("large.db", "SELECT count(*) FROM " + table) for table in ["objects", "events"])
    print("{} rows and {} events in {:.0f} MB".format(rows, events, os.path.getsize("large.db") / 1e6), flush=True)
    for option in ["--out=large.html", "--json"]:
        start = time.monotonic()
        _, megabytes = cost(subprocess.Popen([binary, "report", "large.db", option], stdout=subprocess.DEVNULL))
        print("report {}: {:.1f} s, {:.0f} MB".format(option, time.monotonic() - start, megabytes), flush=True)


def main() -> None:
    binary = os.path.abspath(sys.argv[1])
    os.environ["RUST_LOG"] = "error"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        frames = write_clip("clip.y4m")
        live(binary)
        live(binary, "--max-size=50MB")
        report(binary, frames)


if __name__ == "__main__":
    main()
