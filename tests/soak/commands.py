"""Runs the binary that CENTROIDD names; by default, target/debug/centroidd."""

import os
import subprocess
from pathlib import Path

from daemon import PATIENCE

BINARY = os.path.abspath(os.environ.get("CENTROIDD", Path(__file__).parents[2] / "target/debug/centroidd"))
ON_CPU = ["--set", "compute.backend=cpu"]


def settings(*assignments):
    return [word for assignment in assignments for word in ["--set", assignment]]


def run(folder, *arguments, **options):
    command = [BINARY, *arguments, *ON_CPU]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=PATIENCE, **options)


def output(folder, *arguments):
    result = run(folder, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def write_dots(path, width, height, spacing, frames=1):
    """A grey clip with a one-pixel object every `spacing` pixels, across and down."""
    dotted = bytes(255 * (x % spacing == 0) for x in range(width))
    frame = b"FRAME\n" + b"".join(bytes(width) if y % spacing else dotted for y in range(height))
    path.write_bytes(b"YUV4MPEG2 W%d H%d F60:1 Cmono\n" % (width, height) + frame * frames)
