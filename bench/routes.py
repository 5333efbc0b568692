"""What the peers have in common."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Frame = NDArray[Any]
# Each way of getting a scene's objects, by name.
Routes = dict[str, Callable[[], object]]

# The 8-bit grey scenes whose objects are the pixels from THRESHOLD up.
PLAIN_SCENES = ("discs", "giant", "noise16", "noise4", "noise1", "ragged")
THRESHOLD = 128
