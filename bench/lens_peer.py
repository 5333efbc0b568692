"""Times `calibrate lens` beside OpenCV on the same photographs of a chessboard, each on one thread.

usage: lens_peer.py BINARY COLUMNSxROWS IMAGE...
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import cv2
import numpy as np

ROUNDS = 9
# Half the side of the window in which a corner is located. On its samples, 5 and 11 give OpenCV more error.
WINDOW = 8

# The RMS error, and then fx, fy, cx and cy.
Result = list[float]


def ours(binary: str, board: str, paths: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        call = [binary, "calibrate", "lens", *paths, "--chessboard", board, "--out", f"{folder}/camera.yaml", "--json"]
        report = json.loads(subprocess.check_output(call, stderr=subprocess.DEVNULL))
    return [report["rms"], *report["focal"], *report["center"]]


def opencv(board: str, paths: list[str]) -> Result:
    columns, rows = map(int, board.split("x"))
    places = np.array([(x, y, 0) for y in range(rows) for x in range(columns)], np.float32)
    until, views = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.001), []
    for path in paths:
        image = np.asarray(cv2.imread(path, cv2.IMREAD_GRAYSCALE))
        is_found, corners = cv2.findChessboardCorners(image, (columns, rows))
        if is_found:
            views.append(cv2.cornerSubPix(image, corners, (WINDOW, WINDOW), (-1, -1), until))
    size = image.shape[::-1]
    rms, matrix, *_ = cv2.calibrateCamera([places] * len(views), views, size, np.eye(3), np.zeros(5))
    return [rms, *map(float, matrix[[0, 1, 0, 1], [0, 1, 2, 2]])]


def show(name: str, route: Callable[[], Result]) -> None:
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        rms, *intrinsics = route()
        seconds.append(time.perf_counter() - start)
    print(f"{name:10} {1000 * min(seconds):5.0f} ms  {rms:.3f} px ", *(f"{value:.2f}" for value in intrinsics))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    show("centroidd", lambda: ours(sys.argv[1], sys.argv[2], sys.argv[3:]))
    show("OpenCV", lambda: opencv(sys.argv[2], sys.argv[3:]))
