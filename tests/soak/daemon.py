"""A running daemon and its clients, with nothing but Python 3.6."""

import contextlib
import json
import os
import socket
import subprocess
import time
from pathlib import Path

# Only a hang takes this long.
PATIENCE = 120


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)


class Client:
    def __init__(self, path):
        with contextlib.ExitStack() as on_failure:
            self.socket = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            self.socket.connect(str(path))
            on_failure.pop_all()
        self.socket.settimeout(PATIENCE)
        self.stream = self.socket.makefile("rb")
        self.hello = self.read()

    def close(self):
        self.stream.close()
        self.socket.close()

    def read(self):
        line = self.stream.readline()
        if not line:
            raise ConnectionError("the daemon closed the connection")
        message = json.loads(line)
        self.attached = self.stream.read(message.get("attached", 0))
        return message

    def ask(self, cmd, **members):
        self.socket.sendall(json.dumps({"cmd": cmd, **members}).encode() + b"\n")
        reply = next(message for message in iter(self.read, None) if message["type"] == "reply")
        assert reply["ok"], f"{cmd} {members}: {reply}"
        return reply

    def status(self):
        return self.ask("status")["status"]


class Daemon:
    """`centroidd run` in a folder. It and its clients last as long as a `with` block."""

    def __init__(self, binary, folder, *arguments, **options):
        self.socket, self.log, self.clients = Path(folder, "d.sock"), Path(folder, "log"), []
        with self.log.open("w") as log:
            command = [binary, "run", "--socket", str(self.socket), *arguments]
            self.process = subprocess.Popen(command, cwd=folder, stderr=log, **options)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, _):
        self.process.kill()
        self.process.wait()
        for client in self.clients:
            client.close()
        if error:
            print("The daemon's log ends:", *self.log.read_text().splitlines()[-10:], sep="\n  ")

    def connect(self):
        def connected():
            assert self.process.poll() is None, f"the daemon ended with {self.process.returncode}"
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
                self.clients.append(Client(self.socket))
                return True

        wait_for("the socket", connected)
        return self.clients[-1]

    def reading(self, name):
        return reading(self.process, name)


def reading(process, name):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


def gauges(process):
    """The kernel may reclaim pages of code, which would hide a leak in the resident total."""
    folder = Path(f"/proc/{process.pid}")
    resident, shared = map(int, (folder / "statm").read_text().split()[1:3])
    return {
        "descriptors": len(list((folder / "fd").iterdir())),
        "threads": reading(process, "Threads"),
        "resident kB": reading(process, "VmRSS"),
        "private kB": (resident - shared) * os.sysconf("SC_PAGESIZE") // 1024 + reading(process, "VmSwap"),
    }


def preloading(folder, *sources):
    """An environment in which a program gets the functions of these C files."""
    library = Path(folder, "preload.so")
    paths = [str(Path(__file__).with_name(source)) for source in sources]
    subprocess.run(["cc", "-std=gnu11", "-O2", "-shared", "-fPIC", "-o", str(library), *paths], check=True)
    return {**os.environ, "LD_PRELOAD": str(library)}
