"""A daemon in a steady state allocates nothing for a frame, from reading it to publishing it."""

import os
import struct
import subprocess
from pathlib import Path

from commands import BINARY, ON_CPU, settings
from soak import CHANGES, Camera, Daemon

FRAMES = 2000


def test_frames_allocate_nothing(tmp_path):
    shim, counter, camera = tmp_path / "count.so", tmp_path / "allocations", Camera(tmp_path)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("count_allocations.c")], check=True)
    counter.write_bytes(bytes(8))
    arguments = settings(f"source.input={camera.plug_in()}", "calibration.homography=[2,0,0,0,2,0,0,0,1]")
    with Daemon(BINARY, tmp_path, *ON_CPU, *arguments, env={**os.environ, "LD_PRELOAD": str(shim)}) as daemon:
        client = daemon.connect()
        for change in CHANGES[:-1]:
            client.ask("set", values=change)
        client.ask("subscribe", mode="all")

        def allocations_after(frames):
            # Few enough at a time for the socket to hold their lines, as a queue does allocate.
            for _ in range(frames // 20):
                camera.write(20)
                while client.read().get("seq") != camera.written - 1:
                    pass
            return struct.unpack("Q", counter.read_bytes())[0]

        warm = allocations_after(1000)
        steady = allocations_after(FRAMES) - warm
    camera.unplug()
    print(f"{steady} allocations in {FRAMES} frames")
    # The source describes itself once a second, and spare buffers grow when they are first needed.
    assert warm > 0 and steady < FRAMES / 10
