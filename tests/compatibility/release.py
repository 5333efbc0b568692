#!/usr/bin/env python3
"""What a release says about the inputs in its folder.

To add a release, copy the last folder, add what is new to its configurations, its `commands.txt` and its transcript's
requests, and run
`PYTHONPATH=tests/soak tests/compatibility/release.py tests/compatibility/VERSION`. Never change an earlier folder.
"""

import json
import math
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from commands import BINARY, output
from daemon import PATIENCE, Daemon, wait_for
from followers import Bridge

CONFIG = ["--config", "centroidd.toml"]
LOGS = ["log.db", "points.db"]
# What a replay must give again.
MEASURED = ["t_us", "found", "objects", "bodies", "zones", "lines", "events"]
STRUCT_CODES = {"f8": "d", "u8": "Q", "u4": "I", "u2": "H", "u1": "B", "b1": "?"}


def scene(folder):
    """The clip's header, and its frames."""
    header, *frames = (folder / "scene.y4m").read_bytes().split(b"FRAME\n")
    return header, [b"FRAME\n" + frame for frame in frames]


def is_request(line):
    return line.startswith('{"cmd"')


def unpack(frame, records):
    """Names each value of a packed frame, so that a later release may add columns."""
    columns = frame["columns"] = dict(frame["columns"])
    rows = struct.iter_unpack("<" + "".join(STRUCT_CODES[kind[1:]] for kind in columns.values()), records)
    frame["records"] = [{name: None if math.isnan(it) else it for name, it in zip(columns, row)} for row in rows]
    del frame["attached"]


def converse(folder):
    """Makes the transcript's requests of a daemon that sees a still scene, and yields the lines of both sides."""
    header, frames = scene(folder)
    (folder / "still.y4m").write_bytes(header + frames[0])
    with Daemon(BINARY, folder, *CONFIG, "--set", "source.input=still.y4m", "--set", "track.enabled=false") as daemon:
        client = daemon.connect()
        wait_for("a frame", lambda: client.status()["processed"] > 0)

        def read_through(kind):
            for message in iter(client.read, None):
                if "columns" in message:
                    unpack(message, client.attached)
                elif client.attached:
                    message["crc32_of_attached"] = zlib.crc32(client.attached)
                if message["type"] not in ("heartbeat", "source"):
                    yield line_of(message).replace(f"{folder}/", "")
                if message["type"] == kind:
                    return

        yield line_of(client.hello)
        for request in filter(is_request, (folder / "transcript.jsonl").read_text().splitlines()):
            yield request
            client.socket.sendall(request.encode() + b"\n")
            yield from read_through("reply")
            if '"since"' in request:
                # It asks for one event.
                yield from read_through("event")
        # The last request subscribes.
        yield from read_through("frame")


def record(folder):
    """Records the scene with a change before its last frame, and yields what a subscriber is sent meanwhile."""
    header, frames = scene(folder)
    with Daemon(BINARY, folder, *CONFIG, "--set", "source.input=-", stdin=subprocess.PIPE, bufsize=0) as daemon:
        client, command = daemon.connect(), [BINARY, "record", "recording.mcap", "--socket", "d.sock"]
        recorder = subprocess.Popen([*command, "--frames", str(len(frames))], cwd=folder)
        wait_for("the recorder", lambda: client.status()["subscribers"] == 1)
        client.ask("subscribe", mode="all")
        daemon.process.stdin.write(header)
        for frame in frames:
            if frame is frames[-1]:
                client.ask("set", values={"class.lamp.min": 222, "output.fields": ["moments"]})
            daemon.process.stdin.write(frame)
            live = next(message for message in iter(client.read, None) if message["type"] == "frame")
            yield line_of({key: live[key] for key in MEASURED if key in live})
        assert recorder.wait(PATIENCE) == 0


def printed(folder, *arguments):
    return subprocess.run(
        [BINARY, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE
    ).stdout


def commands(folder):
    """The arguments on each line of `commands.txt`, and the file that keeps what it printed, unless it writes a log."""
    lines = (line.partition(" > ") for line in (folder / "commands.txt").read_text().splitlines())
    return [(arguments.split(), name) for arguments, _, name in lines]


def leave_bookmark(folder):
    """Of an MQTT bridge that has passed on a still scene's events."""
    bookmark = folder / "bookmark"
    bookmark.unlink(missing_ok=True)
    with Daemon(BINARY, folder, *CONFIG, "--set", "source.input=empty.png") as daemon:
        daemon.connect()
        with Bridge(daemon) as bridge:
            bridge.wait_for("a bookmark", lambda: bookmark.exists() and bookmark.read_text())
    return bookmark


def line_of(message):
    return json.dumps(message, separators=(",", ":"))


def capture(release):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(release, Path(temporary, "copy")))
        (release / "frames.jsonl").write_text(output(folder, "analyze", *CONFIG))
        (release / "frames.csv").write_text(output(folder, "analyze", *CONFIG, "--format", "csv"))
        (release / "recorded.jsonl").write_text("\n".join(record(folder)) + "\n")
        shutil.copy(folder / "recording.mcap", release)
        for name in LOGS:
            (folder / name).unlink(missing_ok=True)
        for arguments, name in commands(folder):
            text = printed(folder, *arguments)
            for place in [folder, release] if name else []:
                (place / name).write_text(text)
        for name in LOGS:
            shutil.copy(folder / name, release)
        shutil.copy(leave_bookmark(folder), release)
        (release / "transcript.jsonl").write_text("\n".join(converse(folder)) + "\n")


if __name__ == "__main__":
    capture(Path(sys.argv[1]))
