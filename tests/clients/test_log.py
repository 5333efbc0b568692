"""The log and its report, through the real commands."""

import contextlib
import csv
import io
import json
import resource
import signal
import sqlite3
import subprocess
import time

import pytest
from harness import BINARY, PATIENCE, eventually
from mock_rig import point

ODD = "=<b>';--,\"é"
ZONE = "[zone.all]\ncircle = [80, 60, 100]\n"
WALK = ["--set=compute.backend=cpu", "--set=line.door.points=[[30, 0], [30, 31]]", "--set=track.max_gap=3"]


def run(*words, status=0, **options):
    done = subprocess.run([BINARY, *map(str, words)], capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def rows(path, query):
    with contextlib.closing(sqlite3.connect(path, timeout=PATIENCE)) as log:
        return log.execute(query).fetchall()


def await_rows(path, query):
    def found():
        with contextlib.suppress(sqlite3.OperationalError):
            return path.exists() and rows(path, query)

    return eventually(found)


def write_clip(path, frames):
    """64×32 at 10 frames a second. Each frame is a list of the dots in it."""
    with open(path, "wb") as clip:
        clip.write(b"YUV4MPEG2 W64 H32 F10:1 Cmono\n")
        for dots in frames:
            pixels = bytearray(64 * 32)
            for x, y in dots:
                pixels[64 * y + x] = 255
            clip.write(b"FRAME\n" + pixels)
    return path


@pytest.fixture
def walk(tmp_path):
    """A dot that jitters for a second, walks 40 pixels in two more, and vanishes."""
    xs = [10, 11] * 5 + list(range(10, 51, 2))
    return write_clip(tmp_path / "walk.y4m", [[(x, 16)] for x in xs] + [[]] * 9)


@pytest.fixture
def crowd(tmp_path):
    return write_clip(tmp_path / "crowd.y4m", [[(x, y) for x in range(0, 64, 4) for y in range(0, 32, 4)]] * 200)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.db"


def test_the_log_outlives_the_daemon_and_its_own_death_and_says_what_it_lacks(make_daemon, spawn, log):
    daemon = make_daemon(ZONE)
    command = [BINARY, "log", log, "--socket", daemon.socket]
    logger = spawn(command)
    daemon.start()
    await_rows(log, "SELECT 1 FROM views WHERE scene IS NOT NULL")
    assert "another program is logging" in run(*command[1:], status=1)
    logger.kill()
    logger.wait()
    daemon.set({"zone.all": None, "track.enabled": True, "output.fields": ["hu"]})
    logger = spawn(command)
    await_rows(log, "SELECT 1 FROM objects WHERE hu7 IS NOT NULL")
    daemon.set({"source.fps": 40})
    await_rows(log, "SELECT 1 FROM gaps WHERE cause = 'waiting'")
    daemon.kill()
    daemon.start()
    await_rows(log, "SELECT 1 FROM frames JOIN runs USING (run) WHERE run = 2 AND source LIKE '%scene.ppm'")
    assert [found["run"] for found in json.loads(run("report", log, "--json"))["runs"]] == [1, 2]
    logger.send_signal(signal.SIGTERM)
    assert logger.wait(PATIENCE) == 0

    assert [path.name for path in log.parent.iterdir()] == ["run.db"]
    assert rows(log, "PRAGMA integrity_check") == [("ok",)]
    assert rows(log, "SELECT run, cause FROM gaps") == [(1, "logger"), (1, "waiting"), (2, "restart")]
    events = rows(log, "SELECT n, kind FROM events WHERE run = 1")
    assert events == [(1, "enter"), (2, "enter"), (3, "leave"), (4, "leave")]
    balance = "SELECT sum(1 + dropped + skipped) - (max(seq) - min(seq) + 1) FROM frames GROUP BY run"
    assert rows(log, balance) == [(0,), (0,)]
    assert rows(log, "SELECT count(*) FROM objects") == rows(log, "SELECT sum(found) FROM frames")
    assert abs(rows(log, "SELECT max(unix_us) FROM frames")[0][0] / 1e6 - time.time()) < PATIENCE


def test_every_column_of_the_csv_is_logged_and_a_run_may_add_more(walk, log):
    run("analyze", walk, "--log", log, "--set=output.fields=[]")
    more = ["--set=output.fields=['hu']", "--set=calibration.homography=[2, 0, 0, 0, 2, 0, 0, 0, 1]"]
    printed = list(csv.DictReader(io.StringIO(run("analyze", walk, walk, "--log", log, "--format=csv", *WALK, *more))))
    names = [name for name in printed[0] if name not in ("t_us", "input", "class", "truncated")]
    logged = rows(log, f"SELECT {', '.join(names)} FROM objects WHERE run = 2")
    assert logged == [tuple(json.loads(row[name] or "null") for name in names) for row in printed]
    assert rows(log, "SELECT DISTINCT typeof(id), typeof(x) FROM objects") == [("null", "real"), ("integer", "real")]
    times = [t_us for (t_us,) in rows(log, "SELECT t_us FROM frames WHERE run = 2 ORDER BY seq")]
    assert times == sorted(times) and rows(log, "SELECT count(*) FROM gaps") == [(0,)]


def test_what_is_not_a_log_of_this_version_is_left_as_it_is(tmp_path, walk, log):
    run("analyze", walk, "--log", log)
    rows(log, "PRAGMA user_version = 2")
    other = sqlite3.connect(tmp_path / "other.db")
    other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE frames (run)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path, words in [(log, "version 2"), (tmp_path / "other.db", "another program's"), (walk, "not a centroidd")]:
        for call in [["log", path], ["report", path], ["analyze", walk, "--log", path]]:
            assert words in run(*call, status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_is_named_and_leaves_a_sound_log(walk, crowd, log):
    run("analyze", walk, "--log", log)
    limit = log.stat().st_size + 100_000
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}
    assert "the disk is full" in run("analyze", crowd, "--log", log, status=1, **limited)
    assert rows(log, "PRAGMA integrity_check") == [("ok",)]
    assert rows(log, "SELECT count(*) FROM frames WHERE run = 1") == [(40,)]
    assert rows(log, "SELECT count(*) FROM objects") == rows(log, "SELECT sum(found) FROM frames")


@pytest.mark.parametrize("limit", ["--max-size=4MB", "--max-age=1h"])
def test_a_limit_takes_the_oldest_frames_whole(daemon, spawn, crowd, log, limit):
    for _ in range(3):
        run("analyze", crowd, "--log", log)
    with contextlib.closing(sqlite3.connect(log)) as old, old:
        old.execute("UPDATE frames SET unix_us = 0 WHERE run < 3")
    assert log.stat().st_size > 5_000_000
    logger = spawn([BINARY, "log", log, "--socket", daemon.socket, limit])
    await_rows(log, "SELECT 1 FROM frames WHERE run = 4 AND NOT EXISTS (SELECT 1 FROM runs WHERE run = 1)")
    if "size" in limit:
        await_rows(log, "SELECT 1 FROM pragma_page_count, pragma_page_size WHERE page_count * page_size < 4e6")
    else:
        await_rows(log, "SELECT 1 FROM frames GROUP BY 1 = 1 HAVING min(run) = 3")
    logger.terminate()
    assert logger.wait(PATIENCE) == 0
    assert rows(log, "SELECT count(*) FROM frames WHERE run = 3") == [(200,)]
    assert rows(log, "SELECT count(*) FROM objects") == rows(log, "SELECT sum(found) FROM frames")


def test_the_report_gives_the_same_numbers_in_every_form_and_names_stay_text(tmp_path, walk, log):
    odd = json.dumps(ODD)
    names = [f"--set=class.{odd}.min=100", f"--set=zone.{odd}={{circle = [50, 16, 10], margin = 1}}"]
    run("analyze", walk, "--log", log, *WALK, *names)
    run("analyze", walk, "--log", log, *WALK, *names, "--set=calibration.homography=[0.5, 0, 0, 0, 0.5, 0, 0, 0, 1]")
    report = json.loads(run("report", log, "--json", "--interval=2s"))
    numbers = [[track[key] for key in ("class", "seconds", "distance", "unit", "zones")] for track in report["tracks"]]
    assert numbers == [[ODD, 3.0, 40.0, "px", {ODD: 0.4}], [ODD, 3.0, 20.0, "world", {ODD: 0.4}]]
    assert report["lines"] == {"door": {"forward": 2, "backward": 0}}
    assert [(row["frames"], row["zones"][ODD]["left"]) for row in report["counts"]] == [(40, 0), (40, 2)]
    [jittery] = json.loads(run("report", log, "--json", "--dead-band=0", "--run=1"))["tracks"]
    assert jittery["distance"] == 50

    table = list(csv.DictReader(io.StringIO(run("report", log, "--csv"))))
    cells = [(row["class"], float(row["speed"]), float(row["zones." + ODD])) for row in table]
    assert cells == [("'" + ODD, track["speed"], 0.4) for track in report["tracks"]]
    table = list(csv.DictReader(io.StringIO(run("report", log, "--csv=counts", "--interval=2s"))))
    assert [(float(row["objects"]), row["lines.door.forward"]) for row in table] == [(1, "0"), (0.55, "2")]

    assert run("report", log) == ""
    page = (tmp_path / "run.html").read_text()
    assert "=&#60;b&#62;&#39;;--,&#34;é" in page and ODD not in page and "http" not in page.replace("http-equiv", "")
    assert page.count("data:image/png") == 2 and page.count("data:image/jpeg") == 1
    (tmp_path / "link.html").symlink_to(log)
    assert "may be replaced" in run("report", log, "--out", tmp_path / "link.html", status=2)
    assert "no run 7" in run("report", log, "--run=7", status=2)


def test_a_rigs_points_join_a_log_of_frames_with_what_is_missing_counted(mock_rig, spawn, walk, log):
    run("analyze", walk, "--log", log, *WALK)
    assert not rows(log, "SELECT 1 FROM sqlite_schema WHERE name = 'points'")
    mock_rig.points, mock_rig.more = [point(7, ODD, [1, 2, 3.5])], {"paced_by": "b", "unused": {"a": "stalled"}}
    command = [BINARY, "log", log, "--socket", "/as/the/unit/has/it", "--socket", mock_rig.socket]
    logger = spawn(command)
    await_rows(log, "SELECT 1 FROM points")
    logger.kill()
    logger.wait()
    logger = spawn(command)
    await_rows(log, "SELECT 1 FROM gaps WHERE cause = 'logger' AND missed > 0")
    sent = mock_rig.sent
    mock_rig.kill()
    mock_rig.start()
    await_rows(log, "SELECT 1 FROM gaps WHERE cause = 'restart' AND run = 3")
    logger.terminate()
    assert logger.wait(PATIENCE) == 0

    assert rows(log, "SELECT origin FROM runs") == [("analyze",), ("rig",), ("rig",)]
    assert rows(log, "SELECT DISTINCT class, id, x, y, z, error, cameras FROM points") == [(ODD, 7, 1, 2, 3.5, 0.25, 3)]
    assert rows(log, "SELECT count(*) FROM points") == rows(log, "SELECT sum(found) FROM frames WHERE run > 1")
    assert rows(log, "SELECT DISTINCT sum(1 + skipped) - (max(seq) - min(seq) + 1) FROM frames GROUP BY run") == [(0,)]
    for n, unix_us, t_us, *told in rows(
        log, "SELECT seq, unix_us, t_us, camera_seq, paced_by, unused FROM frames NATURAL JOIN instants WHERE run = 2"
    ):
        assert (unix_us, told) == (sent[n]["unix_us"], [sent[n]["seq"], "b", '{"a":"stalled"}'])
        assert (unix_us - t_us) / 1e6 == pytest.approx(time.time() - time.monotonic(), abs=1)
    tracks = json.loads(run("report", log, "--json"))["tracks"]
    assert [(track["distance"], track["unit"]) for track in tracks] == [(40, "px"), (0, "rig"), (0, "rig")]


def saved_points(count, scale=1):
    """At 10 a second, a marker jitters, and steps 13 units after each second."""
    for n in range(count):
        position = [scale * it for it in (1000 + 3 * (n // 10) + n % 2 / 10, 4 * (n // 10), 12 * (n // 10))]
        yield json.dumps({"type": "points", "seq": n, "t_us": 100_000 * n, "n": n, "points": [point(1, ODD, position)]})


def test_saved_points_are_logged_and_reported_in_3d_in_any_unit(tmp_path, log):
    saved = tmp_path / "points.jsonl"
    lines = [*saved_points(31), "", '{"type":"other"}', *saved_points(31, scale=0.001)]
    del lines[5]
    saved.write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    run("log", log, "--points", saved)
    run("log", log, "--points", "-", input="\n".join(saved_points(12))[:-9])
    report = json.loads(run("report", log, "--json"))
    assert [(it["frames"], it["skipped"]) for it in report["runs"]] == [(30, 1), (31, 0), (11, 0)]
    assert [it["seconds"] for it in report["tracks"]] == [3, 3, 1]
    assert [it["distance"] for it in report["tracks"]] == pytest.approx([39, 0.039, 13])
    assert json.loads(run("report", log, "--json", "--run=1", "--dead-band=20"))["tracks"][0]["distance"] == 26
    run("report", log)
    page = (tmp_path / "run.html").read_text()
    assert page.count("data:image/png") == 2 and "Seen along z" in page and ODD not in page

    assert "line 2 of standard input" in run("log", log, "--points", "-", input=lines[0] + "\nx,y,z\n", status=1)
    for key in ["n", "seq", "t_us", "unix_us"]:
        huge = json.dumps({**json.loads(lines[1]), key: 2**62})
        assert "too large" in run("log", log, "--points", "-", input=lines[0] + "\n" + huge + "\n", status=1)
    assert "no `points` line" in run("log", log, "--points", "-", input='{"type":"frame"}\n', status=1)
    assert "No such file" in run("log", tmp_path / "new.db", "--points", tmp_path / "none", status=2)
    assert not (tmp_path / "new.db").exists()


def test_a_limit_takes_the_oldest_points_with_their_frames(log):
    run("log", log, "--points", "-", input="\n".join(saved_points(20)))
    with contextlib.closing(sqlite3.connect(log)) as old, old:
        old.execute("UPDATE frames SET unix_us = 0 WHERE seq < 15")
    run("log", log, "--points", "-", "--max-age=1h", input=next(saved_points(1)))
    for table in ["frames", "points", "instants"]:
        assert rows(log, f"SELECT min(seq), count(*) FROM {table} WHERE run = 1") == [(15, 5)]
