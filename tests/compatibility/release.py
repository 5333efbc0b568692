#!/usr/bin/env python3
"""What a release says about the inputs in its folder.

To add a release, copy the last folder, add what is new to its configuration and its transcript's requests, and run
`PYTHONPATH=tests/soak tests/compatibility/release.py tests/compatibility/VERSION`. Never change an earlier folder.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from commands import BINARY, output
from daemon import PATIENCE, Daemon, wait_for

CONFIG = ["--config", "centroidd.toml"]


def scene(folder):
    """The clip's header, and its frames."""
    header, *frames = (folder / "scene.y4m").read_bytes().split(b"FRAME\n")
    return header, [b"FRAME\n" + frame for frame in frames]


def is_request(line):
    return line.startswith('{"cmd"')


def converse(folder):
    """Makes the transcript's requests of a daemon that sees a still scene, and yields the lines of both sides."""
    header, frames = scene(folder)
    (folder / "still.y4m").write_bytes(header + frames[0])
    with Daemon(BINARY, folder, *CONFIG, "--set", "source.input=still.y4m", "--set", "track.enabled=false") as daemon:
        client = daemon.connect()
        wait_for("a frame", lambda: client.status()["processed"] > 0)

        def read_through(kind):
            for message in iter(client.read, None):
                if client.attached:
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
            yield line_of({key: live[key] for key in ["t_us", "found", "objects"]})
        assert recorder.wait(PATIENCE) == 0


def line_of(message):
    return json.dumps(message, separators=(",", ":"))


def capture(release):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(release, Path(temporary, "copy")))
        (release / "frames.jsonl").write_text(output(folder, "analyze", *CONFIG))
        (release / "frames.csv").write_text(output(folder, "analyze", *CONFIG, "--format", "csv"))
        (release / "recorded.jsonl").write_text("\n".join(record(folder)) + "\n")
        shutil.copy(folder / "recording.mcap", release)
        (release / "transcript.jsonl").write_text("\n".join(converse(folder)) + "\n")


if __name__ == "__main__":
    capture(Path(sys.argv[1]))
