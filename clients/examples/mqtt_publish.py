#!/usr/bin/env python3
"""Publishes one board's frames to an MQTT broker that many boards share.

  centroidd/BOARD/frame   each frame as JSON, with its Unix time added as unix_time
  centroidd/BOARD/state   retained: "streaming", "blind" (no frames flow) or "offline"

It needs paho-mqtt 1.6 or later, and reads a password from MQTT_PASSWORD.
"""

import argparse
import contextlib
import json
import os
import socket
import sys
import threading
from typing import Any, Dict

import centroidd
import paho.mqtt.client as mqtt

KEEPALIVE_SECONDS = 10


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("broker", help="its name or address")
    parser.add_argument("--port", type=int, help="the broker's (default: 1883, or 8883 with TLS)")
    parser.add_argument("--user", help="the name to log in with")
    parser.add_argument("--tls", action="store_true", help="encrypt, and check the broker's certificate")
    parser.add_argument("--ca-file", help="use TLS, and trust this authority instead of the system's")
    parser.add_argument("--board", default=socket.gethostname(), help="unique to this board (default: %(default)s)")
    parser.add_argument("--max-fps", type=float, default=10, help="messages a second (default: %(default)s)")
    parser.add_argument("--socket", default=centroidd.DEFAULT_SOCKET, help="the daemon's (default: %(default)s)")
    options = parser.parse_args()
    if not options.board or set(options.board) & set("/+#"):
        parser.error("--board needs a name without /, + or #")
    if options.max_fps <= 0:
        parser.error("--max-fps must be above 0")
    options.tls = options.tls or options.ca_file is not None
    options.port = options.port or (8883 if options.tls else 1883)
    return options


def warn(text: str) -> None:
    print(text, file=sys.stderr)


class Publisher:
    """Stays connected to the broker, whichever of the two starts first."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._topic = f"centroidd/{options.board}"
        self._state = "blind"
        # paho's thread announces too, and an old state must not overtake a new one.
        self._announcing = threading.Lock()
        identity: Dict[str, Any] = {"client_id": f"centroidd-{options.board}"}
        # Python 3.6 gets version 1 of paho, which has no such choice.
        if hasattr(mqtt, "CallbackAPIVersion"):
            identity["callback_api_version"] = mqtt.CallbackAPIVersion.VERSION2
        self._broker = mqtt.Client(**identity)
        self._broker.on_connect = self._on_connect
        where = f"{options.broker}:{options.port}"
        # paho passes no cause, but calls this while it handles one.
        self._broker.on_connect_fail = lambda *_: warn(f"cannot connect to {where}: {sys.exc_info()[1]}; retrying")
        self._broker.on_disconnect = lambda *_: warn(f"the connection to {where} has closed; retrying")
        self._broker.will_set(f"{self._topic}/state", "offline", qos=1, retain=True)
        self._broker.reconnect_delay_set(max_delay=5)
        if options.user:
            self._broker.username_pw_set(options.user, os.environ.get("MQTT_PASSWORD"))
        if options.tls:
            self._broker.tls_set(options.ca_file)
        self._broker.connect_async(options.broker, options.port, KEEPALIVE_SECONDS)
        self._broker.loop_start()

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, outcome: Any, *_: Any) -> None:
        if outcome == 0:
            self._announce()
        else:
            warn(f"the broker refuses this client: {outcome}")

    def _announce(self) -> None:
        with self._announcing:
            self._broker.publish(f"{self._topic}/state", self._state, retain=True)

    def set_state(self, state: str) -> None:
        if state != self._state:
            self._state = state
            self._announce()

    def publish(self, frame: centroidd.Frame) -> None:
        self.set_state("streaming")
        # At quality of service 0, frames are not saved up to arrive stale after an outage.
        self._broker.publish(f"{self._topic}/frame", json.dumps({**frame.raw, "unix_time": frame.unix_time}))


def bridge(options: argparse.Namespace) -> None:
    publisher = Publisher(options)
    patience = 2 + 1 / options.max_fps
    camera = None
    while True:
        try:
            camera = camera or centroidd.connect(options.socket, fields=[], max_fps=options.max_fps, timeout=patience)
            for frame in camera:
                publisher.publish(frame)
            return
        except centroidd.Timeout:
            publisher.set_state("blind")


if __name__ == "__main__":
    try:
        with contextlib.suppress(KeyboardInterrupt):
            bridge(parse_arguments())
    except (centroidd.Error, OSError) as error:
        sys.exit(f"error: {error}")
