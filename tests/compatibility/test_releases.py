"""This build must say all that each release said about the same inputs. It may add fields and columns."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from commands import BINARY, output
from daemon import Daemon
from followers import Bridge
from release import CONFIG, LOGS, commands, converse, printed

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/centroidd.toml"))
# Of these only the type is kept, as they tell of the run or the machine, or are meant for people.
VARYING = {"version", "run", "epoch_us", "uptime_s", "device", "message", "path", "mode"}
VARYING |= {"seq", "t_us", "latency_us", "p50", "p99", "fps", "captured", "processed", "skipped", "age", "unix_us"}


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def folder(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / request.param.name))


def since_0_2_0(test):
    return pytest.mark.parametrize("folder", RELEASES[1:], ids=lambda release: release.name, indirect=True)(test)


def assert_keeps(new, old, varying=(), key=None):
    if isinstance(old, dict):
        for name, member in old.items():
            assert_keeps(new[name], member, varying, name)
    elif isinstance(old, list):
        assert len(new) == len(old), key
        for pair in zip(new, old):
            assert_keeps(*pair, varying, key)
    elif key == "saturated" and old is False:
        # Corrected: each lamp has pixels of 240, and 0.1.0 did not know that this video's white is 235.
        assert new is True
    elif key in varying:
        assert type(new) is type(old), key
    else:
        assert new == (pytest.approx(old, rel=1e-9) if isinstance(old, float) else old), key


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def cell(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def rows(text):
    return [{name: cell(text) for name, text in row.items()} for row in csv.DictReader(text.splitlines())]


def test_the_configuration_gives_the_same_frames(folder):
    assert_keeps(parsed(output(folder, "analyze", *CONFIG)), parsed((folder / "frames.jsonl").read_text()))


def test_the_configuration_gives_the_same_table(folder):
    assert_keeps(rows(output(folder, "analyze", *CONFIG, "--format", "csv")), rows((folder / "frames.csv").read_text()))


def test_the_recording_alone_gives_what_was_measured_live(folder, tmp_path):
    live = parsed((folder / "recorded.jsonl").read_text())
    if folder.name == "0.1.0":
        # Corrected: the lamp moves 200 px/s to the right, and 0.1.0 took its shrinking in this frame for motion.
        (lamp,) = (found for found in live[2]["objects"] if found["id"] == 1)
        lamp.update(vx=198.94558838157766, vy=0.0)
    shutil.copy(folder / "recording.mcap", tmp_path)
    shutil.rmtree(folder)
    assert_keeps(parsed(output(tmp_path, "analyze", "recording.mcap")), live)


def test_the_requests_get_the_same_answers(folder):
    transcript = parsed((folder / "transcript.jsonl").read_text())
    assert_keeps(parsed("\n".join(converse(folder))), transcript, VARYING)


@since_0_2_0
def test_the_other_files_give_the_same_results(folder):
    for arguments, name in commands(folder):
        if name:
            parse = parsed if name.endswith(".jsonl") else json.loads
            assert_keeps(parse(printed(folder, *arguments)), parse((folder / name).read_text()), key=name)


@since_0_2_0
def test_a_log_takes_new_runs_and_keeps_its_old_ones(folder):
    def reports(*options):
        return [json.loads(printed(folder, "report", name, "--json", *options)) for name in LOGS]

    before = reports()
    for arguments, name in commands(folder):
        if not name:
            printed(folder, *arguments)
    assert [len(report["runs"]) for report in reports()] == [2, 2]
    assert reports("--run", "1") == before


@since_0_2_0
def test_the_mqtt_bridge_goes_on_after_its_bookmark(folder):
    bookmark = folder / "bookmark"
    with Daemon(BINARY, folder, *CONFIG) as daemon:
        kept = json.loads(bookmark.read_text())
        bookmark.write_text(bookmark.read_text().replace(kept["run"], daemon.connect().hello["run"]))
        with Bridge(daemon) as bridge:
            bridge.wait_for("an event", lambda: bridge.events)
    assert bridge.events[0].n == kept["n"] + 1 > 1
