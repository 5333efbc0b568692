"""The daemon on the stand-in camera."""

from camera import Camera
from commands import BINARY, ON_CPU, settings, write_dots
from daemon import Daemon, preloading, wait_for


def test_a_camera_too_small_for_the_settings_stalls_until_it_is_replaced(tmp_path):
    camera = Camera(tmp_path)
    write_dots(tmp_path / "dots.y4m", 200, 200, 100)
    arguments = settings(f"source.input={camera.plug_in('camera')}", "detect.roi=[0,0,150,150]", "source.loop=true")
    arguments += settings("source.stall_ms=60000")
    with Daemon(BINARY, tmp_path, *ON_CPU, *arguments, env=preloading(tmp_path, "camera.c")) as daemon:
        client = daemon.connect()
        camera.expose(1)
        wait_for("the reason", lambda: "detect.roi" in (client.status()["source"]["reason"] or ""))
        camera.expose(400)
        client.ask("set", values={"source.input": "dots.y4m"})
        frame, status = client.ask("next")["frame"], client.status()
    assert frame["found"] == 4 and status["dropped"]["unsuitable"] > 0


def test_frames_lost_while_a_camera_is_tried_are_counted(tmp_path):
    camera = Camera(tmp_path)
    with Daemon(
        BINARY, tmp_path, *ON_CPU, "--set", "source.input=demo", env=preloading(tmp_path, "camera.c")
    ) as daemon:
        client, path = daemon.connect(), camera.plug_in("camera")
        camera.expose(2, damaged=0)
        client.ask("set", values={"source.input": path})
        assert client.status()["dropped"]["corrupt"] == 1
