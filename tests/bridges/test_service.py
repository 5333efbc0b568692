"""--enable, with a stand-in for systemctl and a folder of the test's own mounted in place of the system's."""

import os
import subprocess

import pytest
from harness import BINARY, free_port
from scenes import LOOPBACK


@pytest.fixture
def enable(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "systemctl").write_text(f'#!/bin/sh\necho "$*" >>{tmp_path}/calls\n[ "$1" != "$FAILS" ]\n')
    (tmp_path / "systemctl").chmod(0o755)
    script = f'mount --bind {tmp_path}/etc /etc && exec "$@"'
    apart = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")

    def call(*words, fails=""):
        environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "FAILS": fails}
        return subprocess.run([*apart, BINARY, "bridge", *words], env=environment, capture_output=True, text=True)

    return call


def test_a_call_becomes_a_service(enable, tmp_path):
    peer, unit = f"{LOOPBACK}:{free_port()}", "centroidd-osc@stage-left.service"
    outcome = enable("osc", "--enable", peer, "--name", "stage/left", "--class", "100%")
    assert outcome.returncode == 0 and f"systemctl disable --now {unit}" in outcome.stdout
    assert (tmp_path / "calls").read_text() == f"enable {unit}\ndaemon-reload\nrestart {unit}\n"
    assert (tmp_path / f"etc/systemd/system/{unit}.d/arguments.conf").read_text().splitlines()[-2:] == [
        "ExecStart=",
        f'ExecStart=/usr/bin/centroidd-bridge "bridge" "osc" "{peer}" "--name" "stage/left" "--class" "100%%"',
    ]
    outcome = enable("nt4", peer, "--enable=spare", fails="restart")
    assert outcome.returncode == 1 and "journalctl -u centroidd-nt4@spare.service" in outcome.stderr


def test_a_call_that_cannot_work_changes_nothing(enable, tmp_path):
    peer = f"{LOOPBACK}:{free_port()}"
    for words, cause in [
        (["osc", peer, "--enable=../a"], "cannot name a service"),
        (["osc", peer, "--enable", "--name", "a b"], "without spaces"),
        (["osc", peer, "--enable", "--class", "a\nUser=root"], "not printable"),
        (["osc", peer, "--enable", "--socket", "d.sock"], "full path"),
        (["mqtt", peer, "--enable", "--bookmark", "/tmp/none/bookmark"], "outside /home"),
    ]:
        outcome = enable(*words)
        assert outcome.returncode == 2 and cause in outcome.stderr
    assert not (tmp_path / "calls").exists()
    assert "needs sudo" in enable("osc", peer, "--enable", fails="enable").stderr
    assert not list((tmp_path / "etc").iterdir())
