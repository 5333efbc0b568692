"""The Python client. This file also runs on Python 3.5 and 3.6."""

import itertools
import json
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import centroidd
import pytest
from harness import HEIGHT, PATIENCE, RED, WHITE, WIDTH, YELLOW, centre, eventually
from mock_rig import point

HELLO = {"type": "hello", "protocol": 1, "epoch_us": 0}


def connect(daemon, **options):
    return centroidd.connect(daemon.socket, **dict({"timeout": PATIENCE}, **options))


def retried(action):
    def attempt():
        try:
            return action()
        except centroidd.Timeout:
            return None

    return eventually(attempt)


def let_frames_pass(client, after, count=5):
    return eventually(lambda: client.latest().seq >= after.seq + count and client.latest())


def test_the_public_names_are_those_that_are_meant_to_be_kept():
    def public(owner):
        return " ".join(name for name in dir(owner) if not name.startswith("_"))

    types = "Body Client DEFAULT_SOCKET Error Event Events Frame Object Point Points Refused Timeout Unavailable"
    assert public(centroidd) == types + " connect"
    assert public(centroidd.Client) == "close events get latest points set status"


def test_a_frame_has_the_bodies_that_were_found(daemon):
    client = connect(daemon)
    assert client.latest().bodies == []
    corners = [[-1.5, -1, 0], [1.5, -1, 0], [1.5, 1, 0], [-1.5, 1, 0]]
    client.set({"calibration.fov": 90, "body.card.corners": corners})
    (body,) = eventually(lambda: next(client).bodies)
    assert (body.name, body.seen, len(body.rotation)) == ("card", 4, 4)
    assert body.position == pytest.approx([3.5, -3, 8], abs=0.1)


def test_a_frame_has_its_objects_and_its_time(daemon):
    before = time.time()
    frame = next(connect(daemon))
    assert (frame.width, frame.height, frame.found, frame.truncated) == (WIDTH, HEIGHT, 2, [])
    assert [(found.x, found.y) for found in frame.objects] == [centre(WHITE), centre(YELLOW)]
    white = frame.objects[0]
    assert (white.class_name, white.area, white.bbox, white.edge) == ("bright", 600, list(WHITE[1]), False)
    assert (white.moments["m00"], white.id, white.bearing) == (600, None, None)
    assert before - PATIENCE < frame.unix_time < time.time() + 1
    assert frame.latency_us / 1e6 <= frame.seconds_old() < PATIENCE
    assert json.loads(json.dumps(frame.raw))["objects"][0]["class"] == "bright"
    daemon.set({"detect.max_objects": 1})
    assert next(connect(daemon)).truncated == ["bright"]


ZONE = "[zone.all]\ncircle = [80, 60, 100]\n"


def test_events_resume_after_a_lost_connection_and_after_a_restart(make_daemon):
    daemon = make_daemon(ZONE).start()
    client = connect(daemon)
    frame = next(client)
    assert (frame.zones, frame.lines) == ({"all": {"inside": 2, "entered": 2, "left": 0}}, {})
    events, later = client.events(since=0), client.events()
    first = next(events)
    assert (first.n, first.kind, first.name, first.id, first.class_name) == (1, "enter", "all", 1, "bright")
    assert (first.seq, first.run, first.direction, first.missed) == (0, frame.run, None, 0)
    assert first.unix_time <= frame.unix_time + 1

    events._connection.close()
    events._connection = None
    daemon.set({"zone.all": None})
    assert [(event.n, event.missed) for event in itertools.islice(events, 3)] == [(2, 0), (3, 0), (4, 0)]
    assert next(later).n == 3
    daemon.kill()
    daemon.start()
    again = next(events)
    assert (again.n, again.missed) == (1, 0)
    assert frame.run != again.run == client.latest().run
    client.close()
    assert list(events) == []


def test_a_frame_lists_its_own_events(daemon):
    client = connect(daemon, mode="all", encoding="packed")
    assert next(client).events == []
    daemon.set({"zone.all.circle": [80, 60, 100]})
    frame = next(frame for frame in client if frame.events)
    assert [(event.n, event.seq, event.run) for event in frame.events] == [(n, frame.seq, frame.run) for n in (1, 2)]


def test_mode_all_keeps_frames_for_a_slow_reader(daemon):
    client = connect(daemon, mode="all")
    frames = [next(client)]
    let_frames_pass(client, frames[0])
    frames += itertools.islice(client, 10)
    for earlier, later in zip(frames, frames[1:]):
        assert (later.skipped, later.seq) == (0, earlier.seq + 1 + later.dropped)


def test_mode_latest_gives_a_slow_reader_the_newest_frame_and_counts_the_rest(daemon):
    client = connect(daemon)
    earlier = next(client)
    for _ in range(3):
        newest = let_frames_pass(client, earlier)
        later = next(client)
        assert later.seq >= newest.seq
        assert later.seq == earlier.seq + 1 + later.dropped + later.skipped
        earlier = later


