import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from harness import BINARY, GROUND, HEIGHT, ROOT, WHITE, WIDTH, YELLOW, centre
from mcap.reader import make_reader
from PIL import Image
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

RELEASED = ROOT / "tests/compatibility/0.1.0/recording.mcap"
ROS = get_typestore(Stores.ROS2_HUMBLE)


def export(*words):
    return subprocess.run([BINARY, "export", *words], stderr=subprocess.PIPE, text=True)


def check_viewers_can_parse(schema):
    """They know one type for each member, and no list of lists."""
    assert schema["type"] in ["object", "array", "number", "integer", "string", "boolean"]
    if schema["type"] == "array":
        assert schema["items"]["type"] != "array"
        check_viewers_can_parse(schema["items"])
    for member in schema["properties"].values() if schema["type"] == "object" else []:
        check_viewers_can_parse(member)


def read(path):
    """Each topic's schema, and its messages with their times."""
    schemas, topics = {}, {}
    with open(path, "rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_summary().chunk_indexes
        for schema, channel, message in reader.iter_messages():
            if channel.message_encoding == "json":
                schemas[channel.topic], content = json.loads(schema.data), json.loads(message.data)
                check_viewers_can_parse(schemas[channel.topic])
            else:
                types = get_types_from_msg(schema.data.decode(), schema.name)
                assert types == {name: ROS.fielddefs[name] for name in types}
                content = ROS.deserialize_cdr(message.data, schema.name)
            topics.setdefault(channel.topic, []).append((message.log_time, content))
    return schemas, topics


@pytest.fixture
def recording(daemon, tmp_path):
    daemon.set({"track.enabled": True})
    subprocess.run([BINARY, "record", tmp_path / "r.mcap", "--frames", "4", "--socket", daemon.socket], check=True)
    return tmp_path / "r.mcap"


def test_a_viewer_gets_the_picture_its_objects_and_fields_to_plot(recording, tmp_path):
    assert export(recording, tmp_path / "view.mcap").returncode == 0
    schemas, topics = read(tmp_path / "view.mcap")
    assert [len(messages) for messages in topics.values()] == [4, 4, 4]
    (time, image), (_, drawn), (_, frame) = (topics[topic][-1] for topic in ["/image", "/annotations", "/frame"])
    assert (image.encoding, image.step) == ("rgb8", 3 * WIDTH)
    pixels = image.data.reshape(HEIGHT, WIDTH, 3)
    assert (tuple(pixels[0, 0]), tuple(pixels[70, 20])) == (GROUND, YELLOW[0])
    # Viewers pair annotations with an image by their stamps.
    stamp = {"sec": image.header.stamp.sec, "nsec": image.header.stamp.nanosec}
    assert tuple(stamp.values()) == divmod(time, 10**9)
    assert all(each["timestamp"] == stamp for kind in drawn.values() for each in kind)
    box, axes = (np.array([[point["x"], point["y"]] for point in each["points"]]) for each in drawn["points"][:2])
    assert box.tolist() == [[100, 20], [130, 20], [130, 40], [100, 40]]
    assert axes.mean(axis=0) - 0.5 == pytest.approx(centre(WHITE))
    assert [text["text"] for text in drawn["texts"]] == [f"bright {found['id']}" for found in frame["objects"]]
    fields = schemas["/frame"]["properties"]["objects"]["items"]["properties"]
    assert set(fields) >= set(frame["objects"][0]) and fields["vx"]["type"] == "number"


def test_jpeg_shows_the_same(recording, tmp_path):
    assert export(recording, tmp_path / "view.mcap", "--jpeg").returncode == 0
    _, image = read(tmp_path / "view.mcap")[1]["/image"][0]
    assert image.format == "jpeg"
    assert Image.open(io.BytesIO(image.data)).getpixel((30, 75)) == pytest.approx(YELLOW[0], abs=8)


def test_a_released_recording_keeps_its_frames_and_times(tmp_path):
    assert export(RELEASED, tmp_path / "view.mcap").returncode == 0
    with open(RELEASED, "rb") as file:
        frames = [(it.log_time, json.loads(it.data)) for _, _, it in make_reader(file).iter_messages("/frame")]
    assert frames and read(tmp_path / "view.mcap")[1]["/frame"] == frames


def test_a_cut_recording_gives_its_whole_frames_and_an_error(recording, tmp_path):
    recording.write_bytes(recording.read_bytes()[:-30_000])
    outcome = export(recording, tmp_path / "view.mcap")
    assert outcome.returncode == 1 and "cut short after 3" in outcome.stderr
    assert len(read(tmp_path / "view.mcap")[1]["/image"]) == 3


def test_a_wrong_call_spoils_no_file(tmp_path):
    recording, view, notes = shutil.copy(RELEASED, tmp_path), tmp_path / "view.mcap", tmp_path / "notes"
    notes.write_text("kept")
    assert export(recording, view).returncode == 0
    for words, cause in [
        ([recording, recording], "overwrite"),
        ([notes, recording], "not a recording"),
        ([view, recording], "not one made by"),
        ([tmp_path / "none", recording], "No such file"),
        ([recording, "/dev/full"], "No space"),
    ]:
        outcome = export(*words)
        assert outcome.returncode != 0 and cause in outcome.stderr
    assert (tmp_path / RELEASED.name).read_bytes() == RELEASED.read_bytes()
