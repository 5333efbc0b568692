"""The committed schemas, against what the daemon really sends and takes."""

import copy
import itertools
import json
import subprocess

import pytest
import tomli
from harness import BINARY, PATIENCE, ROOT, write_lens
from jsonschema import Draft202012Validator

EVERY_FIELD = ["moments", "central", "normalized", "hu", "channels"]
EVERY_FEATURE = {
    "class.spot": {"min": "40%", "weighting": "intensity"},
    # Every pixel of its object weighs nothing, which leaves most measurements undefined.
    "class.weightless": {"min": 250, "weighting": "intensity", "baseline": 250},
    "detect.max_objects": 1,
    "track.enabled": True,
    "zone.all.circle": [80, 60, 100],
    "line.door.points": [[80, 0], [80, 120]],
    "calibration.homography": [2, 0, 0, 0, 2, 0, 0, 0, 1],
    "output.fields": EVERY_FIELD,
}


def load(name):
    schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


MESSAGE, REQUEST, CONFIG = map(load, ["message", "request", "config"])


def closed(schema):
    """The schema lets unknown fields through, for later versions. This one refuses them, wherever they stand."""
    schema = copy.deepcopy(schema)
    schema["$defs"]["Frame"]["properties"]["type"] = {"const": "frame"}
    members = [member for part in schema["$defs"].values() for member in part.get("properties", {}).values()]
    # A member that takes any value has `true` as its schema.
    for member in (member for member in members if member is not True):
        for use in [member, member.get("items", {}), *member.get("anyOf", [])]:
            if "$ref" in use:
                use["unevaluatedProperties"] = False
    return Draft202012Validator({**schema, "unevaluatedProperties": False})


EXACT_MESSAGE = closed(MESSAGE.schema)


def check_message(message):
    if "config" in message:
        CONFIG.validate(message["config"])
    EXACT_MESSAGE.validate(message)


def test_requests_and_their_replies(daemon):
    requests = [
        {"cmd": "set", "values": {**EVERY_FEATURE, "calibration.file": write_lens(daemon.folder)}, "save": False},
        {"cmd": "next", "id": "any value", "timeout_ms": PATIENCE * 1000},
        {"cmd": "latest", "fields": []},
        {"cmd": "image", "masks": True},
        *({"cmd": cmd} for cmd in ["status", "get", "controls", "background", "relearn", "save", "reload"]),
        {"cmd": "set", "values": {"no.such.key": 1}},
    ]
    for request in requests:
        REQUEST.validate(request)
    with daemon.talk(*requests) as messages:
        hello, *replies = itertools.islice(messages, 1 + len(requests))
    assert [reply["ok"] for reply in replies] == [True] * (len(requests) - 1) + [False]
    assert {"bearing", "world", "id", "hu", "saturated"} <= replies[1]["frame"]["objects"][0].keys()
    for message in [hello, *replies]:
        check_message(message)


@pytest.mark.parametrize("encoding", ["json", "packed"])
def test_every_kind_of_event(daemon, encoding):
    daemon.set({**EVERY_FEATURE, "class.moved.kind": "background", "calibration.file": write_lens(daemon.folder)})
    seen = set()
    subscription = {"cmd": "subscribe", "mode": "all", "images": True, "encoding": encoding}
    with daemon.talk(subscription, {"cmd": "events", "since": 0}) as messages:
        for message in messages:
            check_message(message)
            if message["type"] == "frame" and "frame" not in seen:
                daemon.set({"source.loop": False})
            seen.add(message["type"])
            if {"source", "heartbeat"} <= seen:
                break
    assert seen == {"hello", "reply", "config", "frame", "event", "source", "heartbeat"}


def test_a_line_from_analyze_and_what_is_wrong_with_others(make_daemon):
    command = [BINARY, "analyze", make_daemon().folder / "scene.ppm"]
    frame = json.loads(subprocess.check_output(command, timeout=PATIENCE))
    check_message(frame)
    [found, _] = frame["objects"]
    for wrong in [{"type": "farme"}, {"seq": -1}, {"objects": [{**found, "x": "1"}]}, {"objects": [{"x": 1}]}]:
        assert not MESSAGE.is_valid({**frame, **wrong})
    # Each of these names is known, but not in this place.
    in_moments = {**found, "moments": {**found["moments"], "x": 1}}
    for misplaced in [{"area": 1}, {"objects": [{**found, "seq": 1}]}, {"objects": [in_moments]}]:
        assert MESSAGE.is_valid({**frame, **misplaced})
        assert not EXACT_MESSAGE.is_valid({**frame, **misplaced})
    assert not REQUEST.is_valid({"cmd": "subscribe", "mode": "newest"})


def test_points_need_three_coordinates():
    point = {"id": 1, "class": "led", "position": [1, 2, 3], "error": 0.1, "cameras": 2}
    message = {"type": "points", "seq": 5, "t_us": 9, "n": 0, "unused": {"left": "stalled"}, "points": [point]}
    check_message(message)
    assert not MESSAGE.is_valid({**message, "points": [{**point, "position": [1, 2]}]})


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.toml")), ids=lambda path: path.name)
def test_a_shipped_configuration(path):
    CONFIG.validate(tomli.loads(path.read_text()))


@pytest.mark.parametrize(
    "text, is_valid",
    [
        ('class.a = {min = "otsu", max = "99.5%"}', True),
        ('class.a = {kind = "color", hue = [345, 15.5]}', True),
        ('source.controls = {gain = 3, auto_exposure = "manual", flip = true}', True),
        ("detect.connectivity = 4", True),
        ("detect.connectivity = 6", False),
        ("class.a.open = 31", True),
        ("class.a.open = 32", False),
        ('class.a = {kind = "color", hue = [0, 361]}', False),
        ("detect.roi = [1, 2, 3]", False),
        ("class.a.min_aera = 1", False),
        ("class.a.min = 65536", False),
        ('class.a.max = "otsu"', False),
        ('class.a = {min = "3.5 sigma", smooth = 4}', True),
        ("class.a.smooth = 5", False),
        ('class.a.max = "3 sigma"', False),
        ('class.a = {kind = "background", median_step = "spread"}', True),
        ('class.a = {kind = "background", median_step = 0}', False),
        ('class.a.kind = "shape"', False),
    ],
)
def test_the_schema_and_the_daemon_agree(tmp_path, text, is_valid):
    path = tmp_path / "config.toml"
    path.write_text('source.input = "demo"\n' + text)
    checked = subprocess.run([BINARY, "check", "--config", path], capture_output=True, timeout=PATIENCE)
    assert (checked.returncode == 0, CONFIG.is_valid(tomli.loads(path.read_text()))) == (is_valid, is_valid)
