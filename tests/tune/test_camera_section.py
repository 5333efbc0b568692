"""The Camera section, against a stand-in webcam behind the daemon's real V4L2 code."""

import runpy
import subprocess
import threading

import pytest
from harness import ROOT, eventually
from playwright.sync_api import expect
from using import box, mistakes, notices, open_in, press, type_in

Camera = runpy.run_path(str(ROOT / "tests/soak/camera.py"))["Camera"]


@pytest.fixture
def daemon(make_daemon, monkeypatch):
    daemon = make_daemon()
    libraries = [str(daemon.folder / name) for name in ["controls.so", "camera.so"]]
    for library, source in zip(libraries, ["tests/tune/controls.c", "tests/soak/camera.c"]):
        subprocess.run(["cc", "-std=gnu11", "-O2", "-shared", "-fPIC", "-o", library, ROOT / source], check=True)
    camera, is_over = Camera(daemon.folder), threading.Event()
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", " ".join(libraries))
        daemon.start(f"source.input={camera.plug_in('camera')}")

    def film():
        while not is_over.wait(0.05):
            camera.expose(1)

    threading.Thread(target=film, daemon=True).start()
    yield daemon
    is_over.set()


def await_control(daemon, name, value):
    """As the camera reads it back."""
    eventually(lambda: {it["name"]: it["value"] for it in daemon.ask("controls")["controls"]}[name] == value)


def test_each_kind_of_control_reaches_the_camera_and_the_file(page, daemon):
    exposure = box(page, "Exposure time absolute")
    expect(exposure).to_be_disabled()
    exposure.click(force=True)
    expect(notices(page)).to_contain_text("Exposure time absolute is ruled by another control")
    page.get_by_label("Auto exposure").select_option(label="Manual Mode")
    expect(exposure).to_have_value("156")
    type_in(page, "Exposure time absolute", 40)
    await_control(daemon, "exposure_time_absolute", 40)
    page.get_by_role("switch", name="White balance automatic").click()
    await_control(daemon, "white_balance_automatic", 0)
    page.get_by_role("slider", name="Gain").press("ArrowRight")
    await_control(daemon, "gain", 15)
    press(page, "Save")
    expect(notices(page)).to_contain_text("Saved")
    for line in ["auto_exposure = 1", "exposure_time_absolute = 40", "white_balance_automatic = false", "gain = 15"]:
        assert line in daemon.config.read_text()


def test_a_value_that_the_camera_cannot_take_is_explained(page, daemon):
    type_in(page, "Gain", 101)
    expect(mistakes(page)).to_have_text("Gain must be a whole number from 0 to 100.")
    type_in(page, "Gain", 42)
    expect(notices(page)).to_contain_text("Gain is 40, not 42")
    expect(box(page, "Gain")).to_have_value("40")
    press(page, "Undo")
    await_control(daemon, "gain", 10)
    expect(box(page, "Gain")).to_have_value("10")


def test_the_section_follows_changes_from_elsewhere(blank, tune, daemon):
    page = open_in(blank, tune)
    press(page, "Pause")
    daemon.set({"source.controls.exposure_time_absolute": 77})
    expect(box(page, "Exposure time absolute")).to_have_value("77")
    expect(page.get_by_label("Auto exposure")).to_have_value("Manual Mode")
    expect(page.locator("#pause")).to_have_attribute("aria-pressed", "false")
    daemon.set({"source.input": str(daemon.folder / "scene.ppm")})
    expect(page.locator("#camera-section")).to_be_hidden()