def test_classes_and_fields_apply_to_both_ways_of_reading(daemon):
    daemon.set({"class.white.min": 240, "class.any.min": 50})
    client = connect(daemon, classes="white", fields=["hu"])
    for frame in (next(client), client.latest()):
        assert [(found.class_name, len(found.hu), found.moments) for found in frame.objects] == [("white", 7, None)]


def test_set_changes_the_frames_and_saves_on_request(daemon):
    client = connect(daemon)
    rev = client.set({"class.bright.min": 50, "class.bright.max_area": 300}, save=True)
    frame = next(frame for frame in client if frame.rev == rev)
    assert [(found.x, found.y) for found in frame.objects] == [centre(RED), centre(YELLOW)]
    assert client.get()["class"]["bright"]["max_area"] == 300
    assert "max_area = 300" in daemon.config.read_text()
    client.set({"class.bright.max_area": None, "source.input": daemon.folder / "scene.ppm"})
    assert len(daemon.centroids()) == 3


def test_a_refusal_names_its_cause_and_leaves_the_client_usable(daemon):
    client = connect(daemon)
    with pytest.raises(centroidd.Refused, match="min_aera") as refusal:
        client.set({"class.bright.min_aera": 5})
    assert refusal.value.code == "bad_config"
    with pytest.raises(ValueError):
        client.set({"track.max_distance": float("nan")})
    assert client.status()["source"]["state"] == "streaming"


@pytest.mark.parametrize("options, cause", [({"classes": ["red"]}, "no class"), ({"mode": "newest"}, "newest")])
def test_a_wrong_subscription_is_refused_each_time(daemon, options, cause):
    client = connect(daemon, **options)
    for _ in range(2):
        with pytest.raises(centroidd.Refused, match=cause):
            next(client)


def test_it_waits_for_a_daemon_and_outlives_a_restart(make_daemon, caplog):
    daemon = make_daemon()
    with ThreadPoolExecutor() as pool:
        connecting = pool.submit(connect, daemon)
        eventually(lambda: daemon.socket in caplog.text)
        daemon.start()
        client = connecting.result()
        assert next(client).found == 2

        daemon.kill()
        with pytest.raises(centroidd.Unavailable):
            client.latest()
        caplog.clear()
        reading = pool.submit(lambda: next(frame for frame in client if frame.found == 3))
        eventually(lambda: "waiting" in caplog.text)
        daemon.start("class.any.min=50")
        assert reading.result().objects[0].class_name == "any"
    assert client.latest().found == 3


def test_a_request_after_a_restart_reaches_the_new_daemon(daemon):
    client = connect(daemon)
    daemon.kill()
    daemon.start("detect.max_objects=7")
    assert client.get()["detect"]["max_objects"] == 7


def test_without_reconnect_a_missing_daemon_is_an_error(daemon):
    client = connect(daemon, reconnect=False)
    next(client)
    daemon.kill()
    with pytest.raises(centroidd.Unavailable):
        list(client)
    with pytest.raises(ConnectionError, match=daemon.socket):
        connect(daemon, reconnect=False)
    with pytest.raises(centroidd.Timeout, match=daemon.socket):
        connect(daemon, timeout=0.05)


def test_a_timeout_leaves_the_client_usable(daemon):
    client = retried(lambda: connect(daemon, timeout=0.2))
    last = retried(lambda: next(client))
    daemon.process.send_signal(signal.SIGSTOP)
    with pytest.raises(centroidd.Timeout):
        for last in client:  # noqa: B007
            pass
    with pytest.raises(centroidd.Timeout):
        client.get()
    daemon.process.send_signal(signal.SIGCONT)
    assert retried(client.status)["backend"] == "cpu"
    frame = retried(lambda: next(client))
    assert frame.seq == last.seq + 1 + frame.dropped + frame.skipped


def test_iteration_ends_with_the_source(daemon):
    client = connect(daemon, mode="all")
    first = next(client)
    client.set({"source.loop": False})
    assert list(client)[-1].seq > first.seq
    assert client.latest() is None


def test_close_ends_another_threads_loop(daemon):
    with ThreadPoolExecutor() as pool, connect(daemon, max_fps=0.001) as client:
        next(client)
        reading = pool.submit(list, client)
        eventually(reading.running)
    assert reading.result() == []
    eventually(lambda: daemon.ask("status")["status"]["clients"] == 1)
    with pytest.raises(centroidd.Error, match="closed"):
        client.status()


def test_threads_get_their_own_replies(daemon):
    client = connect(daemon)
    calls = [lambda: "detect" in client.get(), lambda: "fps" in client.status(), lambda: client.latest().found == 2]
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda call: call(), calls * 30))


