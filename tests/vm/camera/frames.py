"""frames.py FOLDER: writes one scene in each pixel format, and the moments that its one object must have.

FORMAT.raw holds a frame without padding. FORMAT.json holds the intensity-weighted moments, summed pixel by pixel.
"""

import json
import struct
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

WIDTH, HEIGHT = 640, 480
ORDERS = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)]

Samples = list[int]

GREY = {"GREY": 8, "Y10": 10, "Y12": 12, "Y16": 16}
# Chroma samples for each four pixels.
PLANAR = {2: "NV12 NM12 YU12 YM12 YV12 YM21", 4: "422P YM16 YM61", 8: "YM24 YM42"}
# Channels by letter. "c" is chroma or alpha, which must not count.
PACKED = {"YUYV": "Yc", "UYVY": "cY", "RGB3": "RGB", "BGR3": "BGR", "AB24": "RGBc", "XB24": "RGBc"}
BAYER = {
    "RGGB": "RGGB RG10 RG12 RG16",
    "GRBG": "GRBG BA10 BA12 GR16",
    "GBRG": "GBRG GB10 GB12 GB16",
    "BGGR": "BA81 BG10 BG12 BYR2",
}


@cache
def channel(name: str, bits: int) -> Samples:
    """A bright, textured, lopsided object in the last corner, on a dim ground. Each channel has its own texture."""
    if name == "c":
        return [(1 << bits) - 1] * (WIDTH * HEIGHT)
    quarter, seed = 1 << bits - 2, ord(name)
    return [
        (x * seed * 37 + y * y * 11) % quarter + 3 * quarter * (x // 2 + y // 2 * 3 > 800)
        for y in range(HEIGHT)
        for x in range(WIDTH)
    ]


def luma(red: int, green: int, blue: int) -> int:
    return (77 * red + 150 * green + 29 * blue + 128) >> 8


def bayer(order: str, bits: int) -> tuple[Samples, Samples]:
    """The mosaic, and the value that each pixel shares with its cell."""
    mosaic, values = [0] * (WIDTH * HEIGHT), [0] * (WIDTH * HEIGHT)
    for top in range(0, WIDTH * HEIGHT, 2 * WIDTH):
        rows = [slice(start, start + WIDTH - start % 2, 2) for start in (top, top + 1, top + WIDTH, top + WIDTH + 1)]
        sites = [channel(colour, bits)[row] for colour, row in zip(order, rows, strict=True)]
        blue, green1, green2, red = (site for _, site in sorted(zip(order, sites, strict=True)))
        cells = [luma(r, (g1 + g2 + 1) >> 1, b) for r, g1, g2, b in zip(red, green1, green2, blue, strict=True)]
        for row, site in zip(rows, sites, strict=True):
            mosaic[row], values[row] = site, cells
    return mosaic, values


def frames() -> Iterator[tuple[str, int, Samples, Samples]]:
    """Each format's name, depth, stored samples and pixel values."""
    for name, bits in GREY.items():
        yield name, bits, channel("Y", bits), channel("Y", bits)
    for chroma, names in PLANAR.items():
        for name in names.split():
            yield name, 8, channel("Y", 8) + [255] * (WIDTH * HEIGHT * chroma // 4), channel("Y", 8)
    for name, letters in PACKED.items():
        samples = [0] * (WIDTH * HEIGHT * len(letters))
        for place, letter in enumerate(letters):
            samples[place :: len(letters)] = channel(letter, 8)
        is_yuv = "Y" in letters
        yield name, 8, samples, channel("Y", 8) if is_yuv else list(map(luma, *(channel(c, 8) for c in "RGB")))
    for order, names in BAYER.items():
        for name, bits in zip(names.split(), (8, 10, 12, 16), strict=True):
            yield name, bits, *bayer(order, bits)


def moments(values: Samples, bits: int) -> dict[str, int]:
    pixels = [(index % WIDTH, index // WIDTH, value) for index, value in enumerate(values) if value >> bits - 1]
    return {f"m{p}{q}": sum(value * x**p * y**q for x, y, value in pixels) for p, q in ORDERS}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, bits, samples, values in frames():
        (folder / f"{name}.raw").write_bytes(struct.pack(f"<{len(samples)}{'B' if bits == 8 else 'H'}", *samples))
        (folder / f"{name}.json").write_text(json.dumps(moments(values, bits), separators=(",", ":")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
