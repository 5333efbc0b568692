#!/usr/bin/env python3
"""Draws moments.svg from what centroidd measures. Usage: draw_moments.py CENTROIDD"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Pixels = set[tuple[int, int]]

WIDTH, HEIGHT, ZOOM = 36, 28, 12
INK, SHAPE, FAINT, AXES, ANGLE = "#1f2328", "#b6d4f2", "#6e7781", "#c2410c", "#6639ba"


def fish() -> Pixels:
    """A head, a tapering tail and a fin on one side, so that no moment vanishes by symmetry."""

    def covers(x: float, y: float) -> bool:
        along, aside = x * math.cos(0.5) + y * math.sin(0.5), y * math.cos(0.5) - x * math.sin(0.5)
        tail = 0 < along < 21 and abs(aside) < 5.5 - along / 4.4
        return math.hypot(along, aside) < 5.6 or tail or math.hypot((along - 2) / 2.4, (aside - 6) / 4.5) < 1

    return {(x, y) for x in range(WIDTH) for y in range(HEIGHT) if covers(x - 10, y - 10)}


def measure(pixels: Pixels) -> Any:
    side = 2 * WIDTH
    samples = bytes(255 * ((x, y) in pixels) for y in range(side) for x in range(side))
    with tempfile.NamedTemporaryFile(suffix=".pgm") as image:
        Path(image.name).write_bytes(b"P5 %d %d 255\n" % (side, side) + samples)
        fields = 'output.fields=["moments", "central", "normalized", "hu"]'
        (found,) = json.loads(subprocess.check_output([sys.argv[1], "analyze", image.name, "--set", fields]))["objects"]
    return found


def text(x: float, y: float, words: str, color: str = INK, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{color}" text-anchor="{anchor}">{words.replace("-", "−")}</text>'


def squares(pixels: Pixels, left: float, top: float, zoom: float, side: float) -> str:
    path = "".join(f"M{x} {y}h{side}v{side}h-{side}z" for x, y in sorted(pixels))
    return f'<path transform="translate({left} {top}) scale({zoom})" fill="{SHAPE}" d="{path}"/>'


def annotated(pixels: Pixels) -> list[str]:
    found = measure(pixels)
    x, y, angle = (found["x"] + 0.5) * ZOOM, (found["y"] + 0.5) * ZOOM, found["angle"]
    major, minor = found["major"] * ZOOM / 2, found["minor"] * ZOOM / 2
    left, top, width, height = (ZOOM * value for value in found["bbox"])
    return [
        squares(pixels, 0.5, 0.5, ZOOM, 0.92),
        f'<path d="M{left} {top}h{width}v{height}h-{width}z" fill="none" stroke="{FAINT}" stroke-dasharray="5 4"/>',
        f'<g transform="translate({x:.1f} {y:.1f})" fill="none" stroke-width="2">',
        f'<path d="M0 0H150M90 0A90 90 0 0 1 {90 * math.cos(angle):.1f} {90 * math.sin(angle):.1f}" stroke="{ANGLE}"/>',
        f'<g transform="rotate({math.degrees(angle):.1f})" stroke="{AXES}">',
        f'<ellipse rx="{major:.1f}" ry="{minor:.1f}"/>',
        f'<path d="M-{major:.1f} 0H{major:.1f}M0 -{minor:.1f}V{minor:.1f}"/>',
        f'</g><circle r="5" fill="{INK}"/></g>',
        text(left, top - 10, f"bbox {found['bbox']}", FAINT),
        text(left, top + height + 26, f"● x {found['x']:.2f}, y {found['y']:.2f}; area {found['area']}"),
        text(left, top + height + 48, f"major {found['major']:.1f}, minor {found['minor']:.1f}", AXES),
        text(left, top + height + 70, f"angle {angle:.2f} rad", ANGLE),
    ]


def compared(pixels: Pixels) -> list[str]:
    variants = {
        "as it is": pixels,
        "doubled": {(2 * x + i, 2 * y + j) for x, y in pixels for i in (0, 1) for j in (0, 1)},
        "turned": {(HEIGHT - y, x) for x, y in pixels},
        "mirrored": {(WIDTH - x, y) for x, y in pixels},
    }
    parts = []
    for column, (name, variant) in enumerate(variants.items()):
        found, middle = measure(variant), 530 + 100 * column
        left, top, width, height = found["bbox"]
        parts.append(squares(variant, middle - (2 * left + width) * 0.875, 78 - (2 * top + height) * 0.875, 1.75, 1))
        rows = {
            "": name,
            "area": str(found["area"]),
            "angle": f"{found['angle']:.2f}",
            "mu20": f"{found['central']['mu20']:.0f}",
            "nu20": f"{found['normalized']['nu20']:.3f}",
            "hu1": f"{found['hu'][0]:.3f}",
            "hu7": f"{found['hu'][6]:.1e}",
        }
        for row, (label, value) in enumerate(rows.items()):
            parts.append(text(middle, 146 + 28 * row, value, anchor="middle"))
            if label and column == 0:
                parts.append(text(430, 146 + 28 * row, label, FAINT))
    return parts


drawing = [
    '<svg xmlns="http://www.w3.org/2000/svg" width="890" viewBox="0 0 890 345" style="font:16px sans-serif">',
    # Its own ground keeps it readable on a dark page.
    '<rect x=".5" y=".5" width="889" height="344" rx="8" fill="#fff" stroke="#d0d7de"/>',
    *annotated(fish()),
    *compared(fish()),
    "</svg>\n",
]
Path(__file__).with_name("moments.svg").write_text("\n".join(drawing), encoding="utf-8")
