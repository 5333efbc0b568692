"""A camera that gives frames on demand to a daemon that has camera.c preloaded."""

import fcntl
import os
import struct
import termios
import tty
from pathlib import Path

SPOT_PLACES = 50
# Width, height and whether it takes user pointers. Each camera is the next, so buffers are made anew.
MODELS = [(64, 32, True), (96, 48, False), (80, 64, True)]
# The places of camera.c's markers, and the corners of its plate.
MARKERS = [(3, 17), (19, 18), (8, 23), (22, 28), (4, 29)]
PLATE = [(26.5, 17.5), (40.5, 17.5), (40.5, 27.5), (26.5, 27.5)]


def spot_of(number):
    """The x, y and area of a frame's one bright object."""
    return number % SPOT_PLACES + 1, 11, 9


class Camera:
    """Numbers its frames across all of its lives, as the daemon must."""

    def __init__(self, folder):
        self.folder, self.plugs = folder, 0
        self.exposed = self.missed = self.damaged = 0

    def plug_in(self, port):
        width, height, takes_user_pointers = MODELS[self.plugs % len(MODELS)]
        self.plugs += 1
        self.cable, self.node = os.openpty()
        tty.setraw(self.node)
        fcntl.ioctl(self.node, termios.TIOCSWINSZ, struct.pack("4H", height, width, takes_user_pointers, 0))
        self.path = Path(self.folder, port)
        self.path.symlink_to(os.ttyname(self.node))
        return str(self.path)

    def unplug(self):
        self.path.unlink()
        os.close(self.node)
        os.close(self.cable)

    def expose(self, frames, missed=None, damaged=None):
        """The driver misses the frame whose index is `missed`, and flags the one that is `damaged`."""
        numbers = enumerate(range(self.exposed, self.exposed + frames))
        exposures = [(number, number % SPOT_PLACES, index == damaged) for index, number in numbers if index != missed]
        unsent = b"".join(struct.pack("I2H", *exposure) for exposure in exposures)
        while unsent:
            unsent = unsent[os.write(self.cable, unsent) :]
        self.exposed += frames
        self.missed += missed is not None
        self.damaged += damaged is not None
