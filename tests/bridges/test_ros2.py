import os
import time

import pytest
from harness import WHITE, YELLOW, centre
from peers import Peer
from scenes import MARKERS, ODD_NAME, POSITION, ROTATION, find_camera, lose_camera, show_body, show_crowd

# Not the default, and its ports are below those that Linux hands out.
DOMAIN = 50 + os.getpid() % 50
LOCAL = ["ros2", "--interface", "lo", "--domain", DOMAIN]
DETECTIONS, STATE = "/centroidd/detections", "/centroidd/state"


@pytest.fixture
def node(spawn):
    return lambda *topics: Peer(spawn, "ros2_node.py", DOMAIN, *topics)


def test_detections_follow_the_conventions(daemon, bridge, node):
    daemon.set({"class": {ODD_NAME: {"min": 128}}, "track.enabled": True})
    ids = [str(found["id"]) for found in daemon.ask("next")["frame"]["objects"]]
    subscriber = node("/robot/front/detections")
    with daemon.talk({"cmd": "subscribe", "mode": "all"}) as live:
        epoch_us, _ = next(live)["epoch_us"], next(live)
        bridge(*LOCAL, "--name", "/robot/front")
        array = subscriber.await_last("/robot/front/detections")["value"]
        t_us = array["header"]["stamp"]["sec"] * 10**6 + array["header"]["stamp"]["nanosec"] // 1000 - epoch_us
        assert next(it["t_us"] for it in live if it["type"] == "frame" and it["t_us"] > t_us - 2000) < t_us + 2000
    assert array["header"]["frame_id"] == "robot/front_optical_frame"
    assert [detection["id"] for detection in array["detections"]] == ids
    for detection, patch in zip(array["detections"], [WHITE, YELLOW]):
        (result,), box = detection["results"], detection["bbox"]
        assert detection["header"] == array["header"]
        assert result["hypothesis"] == {"class_id": ODD_NAME, "score": 1}
        assert (*box["center"]["position"].values(), box["size_x"], box["size_y"]) == (*centre(patch), *patch[1][2:])


def test_a_pose_is_in_metres_under_a_name_that_ros_allows(daemon, bridge, node):
    show_body(daemon, "2nd drone/")
    bridge(*LOCAL, "--unit", 0.001, "--frame-id", "/eye", "--reliable")
    topic = "/centroidd/body_2nd_drone/pose"
    stamped = node("--reliable", topic).await_last(topic)["value"]
    assert stamped["header"]["frame_id"] == "eye"
    assert list(stamped["pose"]["position"].values()) == pytest.approx(POSITION / 1000, abs=1e-6)
    assert stamped["pose"]["orientation"] == pytest.approx(dict(zip("wxyz", ROTATION)), abs=1e-6)


def test_a_frame_larger_than_a_datagram_arrives_whole(daemon, bridge, node):
    centres = show_crowd(daemon, 200)
    bridge(*LOCAL, "--max-fps", 5)
    array = node(DETECTIONS).await_last(DETECTIONS)["value"]
    assert [tuple(it["bbox"]["center"]["position"].values()) for it in array["detections"]] == centres


def test_it_outlasts_a_node_and_tells_a_new_one_that_it_is_blind(daemon, bridge, node):
    bridge(*LOCAL)
    first = node(DETECTIONS, STATE)
    first.await_last(DETECTIONS)
    first.await_last(STATE, {"data": "streaming"}.__eq__)
    first.kill()
    lose_camera(daemon)
    second = node(DETECTIONS, STATE)
    second.await_last(STATE, {"data": "blind"}.__eq__)
    found_at = time.time()
    find_camera(daemon)
    second.await_last(DETECTIONS, lambda array: array["header"]["stamp"]["sec"] >= int(found_at))
    second.await_last(STATE, {"data": "streaming"}.__eq__)


def test_a_rigs_points_are_detections_in_metres(mock_rig, rig_bridge, node):
    rig_bridge(*LOCAL, "--unit", 0.001)
    subscriber = node("/centroidd/detections_3d", STATE)
    array = subscriber.await_last("/centroidd/detections_3d")["value"]
    stamp = array["header"]["stamp"]
    assert stamp["sec"] * 10**6 + stamp["nanosec"] / 1000 in [it["unix_us"] for it in list(mock_rig.sent.values())]
    assert array["header"]["frame_id"] == "centroidd_rig"
    for detection, marker in zip(array["detections"], MARKERS, strict=True):
        (result,), pose = detection["results"], detection["bbox"]["center"]
        assert (detection["id"], result["hypothesis"]["class_id"]) == (str(marker["id"]), marker["class"])
        assert list(pose["position"].values()) == pytest.approx([it / 1000 for it in marker["position"]])
        assert result["pose"]["pose"] == pose and pose["orientation"] == {"x": 0, "y": 0, "z": 0, "w": 1}
    mock_rig.points = None
    subscriber.await_last(STATE, {"data": "blind"}.__eq__)


def test_wrong_calls_are_refused(refusal, monkeypatch):
    for name in ["my-robot", "1st", "a__b", "_hidden"]:
        assert "ASCII letter" in refusal(*LOCAL, "--name", name)
    monkeypatch.setenv("ROS_DOMAIN_ID", "233")
    assert "ROS_DOMAIN_ID" in refusal("ros2", "--interface", "lo")
