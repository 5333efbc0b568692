"""Who the server lets in, and what it costs the daemon."""

import http.client
import json
import socket
import subprocess

import pytest
from harness import BINARY, PATIENCE, eventually

CHANGE = json.dumps({"class.bright.min": 7})
TAB = json.dumps({"tab": "a"})


def fetch(tune, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", tune.parts.port, timeout=PATIENCE)
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode(errors="replace")


def test_it_listens_on_loopback_with_a_new_token_each_time(tune, start_tune, daemon):
    assert tune.parts.hostname == "127.0.0.1"
    assert tune.parts.query != start_tune(daemon).parts.query
    assert fetch(tune, f"/?{tune.parts.query}")[0] == 200
    tune.terminate()
    assert tune.wait() == 0


def test_nothing_is_seen_or_changed_without_the_token(tune, daemon):
    for query in ["", "token=", "token=" + "0" * 32, tune.parts.query[:-1], tune.parts.query + "0"]:
        for path, body in [("/", None), ("/api/frame", TAB), ("/api/state", None), ("/api/set", CHANGE)]:
            assert fetch(tune, f"{path}?{query}", body)[0] == 401
    assert daemon.ask("get")["unsaved"] == []


def test_other_sites_are_refused_even_with_the_token(tune, daemon):
    path, port = f"/api/set?{tune.parts.query}", tune.parts.port
    for host in [f"site.example:{port}", "localhost.site.example", "127.0.0.1.site.example"]:
        assert fetch(tune, path, CHANGE, Host=host, Origin=f"http://{host}")[0] == 403
    for origin in ["http://site.example", "null", f"http://127.0.0.1:{port + 1}"]:
        assert fetch(tune, path, CHANGE, Origin=origin)[0] == 403
    assert daemon.ask("get")["unsaved"] == []


def test_a_tunnel_may_change_the_name_and_port(tune):
    for host in ["localhost:9000", "[::1]:9000", "127.0.0.1"]:
        assert fetch(tune, f"/api/set?{tune.parts.query}", CHANGE, Host=host, Origin=f"http://{host}")[0] == 200


@pytest.mark.parametrize(
    "path, body, status, cause",
    [
        ("/api/set", "{", 400, "cannot read"),
        ("/api/set", json.dumps({"detect.mask": "x" * 100_000}), 400, "cannot read"),
        ("/api/set", '{"class.bright.min": -1}', 422, "class.bright.min"),
        ("/api/set", None, 404, "no such page"),
        ("/api/pick", '{"tab": "a", "id": 0, "x": 0, "y": 0, "slack": 0}', 410, "frame is gone"),
    ],
    ids=["cut", "long", "invalid", "get", "unseen"],
)
def test_a_bad_request_is_told_why(tune, path, body, status, cause):
    answer = fetch(tune, f"{path}?{tune.parts.query}", body)
    assert answer[0] == status and cause in answer[1]


def test_a_view_that_is_not_in_the_frame_gets_the_whole(tune):
    for view in [[0, 0, 0, 0], [150, 0, 20, 20], [2**32 - 1] * 4]:
        sight = {"view": view, "numbered": True, "rows": {"first": 2**63, "count": 2**63, "descending": False}}
        status, preview = fetch(tune, f"/api/frame?{tune.parts.query}", json.dumps({"tab": "a", "sight": sight}))
        assert status == 200 and '"tiles":[{"step":1,"x":0,"y":0}]' in preview and '"rows":[]' in preview


def test_with_no_page_open_the_daemon_has_no_client(tune, daemon):
    assert fetch(tune, f"/api/frame?{tune.parts.query}", TAB)[0] == 200
    # The one is this test, asking.
    eventually(lambda: daemon.ask("status")["status"]["clients"] == 1)


def test_a_port_in_use_is_named(daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [BINARY, "tune", "--socket", daemon.socket, "--listen", port]
        outcome = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert outcome.returncode == 1 and port in outcome.stderr and "--listen" in outcome.stderr
