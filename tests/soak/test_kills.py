"""SIGKILL at random moments damages no file."""

import itertools
import json
import random
import subprocess
import time

import pytest
from commands import BINARY, ON_CPU, run, settings, write_dots
from daemon import PATIENCE, Daemon, wait_for

KILLS = 20
LOOPED = [*ON_CPU, *settings("source.input=dots.y4m", "source.loop=true", "source.fps=500")]


def test_a_killed_save_leaves_a_whole_file_with_every_acknowledged_change(tmp_path):
    write_dots(tmp_path / "dots.y4m", 16, 16, 4)
    # A long file takes long to write, and one that is cut lacks the setting.
    text = "#" + "-" * 200_000 + "\n[class.a]\nmin_area = {}\n"
    config, chance, areas = tmp_path / "c.toml", random.Random(1), itertools.count(2)
    config.write_text(text.format(1))
    for _ in range(KILLS):
        with Daemon(BINARY, tmp_path, "--config", "c.toml", *LOOPED) as daemon:
            client, saved, saving = daemon.connect(), next(areas), next(areas)
            client.ask("set", values={"class.a.min_area": saved}, save=True)
            before = sorted(tmp_path.iterdir()), config.stat().st_mtime_ns
            client.socket.sendall(b'{"cmd":"set","values":{"class.a.min_area":%d},"save":true}\n' % saving)
            # Writing is a small part of saving, so the random delay counts from its first trace.
            deadline = time.monotonic() + PATIENCE
            while (sorted(tmp_path.iterdir()), config.stat().st_mtime_ns) == before:
                assert time.monotonic() < deadline
            time.sleep(max(0, chance.uniform(-0.002, 0.002)))
        assert config.read_text() in (text.format(saved), text.format(saving))
    assert {path.name for path in tmp_path.iterdir()} <= {"c.toml", ".c.toml.new", "d.sock", "dots.y4m", "log"}


@pytest.mark.parametrize("victim", ["recorder", "daemon"])
def test_a_killed_recording_keeps_its_whole_frames(tmp_path, victim):
    width, height, chance, recording = 640, 480, random.Random(1), tmp_path / "r.mcap"
    write_dots(tmp_path / "dots.y4m", width, height, 160)
    for _ in range(KILLS // 2):
        recording.write_bytes(b"")
        with Daemon(BINARY, tmp_path, *LOOPED) as daemon:
            client = daemon.connect()
            recorder = subprocess.Popen([BINARY, "record", recording, "--socket", daemon.socket])
            wait_for("a recorded frame", lambda: recording.stat().st_size > 1.1 * width * height)
            time.sleep(chance.uniform(0, 0.02))
            (recorder if victim == "recorder" else daemon.process).kill()
            assert recorder.wait(PATIENCE) == (-9 if victim == "recorder" else 1)
            if victim == "recorder":
                client.ask("next", timeout_ms=PATIENCE * 1000)
        replay = run(tmp_path, "analyze", "r.mcap")
        found = [json.loads(line)["found"] for line in replay.stdout.splitlines()]
        # Each frame has its line of under 4 kB beside its pixels.
        assert set(found) == {12} and len(found) >= (recording.stat().st_size - 4000) // (width * height + 4000)
        if victim == "recorder":
            assert replay.returncode == 1 and f"cut short after {len(found)} whole frames" in replay.stderr
        else:
            assert replay.returncode == 0, replay.stderr
