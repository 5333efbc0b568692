"""Peers in processes of their own, so that they can be frozen and killed."""

import json
import subprocess
import sys
import threading
from pathlib import Path

from harness import eventually


class Peer:
    """Runs a script of this folder, which prints a line of JSON for each message that it gets, with its `topic`."""

    def __init__(self, spawn, script, *arguments):
        self.process = spawn([sys.executable, Path(__file__).with_name(script), *arguments], stdout=subprocess.PIPE)
        self.messages = []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            # Its library may log here too, and a kill may cut a line.
            if line.startswith("{") and line.endswith("}\n"):
                self.messages.append(json.loads(line))

    def all(self, topic):
        return [message for message in self.messages if message["topic"] == topic]

    def await_last(self, topic, condition=lambda value: True):
        """The topic's last message, once its `value` meets the condition."""
        return eventually(lambda: [last for last in self.all(topic)[-1:] if condition(last["value"])])[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
