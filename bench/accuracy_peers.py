"""Scores centroidd's presets beside trackpy and scikit-image's watershed, on the same inputs.

usage: accuracy_peers.py BINARY [IMAGE TRUE_LABELS]
"""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# These have no type annotations.
trackpy, scipy, skimage = map(importlib.import_module, ["trackpy", "scipy", "skimage"])
ndimage, io, measure = scipy.ndimage, skimage.io, skimage.measure

Points = NDArray[np.float64]
Image = NDArray[np.uint16]

PRESETS = Path(__file__).parent.parent / "config" / "presets"
SIDE, SIGMA, NOISE, FRAMES = 512, 1.5, 20, 3
# A detection farther than this from every true spot is false.
REACH = 2.0


def ours(binary: str, preset: str, image: Image) -> Points:
    with tempfile.TemporaryDirectory() as folder:
        io.imsave(path := Path(folder, "scene.png"), image, check_contrast=False)
        call = [binary, "analyze", str(path), "--config", str(PRESETS / f"{preset}.toml")]
        objects = json.loads(subprocess.check_output(call, stderr=subprocess.DEVNULL))["objects"]
    return np.array([(found["x"], found["y"]) for found in objects]).reshape(-1, 2)


def scatter(random: np.random.Generator, apart: float) -> Points:
    """A jittered grid of spots, or of pairs if they are `apart`."""
    grid = np.mgrid[28:500:24, 28:500:24].reshape(2, -1).T
    centres = grid + random.uniform(-2, 2, grid.shape)
    turns = random.uniform(0, np.pi, len(grid))
    half = apart / 2 * np.c_[np.cos(turns), np.sin(turns)]
    return np.concatenate([centres - half, centres + half]) if apart else centres


def expose(random: np.random.Generator, spots: Points, snr: float) -> Image:
    across, down = (np.exp(-0.5 * ((np.arange(SIDE) - places[:, None]) / SIGMA) ** 2) for places in spots.T)
    image: Image = np.round(1000 + NOISE * (snr * down.T @ across + random.normal(size=(SIDE, SIDE)))).astype(np.uint16)
    return image


def score(truths: list[Points], founds: list[Points]) -> tuple[int, str]:
    """How many are missed or false, and the figures in words."""
    errors: list[float] = []
    for truth, found in zip(truths, founds):
        distances = scipy.spatial.distance.cdist(truth, found)
        paired = distances[scipy.optimize.linear_sum_assignment(np.where(distances <= REACH, distances, 1e6))]
        errors.extend(paired[paired <= REACH])
    total, false = sum(map(len, truths)), sum(map(len, founds)) - len(errors)
    rms = np.sqrt(np.mean(np.square(errors or [np.nan])))
    return total - len(errors) + false, f"{len(errors) / total:7.1%} found, {false:3} false, {rms:.3f} px"


def compare_spots(binary: str, snr: float, apart: float) -> None:
    random = np.random.default_rng(1)
    truths = [scatter(random, apart) for _ in range(FRAMES)]
    images = [expose(random, truth, snr) for truth in truths]
    # trackpy gets the diameter and the least mass that suit each scene best. The preset is the same for all.
    trials = []
    for diameter in (5, 7, 9):
        tables = [trackpy.locate(image, diameter, separation=3 if apart else None) for image in images]
        for mass in np.quantile(tables[0]["mass"], np.linspace(0, 0.98, 50)):
            founds = [table[table["mass"] >= mass][["x", "y"]].to_numpy() for table in tables]
            mistakes, words = score(truths, founds)
            trials.append((mistakes // 12, words.split()[-2], mistakes, words))
    print(f"SNR {snr}" + (f", pairs {apart} px apart" if apart else ""))
    print("  centroidd", score(truths, [ours(binary, "particles", image) for image in images])[1])
    print("  trackpy  ", min(trials)[-1])


def watershed(image: Image) -> Points:
    """The nuclei preset's steps."""
    lighter = image - ndimage.uniform_filter(image.astype(float), 51) >= 3
    mask = ndimage.binary_fill_holes(ndimage.binary_opening(lighter, np.ones((5, 5))))
    distances = ndimage.distance_transform_edt(mask)
    markers = measure.label(skimage.morphology.reconstruction(distances - 1, distances) <= distances - 1 + 1e-9)
    regions = measure.regionprops(skimage.segmentation.watershed(-distances, markers * mask, mask=mask))
    return np.array([region.centroid[::-1] for region in regions if region.area >= 30])


def compare_nuclei(binary: str, image: Image, labels: Image) -> None:
    """A detection is right if it lies in a true object that no other has claimed."""
    total = len(np.unique(labels)) - 1
    print(f"{total} nuclei")
    for who, found in ("centroidd", ours(binary, "nuclei", image)), ("watershed", watershed(image)):
        right = len({labels[round(y), round(x)] for x, y in found} - {0})
        print(f"  {who} {right} right, {len(found) - right} false, F1 {2 * right / (total + len(found)):.3f}")


def main(binary: str, *nuclei: str) -> None:
    trackpy.quiet()
    for snr, apart in (3, 0), (5, 0), (10, 0), (20, 6), (20, 5), (20, 4):
        compare_spots(binary, snr, apart)
    if nuclei:
        compare_nuclei(binary, *map(io.imread, nuclei))


if __name__ == "__main__":
    main(*sys.argv[1:])
