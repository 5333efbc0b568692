"""OpenCV on one core."""

from pathlib import Path

import cv2
import numpy as np
from routes import PLAIN_SCENES, THRESHOLD, Frame, Routes

cv2.setNumThreads(1)


def contour_moments(mask: Frame) -> object:
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [cv2.moments(contour) for contour in contours]


def blob_detector() -> cv2.SimpleBlobDetector:
    """With one threshold and no filter, which is as fast as it goes."""
    settings = cv2.SimpleBlobDetector.Params()
    settings.minThreshold, settings.maxThreshold, settings.minRepeatability = THRESHOLD - 1, THRESHOLD, 1
    settings.blobColor = 255
    for name in ("Area", "Circularity", "Inertia", "Convexity"):
        setattr(settings, f"filterBy{name}", False)
    return cv2.SimpleBlobDetector.create(settings)


def routes(scene: str, frame: Frame, folder: Path) -> Routes:
    mask = np.empty(frame.shape[:2], np.uint8)

    def above(image: Frame, level: int) -> Frame:
        return cv2.threshold(image, level - 1, 255, cv2.THRESH_BINARY, mask)[1]

    if scene in PLAIN_SCENES:
        labels, detector = np.empty(frame.shape, np.int32), blob_detector()
        return {
            "OpenCV contours + moments": lambda: contour_moments(above(frame, THRESHOLD)),
            "OpenCV SimpleBlobDetector": lambda: detector.detect(frame),
            "OpenCV connectedComponentsWithStats": lambda: cv2.connectedComponentsWithStats(
                above(frame, THRESHOLD), labels
            ),
        }
    if scene == "whole-weighted":
        return {"OpenCV moments": lambda: cv2.moments(frame)}
    return {}