@pytest.fixture
def future_daemon(tmp_path):
    """Listens on a socket, and sends each client the given messages a few bytes at a time."""
    listener, held = socket.socket(socket.AF_UNIX), []
    listener.bind(str(tmp_path / "s"))
    listener.listen()

    def serve(data):
        try:
            while True:
                held.append(listener.accept()[0])
                for start in range(0, len(data), 7):
                    held[-1].sendall(data[start : start + 7])
        except OSError:
            return

    def start(*messages):
        data = "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in messages).encode()
        threading.Thread(target=serve, args=(data,), daemon=True).start()
        return tmp_path / "s"

    yield start
    listener.shutdown(socket.SHUT_RDWR)


def test_unknown_messages_and_fields_are_passed_over(future_daemon):
    found = {"class": "Küken", "x": 1.0, "y": 2.0, "area": 1, "moments": {"m30": 2**70 + 1}, "new": 1}
    frame = {"type": "frame", "seq": 4, "t_us": 0, "objects": [found], "new": 2}
    path = future_daemon(HELLO, {"type": "new"}, frame)
    [seen] = next(centroidd.connect(path, mode="all", timeout=PATIENCE)).objects
    assert (seen.class_name, seen.moments) == ("Küken", {"m30": 2**70 + 1})


def test_a_timeout_names_the_state_of_the_source(future_daemon):
    path = future_daemon(HELLO, {"type": "reply", "ok": True, "state": "streaming"})

    def names_the_state():
        # On a busy machine, the time may run out before the state is known.
        with pytest.raises(centroidd.Timeout) as timeout:
            next(centroidd.connect(path, timeout=1))
        return "the source is streaming" in str(timeout.value)

    eventually(names_the_state)


def test_a_slow_change_does_not_hold_another_thread_past_its_timeout(future_daemon):
    path = future_daemon(HELLO)
    with ThreadPoolExecutor() as pool, retried(lambda: centroidd.connect(path, timeout=1)) as client:
        changing = pool.submit(client.set, {"source.fps": 1})

        def is_behind_the_change():
            with pytest.raises(centroidd.Timeout) as timeout:
                client.latest()
            return "another thread" in str(timeout.value)

        eventually(is_behind_the_change)
        assert not changing.done()


def test_another_protocol_is_an_error(future_daemon):
    with pytest.raises(centroidd.Error, match="protocol 2"):
        centroidd.connect(future_daemon({"type": "hello", "protocol": 2}), timeout=PATIENCE)


@pytest.mark.parametrize("has_numpy", [True, False])
def test_packed_frames(daemon, monkeypatch, has_numpy):
    if has_numpy:
        pytest.importorskip("numpy")
    else:
        monkeypatch.setitem(sys.modules, "numpy", None)
    with centroidd.connect(daemon.socket, encoding="packed", timeout=PATIENCE) as client:
        frame, objects = next(client), client.latest().objects
        assert [(frame.classes[it["class"]], it["x"], it["bbox_width"], it["m21"]) for it in frame.records] == [
            (it.class_name, it.x, it.bbox[2], it.moments["m21"]) for it in objects
        ]
        assert len(objects) == 2 and (not frame.records.flags.owndata if has_numpy else type(frame.records) is list)
        rev = client.set({"class.none.min_area": 9999})
        assert len(next(frame for frame in client if frame.rev == rev).records) == 0


def test_points_are_fresh_and_outlast_a_stall_and_a_restart(mock_rig):
    mock_rig.points = [point(7, "led", [1, 2, 3])]
    with centroidd.connect(mock_rig.socket, timeout=PATIENCE) as rig:
        instants = rig.points()
        first = next(instants)
        assert [(it.id, it.class_name, it.position, it.cameras) for it in first.points] == [(7, "led", [1, 2, 3], 3)]
        assert first.raw == mock_rig.sent[first.n] and first.unix_time == first.raw["unix_us"] / 1e6
        assert (first.run, first.paced_by, first.unused) == (mock_rig.run, None, {})
        eventually(lambda: len(mock_rig.sent) > first.n + 10)
        assert next(instants).n > first.n + 1
        mock_rig.kill()
        mock_rig.start()
        assert next(it for it in instants if it.run != first.run).run == mock_rig.run
    assert list(instants) == []
    mock_rig.points = None
    with centroidd.connect(mock_rig.socket, timeout=0.5) as rig:
        instants = rig.points()
        with pytest.raises(centroidd.Timeout):
            list(instants)
        mock_rig.points = []
        assert next(instants).points == []


def test_frames_and_points_are_not_awaited_where_none_will_come(daemon, mock_rig):
    with centroidd.connect(mock_rig.socket) as rig, pytest.raises(centroidd.Error, match=r"points\(\)"):
        next(rig)
    with centroidd.connect(daemon.socket) as camera, pytest.raises(centroidd.Error, match="serves frames"):
        next(camera.points())
