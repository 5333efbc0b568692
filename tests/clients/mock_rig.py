"""Stands in for the socket of `centroidd triangulate`, with points that a test chooses. It must work on Python 3.5."""

import contextlib
import json
import os
import socket
import threading
import time
import uuid

# From capture until they are served.
DELAY_US = 20000


def point(number, name, position):
    return {"id": number, "class": name, "position": position, "error": 0.25, "cameras": 3}


class MockRig:
    """Serves `points` 50 times a second, or is stalled while that is None. `sent` has each message by its `n`."""

    def __init__(self, path):
        self.socket, self.points, self.more = path, [], {}

    def start(self):
        self.run, self.sent, self._clients, self._subscribers = uuid.uuid4().hex, {}, [], []
        self._listener, self._is_over = socket.socket(socket.AF_UNIX), threading.Event()
        self._listener.bind(self.socket)
        self._listener.listen()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._accept, self._publish)]
        for thread in self._threads:
            thread.start()
        return self

    def kill(self):
        self._is_over.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join()
        for client in self._clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        os.unlink(self.socket)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self._clients.append(self._listener.accept()[0])
                threading.Thread(target=self._answer, args=self._clients[-1:], daemon=True).start()

    def _answer(self, client):
        send(client, type="hello", protocol=1, version="0", backend="rig", run=self.run, epoch_us=0)
        with contextlib.suppress(OSError), client, client.makefile() as lines:
            for request in map(json.loads, lines):
                reply = {"type": "reply", "id": request.get("id"), "ok": request["cmd"] == "subscribe"}
                if reply["ok"]:
                    send(client, state="streaming", **reply)
                    self._subscribers.append(client)
                else:
                    send(client, error={"code": "bad_request", "message": "it takes only subscribe"}, **reply)

    def _publish(self):
        while not self._is_over.wait(0.02):
            points, n = self.points, len(self.sent)
            if points is None:
                message = {"type": "source", "state": "stalled", "reason": "one camera is left"}
            else:
                # `seq` and `t_us` are another board's.
                unix_us = int(time.time() * 1e6) - DELAY_US
                message = dict(self.more, type="points", seq=1000 + n, t_us=n, n=n, unix_us=unix_us, points=points)
                self.sent[n] = message
            for client in list(self._subscribers):
                send(client, **message)


def send(client, **message):
    with contextlib.suppress(OSError):
        client.sendall(json.dumps(message).encode() + b"\n")
