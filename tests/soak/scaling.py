#!/usr/bin/env python3
"""Measures processor time and peak memory at a usual size and at ten times that, and a daemon's memory at 1080p.

usage: scaling.py [MEASURE…]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import BINARY, ON_CPU, settings, write_dots
from daemon import Daemon, wait_for

REPEATS = 3


def cost(folder, *arguments):
    """Milliseconds of processor time and peak resident kB. GNU time starts it, as a child inherits Python's peak."""
    command = ["time", "--format=%M", BINARY, *arguments, *ON_CPU]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    return 1000 * (usage.ru_utime + usage.ru_stime), int(said.split()[-1])


def analysis(folder, size, spacing, frames, *assignments):
    write_dots(folder / "dots.y4m", *size, spacing)
    return cost(folder, "analyze", *["dots.y4m"] * frames, *settings(*assignments))


def pixels(folder, times):
    return analysis(folder, {1: (1920, 1080), 10: (9600, 2160)}[times], 120, 50)


def frames(folder, times):
    write_dots(folder / "dots.y4m", 160, 120, 40, 1000 * times)
    return cost(folder, "analyze", "dots.y4m")


def objects(folder, times):
    return analysis(folder, (1920, 1080), {1: 45, 10: 14}[times], 20, "detect.max_objects=65536", "track.enabled=true")


def class_settings(times):
    return [f"class.c{n}.min={n + 1}" for n in range(min(times, 8))]


def classes(folder, times):
    return analysis(folder, (1920, 1080), 120, 50, *class_settings(times))


def checkerboard(folder, *assignments):
    rows = [bytes([255, 0]) * 3840, bytes([0, 255]) * 3840]
    (folder / "board.y4m").write_bytes(b"YUV4MPEG2 W7680 H4320 F60:1 Cmono\nFRAME\n" + b"".join(rows) * 2160)
    return cost(folder, "analyze", "board.y4m", *settings(*assignments))


def joined_classes(folder, times):
    return checkerboard(folder, *class_settings(times))


def flooded_classes(folder, times):
    return checkerboard(folder, *class_settings(times), "detect.connectivity=4")


def threaded(folder, times, spacing, frames, *assignments):
    threads = {1: 1, 10: 64}[times]
    return analysis(folder, (1920, 1080), spacing, frames, f"compute.threads={threads}", *assignments)


def threaded_window(folder, times):
    return threaded(folder, times, 120, 50, "class.a.kind=local", "class.a.window=4095")


def threaded_closing(folder, times):
    return threaded(folder, times, 120, 50, "class.a.open=31", "class.a.close=31")


def threaded_classes(folder, times):
    return threaded(folder, times, 2, 5, *class_settings(8))


def configuration(folder, times):
    (folder / "c.toml").write_text("[source.controls]\n" + "".join(f"c{n:05} = 1\n" for n in range(9000 * times)))
    return cost(folder, "check", "c.toml")


def served(folder, serve):
    write_dots(folder / "dots.y4m", 160, 120, 40)
    with Daemon(BINARY, folder, *ON_CPU, "--set", "source.input=-", stdin=subprocess.PIPE, bufsize=0) as daemon:
        serve(daemon)
        tasks = Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e6, daemon.reading("VmHWM")


def clients(folder, times):
    def serve(daemon):
        subscribers = [daemon.connect() for _ in range(20 * times)]
        for subscriber in subscribers:
            subscriber.ask("subscribe", mode="all")
        for _ in range(100):
            daemon.process.stdin.write((folder / "dots.y4m").read_bytes())
            for subscriber in subscribers:
                while not subscriber.stream.readline().startswith(b'{"type":"frame"'):
                    pass

    return served(folder, serve)


def requests(folder, times):
    def serve(daemon):
        client = daemon.connect()
        for _ in range(100):
            client.ask("status", id=[0] * 2000 * times)

    return served(folder, serve)


def resident(folder):
    write_dots(folder / "dots.y4m", 1920, 1080, 120, 10)
    with Daemon(BINARY, folder, *ON_CPU, *settings("source.input=dots.y4m", "source.loop=true")) as daemon:
        client = daemon.connect()
        client.ask("subscribe")
        wait_for("frames", lambda: client.status()["processed"] > 300)
        return daemon.reading("VmHWM")


def megabytes(kibibytes):
    return f"{kibibytes * 1024 / 1e6:.0f}"


MEASURES = [pixels, frames, objects, classes, joined_classes, flooded_classes]
MEASURES += [threaded_window, threaded_closing, threaded_classes, configuration, clients, requests]
BY_NAME = {measure.__name__: measure for measure in MEASURES}

with tempfile.TemporaryDirectory() as temporary:
    for measure in [BY_NAME[name] for name in sys.argv[1:]] or MEASURES:
        usual, large = (min(measure(Path(temporary), times) for _ in range(REPEATS)) for times in (1, 10))
        time, memory = f"{usual[0]:.0f} → {large[0]:.0f} ms", f"{megabytes(usual[1])} → {megabytes(large[1])} MB"
        print(f"{measure.__name__}: {time}, {memory}", flush=True)
    print(f"a daemon at 1080p: {megabytes(resident(Path(temporary)))} MB, its ring included")
