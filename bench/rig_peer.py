"""Compares `calibrate rig` with OpenCV's stereoCalibrate, on the same pairs of photographs of a chessboard.

usage: rig_peer.py BINARY COLUMNSxROWS SPACING LEFT-FOLDER RIGHT-FOLDER
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from lens_peer import WINDOW

# The RMS error, and the distance between the cameras.
Result = tuple[float, float]


def ours(binary: str, board: str, spacing: str, left: str, right: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        call = [binary, "calibrate", "rig", f"left={left}", f"right={right}", "--chessboard", board, "--json"]
        call += ["--spacing", spacing, "--out", f"{folder}/rig.json"]
        report = json.loads(subprocess.check_output(call, stderr=subprocess.DEVNULL))
    return report["rms"], float(np.linalg.norm(report["cameras"]["right"]["position"]))


def opencv(board: str, spacing: str, left: str, right: str) -> Result:
    columns, rows = map(int, board.split("x"))
    places = np.array([(x, y, 0) for y in range(rows) for x in range(columns)], np.float32) * float(spacing)
    until, views, lenses = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.001), [], []
    for folder in left, right:
        images = [np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in sorted(Path(folder).iterdir())]
        found = [(image, cv2.findChessboardCorners(image, (columns, rows))[1]) for image in images]
        views.append([cv2.cornerSubPix(image, corners, (WINDOW, WINDOW), (-1, -1), until) for image, corners in found])
        boards, size = [places] * len(images), images[0].shape[::-1]
        lenses.append(cv2.calibrateCamera(boards, views[-1], size, np.eye(3), np.zeros(5))[1:3])
    flags = cv2.CALIB_USE_INTRINSIC_GUESS
    result = cv2.stereoCalibrate(boards, views[0], views[1], *lenses[0], *lenses[1], size, flags=flags)
    return result[0], float(np.linalg.norm(result[6]))


if __name__ == "__main__":
    for name, (rms, baseline) in ("centroidd", ours(*sys.argv[1:])), ("OpenCV", opencv(*sys.argv[2:])):
        print(f"{name:10} {rms:.3f} px  {baseline:.2f}")
