"""A daemon in a steady state allocates nothing for a frame, from reading it to publishing it."""

import os
import struct

import pytest
from camera import Camera
from commands import BINARY, ON_CPU, settings
from daemon import Daemon, preloading
from soak import STEPS

FRAMES = 2000
# Few enough for the socket to hold their lines, as a queue does allocate.
BURST = 20


def camera_of_model(model):
    def connect(folder):
        camera = Camera(folder)
        camera.plugs = model
        return camera.plug_in("camera"), camera.expose

    return connect


def pipe(folder):
    os.mkfifo(folder / "pipe")
    # With both ends, it opens without waiting for a reader.
    both_ends = os.open(folder / "pipe", os.O_RDWR)
    os.write(both_ends, b"YUV4MPEG2 W64 H32 C420\n")
    frame = b"FRAME\n" + bytes(700) + b"\xff" * 3 + bytes(1345) + b"\x8c" * 1024
    return "pipe", lambda frames: os.write(both_ends, frame * frames)


# All steps together would have too many classes.
@pytest.mark.parametrize(
    ("connect", "steps"),
    [(camera_of_model(0), STEPS[:4]), (camera_of_model(1), STEPS[1:]), (pipe, STEPS[:4])],
    ids=["userptr", "mmap", "pipe"],
)
def test_frames_allocate_nothing(tmp_path, connect, steps):
    counter, (source, send) = tmp_path / "allocations", connect(tmp_path)
    counter.write_bytes(bytes(8))
    environment = preloading(tmp_path, "count_allocations.c", "camera.c")
    steady_source = [f"source.input={source}", f"source.queue={BURST}", "source.stall_ms=60000"]
    arguments = settings(*steady_source, "calibration.homography=[2,0,0,0,2,0,0,0,1]", "zone.all.circle=[0,0,999]")
    with Daemon(BINARY, tmp_path, *ON_CPU, *arguments, env=environment) as daemon:
        client = daemon.connect()
        for change in steps:
            client.ask("set", values=change)
        client.ask("subscribe", mode="all")

        def allocations_after(start, frames):
            for end in range(start + BURST, start + frames + 1, BURST):
                send(BURST)
                while client.read().get("seq") != end - 1:
                    pass
            return struct.unpack("Q", counter.read_bytes())[0]

        warm = allocations_after(0, 1000)
        steady = allocations_after(1000, FRAMES) - warm
    print(f"{steady} allocations in {FRAMES} frames")
    # The source describes itself once a second, and spare buffers grow when they are first needed.
    assert warm > 0 and steady < FRAMES / 10
