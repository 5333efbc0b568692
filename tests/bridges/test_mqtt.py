import getpass
import json
import os
import shutil
import signal
import socket
import subprocess

import paho.mqtt.client as mqtt
import pytest
from harness import WHITE, YELLOW, centre, eventually, free_port, is_listening
from scenes import LOOPBACK, MARKERS, ODD_NAME, POSITION, find_camera, lose_camera, show_body, show_crowd, show_pacing


class Broker:
    """A Mosquitto, and all that its subscriber has been sent since it last started."""

    def __init__(self, spawn, folder, more_settings=""):
        self.port, config = free_port(), folder / "mosquitto.conf"
        # Started as root, it would become a user that cannot read the test's files.
        plain = f"user {getpass.getuser()}\nlistener {self.port} {LOOPBACK}\nallow_anonymous true\n"
        config.write_text("per_listener_settings true\n" + plain + more_settings)
        self._launch = lambda: spawn([shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin"), "-c", config])
        self.call = ["mqtt", f"{LOOPBACK}:{self.port}", "--board", "gate"]

    def start(self):
        self.process, self.messages, subscribed = self._launch(), [], []
        eventually(lambda: is_listening(socket.AF_INET, (LOOPBACK, self.port)))
        self.reader = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        self.reader.on_message = lambda _, __, message: self.messages.append(message)
        self.reader.on_subscribe = lambda *_: subscribed.append(True)
        self.reader.connect(LOOPBACK, self.port)
        self.reader.subscribe("#", qos=1)
        self.reader.loop_start()
        eventually(lambda: subscribed)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def all(self, leaf):
        return [message for message in self.messages if message.topic == f"centroidd/gate/{leaf}"]

    def first(self, leaf):
        return json.loads(eventually(lambda: self.all(leaf))[0].payload)

    def events(self):
        return [(event["run"], event["n"]) for event in (json.loads(it.payload) for it in self.all("event"))]

    def await_state(self, state):
        eventually(lambda: [message.payload.decode() for message in self.all("state")[-1:]] == [state])


@pytest.fixture
def broker(spawn, tmp_path):
    return Broker(spawn, tmp_path)


def await_log(process, words):
    assert any(words in line for line in process.stderr)


def await_events(daemon, count):
    """Returns the daemon's run."""
    with daemon.talk({"cmd": "events", "since": 0}) as messages:
        run = next(messages)["run"]
        next(message for message in messages if message["type"] == "event" and message["n"] == count)
    return run


def test_frames_and_states_are_as_the_example_script_sends_them(daemon, bridge, broker):
    process = bridge(*broker.call, "--fields", "Moments,hu", stderr=subprocess.PIPE)
    await_log(process, "refused")
    frame = broker.start().first("frame")
    assert [(found["x"], found["y"]) for found in frame["objects"]] == [centre(WHITE), centre(YELLOW)]
    assert frame["objects"][0]["moments"]["m00"] == 600 and broker.all("frame")[0].qos == 0
    with daemon.talk() as messages:
        assert frame["unix_time"] == pytest.approx((frame["t_us"] + next(messages)["epoch_us"]) / 1e6, abs=0.005)
    broker.await_state("streaming")
    lose_camera(daemon)
    broker.await_state("blind")
    broker.kill()
    broker.start().await_state("blind")
    assert not broker.all("frame")
    find_camera(daemon)
    broker.await_state("streaming")
    process.kill()
    broker.await_state("offline")


def test_a_body_keeps_to_one_level_and_a_crowd_to_one_message(daemon, bridge, broker):
    centres = show_crowd(daemon, 1000)
    bridge(*broker.start().call)
    assert [(found["x"], found["y"]) for found in broker.first("frame")["objects"]] == centres
    show_body(daemon, ODD_NAME)
    pose = broker.first("pose/a%2Fb %2B%23")
    assert (pose["name"], pose["position"]) == (ODD_NAME, pytest.approx(POSITION)) and pose["unix_time"] > 1e9


def test_events_outlast_the_broker_the_daemon_and_the_bridge(daemon, bridge, broker, tmp_path):
    bookmark = tmp_path / "bookmark"
    process = bridge(*broker.start().call, "--bookmark", bookmark)
    broker.await_state("streaming")
    broker.process.send_signal(signal.SIGSTOP)
    show_pacing(daemon)
    first_run = await_events(daemon, 15)
    daemon.kill()
    broker.kill()
    process.send_signal(signal.SIGSTOP)
    broker.start()
    process.send_signal(signal.SIGCONT)
    eventually(lambda: broker.events()[:5] == [(first_run, n) for n in range(1, 6)])
    event = broker.first("event")
    assert (event["kind"], event["name"], broker.all("event")[0].qos) == ("cross", "door", 1)
    assert event["unix_time"] > 1e9

    show_pacing(daemon.start())
    run = await_events(daemon, 3)
    eventually(lambda: run in bookmark.read_text() if bookmark.exists() else False)
    eventually(lambda: (run, 1) in broker.events())
    lose_camera(daemon)
    broker.await_state("blind")
    process.kill()
    find_camera(daemon)
    last = max(n for own, n in broker.events() if own == run) + 5
    await_events(daemon, last)
    bridge(*broker.call, "--bookmark", bookmark)
    eventually(lambda: (run, last) in broker.events())
    assert all((run, n) in broker.events() for n in range(1, last)) and broker.events().count((run, 1)) == 1


def issue(folder, name, *more):
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    new = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", *new, "-subj", f"/CN={name}", *more], check=True)
    return certificate, key


def test_tls_and_credentials_come_from_files(daemon, bridge, spawn, tmp_path):
    authority, authority_key = issue(tmp_path, "authority")
    signed = ["-CA", authority, "-CAkey", authority_key, "-addext", "basicConstraints=CA:FALSE"]
    certificate, key = issue(tmp_path, "broker", *signed, "-addext", f"subjectAltName=IP:{LOOPBACK}")
    own, own_key = issue(tmp_path, "board", *signed)
    users, right, wrong, port = tmp_path / "users", tmp_path / "right", tmp_path / "wrong", free_port()
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "gate", "open sesame"], check=True)
    right.write_bytes("\ufeffopen sesame\r\n".encode())
    wrong.write_text("barley")
    files = f"cafile {authority}\ncertfile {certificate}\nkeyfile {key}\npassword_file {users}\n"
    broker = Broker(spawn, tmp_path, f"listener {port} {LOOPBACK}\nrequire_certificate true\n{files}").start()

    def start(*words):
        identity = ["--board", "gate", "--user", "gate", "--cert-file", own, "--key-file", own_key]
        return bridge("mqtt", LOOPBACK, "--port", port, *identity, *words, stderr=subprocess.PIPE)

    await_log(start("--ca-file", issue(tmp_path, "stranger")[0], "--password-file", right), "invalid peer certificate")
    await_log(start("--ca-file", authority, "--password-file", wrong), "NotAuthorized")
    assert not broker.messages
    start("--ca-file", authority, "--password-file", right)
    assert broker.first("frame")["found"] == 2
    # More than the kernel takes in one write.
    show_crowd(daemon, 2000)
    eventually(lambda: len(json.loads(broker.all("frame")[-1].payload)["objects"]) == 2000)


