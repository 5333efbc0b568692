"""What the daemon is shown, and how its camera is lost."""

import math

import numpy as np
from harness import WHITE, write_lens, write_scene
from mock_rig import point

LOOPBACK = "127.0.0.1"
# Special to every protocol.
ODD_NAME = "a/b +#"

# What a rig sees, in millimetres.
MARKERS = [point(3, ODD_NAME, [1.5, -2, 300]), point(4, "led", [40, 50, 60]), point(9, ODD_NAME, [7, 8, 9])]

POSITION = np.array([10.0, -20.0, 1000.0])
# A sixth of a turn about the axis (2, 1, 2) / 3, as w, x, y and z.
ROTATION = np.array([math.cos(math.pi / 6), 1 / 3, 1 / 6, 1 / 3])


def matrix(quaternion):
    w, x, y, z = quaternion
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def show(daemon, name, patches, values=None, **size):
    daemon.set({"source.input": str(write_scene(daemon.folder / f"{name}.ppm", patches, **size)), **(values or {})})


def show_body(daemon, name):
    """Five lamps, in millimetres, at POSITION and ROTATION."""
    seen = [(30, 20, 900), (120, 30, 1100), (110, 100, 950), (50, 90, 1200), (70, 50, 800)]
    points = np.array([[(x - 80) * z / 200, (y - 60) * z / 200, z] for x, y, z in seen])
    body = {"class": "lamp", "markers": ((points - POSITION) @ matrix(ROTATION)).tolist()}
    values = {"class.lamp.min": 128, "calibration.file": write_lens(daemon.folder), "body": {name: body}}
    show(daemon, "body", [(WHITE[0], (x - 1, y - 1, 3, 3)) for x, y, _ in seen], values)


def show_crowd(daemon, count):
    """Returns the centres, in the daemon's order."""
    centres = [(4 * (index % 50), 4 * (index // 50)) for index in range(count)]
    show(
        daemon, "crowd", [(WHITE[0], (x, y, 1, 1)) for x, y in centres], {"detect.max_objects": count}, size=(200, 200)
    )
    return centres


def show_pacing(daemon):
    """An object that crosses the line `door` to and fro, a dozen times a second."""
    folder = daemon.folder / "pacing"
    folder.mkdir(exist_ok=True)
    for index, x in enumerate([50, 54, 58, 62, 66, 62, 58, 54]):
        write_scene(folder / f"{index}.ppm", [(WHITE[0], (x, 50, 21, 21))])
    daemon.set({"source.input": str(folder), "line.door.points": [[68.5, 0], [68.5, 119]]})


def lose_camera(daemon):
    daemon.set({"source.loop": False})


def find_camera(daemon):
    daemon.set({"source.loop": True})
