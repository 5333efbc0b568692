#!/usr/bin/env python3
"""Tells a flight controller where the largest object is, as MAVLink LANDING_TARGET messages.

It needs pymavlink, and a daemon with calibration.file set. The camera looks straight down, with the
top of its picture toward the vehicle's nose.
"""

import argparse
import contextlib
import math
import os
import sys
import time
from typing import Any, List

import centroidd

# pymavlink reads this as it is imported. Version 1 has no room for the target's type.
os.environ["MAVLINK20"] = "1"
from pymavlink import mavutil  # type: ignore[import-untyped]  # noqa: E402

MAVLINK = mavutil.mavlink
HEARTBEAT_SECONDS = 1.0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link", help="such as /dev/ttyTHS1 or udpout:192.168.1.10:14550")
    parser.add_argument("--baud", type=int, default=921600, help="of a serial link (default: %(default)s)")
    parser.add_argument("--system", type=int, default=1, help="the vehicle's MAVLink id (default: %(default)s)")
    parser.add_argument("--class", dest="classes", metavar="NAME", help="the class to land on (default: any)")
    parser.add_argument("--max-fps", type=float, default=50, help="messages a second (default: %(default)s)")
    parser.add_argument("--max-age", type=float, default=0.2, help="of a frame, in seconds (default: %(default)s)")
    parser.add_argument("--px4", action="store_true", help="send each angle's tangent, which is what PX4 reads")
    parser.add_argument("--socket", default=centroidd.DEFAULT_SOCKET, help="the daemon's (default: %(default)s)")
    return parser.parse_args()


def send_target(link: Any, t_us: int, angles: List[float]) -> None:
    link.mav.landing_target_send(
        time_usec=t_us,
        target_num=0,
        frame=MAVLINK.MAV_FRAME_BODY_FRD,
        angle_x=angles[0],
        angle_y=angles[1],
        # One camera cannot tell these; 0 means unknown.
        distance=0,
        size_x=0,
        size_y=0,
        q=[1, 0, 0, 0],
        type=MAVLINK.LANDING_TARGET_TYPE_VISION_OTHER,
    )


def send_heartbeat(link: Any) -> None:
    link.mav.heartbeat_send(
        MAVLINK.MAV_TYPE_ONBOARD_CONTROLLER, MAVLINK.MAV_AUTOPILOT_INVALID, 0, 0, MAVLINK.MAV_STATE_ACTIVE
    )


def bridge(options: argparse.Namespace) -> None:
    link = mavutil.mavlink_connection(
        options.link,
        baud=options.baud,
        source_system=options.system,
        source_component=MAVLINK.MAV_COMP_ID_ONBOARD_COMPUTER,
    )
    last_heartbeat = -math.inf
    for frame in centroidd.connect(options.socket, classes=options.classes, fields=[], max_fps=options.max_fps):
        # Only while frames flow, so that the vehicle can tell a blind camera from an empty view.
        if time.monotonic() - last_heartbeat >= HEARTBEAT_SECONDS:
            last_heartbeat = time.monotonic()
            send_heartbeat(link)
        # An autopilot takes each message as a sighting, so nothing is sent for an empty or old frame.
        if not frame.objects or frame.seconds_old() > options.max_age:
            continue
        target = frame.raw["objects"][0]
        if "bearing" not in target:
            sys.exit("error: the daemon gives no bearings; set its calibration.file")
        angles = target["bearing"]
        if angles is not None and options.px4:
            # A fisheye sees beyond a right angle, where the tangent would point the other way.
            angles = [math.tan(angle) for angle in angles] if max(map(abs, angles)) < math.pi / 2 else None
        if angles is not None:
            send_target(link, frame.t_us, angles)


if __name__ == "__main__":
    try:
        with contextlib.suppress(KeyboardInterrupt):
            bridge(parse_arguments())
    except (centroidd.Error, OSError) as error:
        sys.exit(f"error: {error}")
