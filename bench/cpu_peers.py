"""OpenCV on one core."""

from collections.abc import Callable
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


# The names of the steps, and what makes the mask. Each writes into buffers that it keeps.
Segmenter = tuple[str, Callable[[], Frame]]


def color(frame: Frame, mask: Frame) -> Segmenter:
    """Reading RGB as BGR turns red into blue, whose hues do not wrap. That spares a second inRange."""
    rgb, hsv = np.empty((2, *mask.shape, 3), np.uint8)
    low, high = np.array([110, 128, 51]), np.array([130, 255, 255])

    def segment() -> Frame:
        source = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_YUYV, rgb) if frame.shape[2] == 2 else frame
        return cv2.inRange(cv2.cvtColor(source, cv2.COLOR_BGR2HSV, hsv), low, high, mask)

    return "cvtColor + inRange", segment


def differing(frame: Frame, reference: Frame, mask: Frame) -> Frame:
    return cv2.threshold(cv2.absdiff(frame, reference, mask), 49, 255, cv2.THRESH_BINARY, mask)[1]


def background(frame: Frame, mask: Frame) -> Segmenter:
    reference = np.full_like(frame, 30)
    return "absdiff + threshold", lambda: differing(frame, reference, mask)


def adapting(frame: Frame, mask: Frame) -> Segmenter:
    reference, mean = np.empty_like(frame), np.full(frame.shape, 30, np.float32)

    def segment() -> Frame:
        cv2.convertScaleAbs(mean, reference)
        cv2.accumulateWeighted(frame, mean, 1e-5)
        return differing(frame, reference, mask)

    return "accumulateWeighted + absdiff", segment


def local(frame: Frame, mask: Frame) -> Segmenter:
    mean, binary = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY
    return "adaptiveThreshold", lambda: cv2.adaptiveThreshold(frame, 255, mean, binary, 101, -39, mask)


def otsu(frame: Frame, mask: Frame) -> Segmenter:
    return "Otsu", lambda: cv2.threshold(frame, 0, 255, cv2.THRESH_OTSU, mask)[1]


def open_close(frame: Frame, mask: Frame) -> Segmenter:
    square, opened = np.ones((5, 5), np.uint8), np.empty_like(mask)

    def segment() -> Frame:
        cv2.threshold(frame, THRESHOLD - 1, 255, cv2.THRESH_BINARY, mask)
        return cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, square, opened), cv2.MORPH_CLOSE, square, mask)

    return "morphologyEx", segment


def watershed(frame: Frame, mask: Frame) -> Routes:
    """Markers are where the distance is high. That is quicker than finding its peaks, and enough for equal discs."""
    distances, markers = np.empty(frame.shape, np.float32), np.empty(frame.shape, np.int32)
    picture = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)

    def separate() -> object:
        cv2.threshold(frame, THRESHOLD - 1, 255, cv2.THRESH_BINARY, mask)
        cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5, distances)
        count, _ = cv2.connectedComponents((distances > 17).view(np.uint8), markers)
        np.copyto(markers, count, where=mask == 0)
        return cv2.watershed(picture, markers)

    return {"OpenCV distanceTransform + watershed": separate}


def smooth_sigma(frame: Frame, mask: Frame) -> Segmenter:
    """OpenCV has no median of an image, so it is given the threshold, and is not timed finding it."""
    blurred = cv2.GaussianBlur(frame, (5, 5), 0)
    median = np.median(blurred)
    level = float(median + 3.5 * 1.4826 * np.median(np.abs(blurred - median)))

    def segment() -> Frame:
        return cv2.threshold(cv2.GaussianBlur(frame, (5, 5), 0, blurred), level, 255, cv2.THRESH_BINARY, mask)[1]

    return "GaussianBlur + threshold", segment


SEGMENTERS = {
    "color-yuyv": color,
    "color-rgb": color,
    "background": background,
    "adapting": adapting,
    "local": local,
    "otsu": otsu,
    "open-close": open_close,
    "smooth-sigma": smooth_sigma,
}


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
    if scene == "touching":
        return watershed(frame, mask)
    if scene in SEGMENTERS:
        steps, segment = SEGMENTERS[scene](frame, mask)
        return {f"OpenCV {steps} + contours": lambda: contour_moments(segment())}
    return {}