def test_a_rigs_points_go_as_they_came_and_its_lack_of_events_is_no_fault(mock_rig, rig_bridge, broker):
    process = rig_bridge(*broker.start().call, stderr=subprocess.PIPE)
    message = broker.first("points")
    assert message.pop("unix_time") == message["unix_us"] / 1e6
    assert message == mock_rig.sent[message["n"]] and message["points"] == MARKERS
    broker.await_state("streaming")
    mock_rig.points = None
    broker.await_state("blind")
    process.kill()
    assert "events" not in process.stderr.read()


def test_wrong_calls_are_refused(refusal, broker, tmp_path):
    call, notes = broker.call[:2], tmp_path / "notes"
    notes.write_text("\nmy notes")
    for words, cause in [
        (["--board", "a/b"], "--board"),
        (["--board", ""], "--board"),
        (["--name", "$SYS"], "--name"),
        (["--name", "a/#"], "--name"),
        (["--port", 1], "disagree"),
        (["--fields", "colour"], "moments"),
        (["--user", "a", "--password-file", tmp_path / "none"], "No such file"),
        (["--user", "a", "--password-file", notes], "first line is empty"),
        (["--ca-file", notes], "no certificate"),
        (["--bookmark", notes], "not a bookmark"),
    ]:
        assert cause in refusal(*call, *words)
    told = refusal("mqtt", f"me:secret@{call[1]}")
    assert "--password-file" in told and "secret" not in told
