"""Targets, the floor, bodies, and the guide to calibrating a lens."""

import json
import subprocess

import numpy as np
import pytest
from harness import BINARY, PATIENCE, WHITE, YELLOW, centre, eventually, write_scene
from playwright.sync_api import expect
from using import await_found, await_setting, box, mistakes, notices, on_screen, press, running, type_in


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def click(page, button, point):
    press(page, button)
    page.mouse.click(*on_screen(page, point))


def test_a_clicked_crosshair_chooses_the_target_and_a_height_gives_its_range(page, daemon):
    unfold(page, "Target")
    page.get_by_label("Order").select_option("Nearest")
    click(page, "Click the crosshair", (20, 100))
    await_setting(daemon, "class.bright.crosshair", [20, 100])
    await_found(daemon, YELLOW, WHITE)
    expect(page.locator("#crosshair")).to_be_visible()

    unfold(page, "Lens and floor")
    type_in(page, "Camera's height", 1.5)
    expect(mistakes(page)).to_contain_text("needs a lens")
    type_in(page, "Field of view", 90)
    type_in(page, "Camera's height", 1)
    # It is 50 pixels to the left and 15 down, at a focal length of 80.
    expect(page.locator("#first")).to_contain_text("range 6.289")


def test_four_clicked_points_give_the_floor(page, daemon):
    unfold(page, "Lens and floor")
    # The last place is mistyped at first.
    for number, (x, y, east, north) in enumerate(
        [(10, 10, 1, 1), (150, 10, 15, 1), (150, 110, 15, 11), (10, 110, 15, 5)], 1
    ):
        click(page, "Add a point", (x, y))
        type_in(page, f"Point {number} X", east)
        type_in(page, f"Point {number} Y", north)
    expect(mistakes(page)).to_contain_text("collinear")
    type_in(page, "Point 4 X", 1)
    type_in(page, "Point 4 Y", 11)
    place = pytest.approx([value / 10 for value in centre(WHITE)])
    eventually(lambda: daemon.ask("next")["frame"]["objects"][0].get("world") == place)
    expect(page.locator("#geometry .pin")).to_have_count(4)
    assert running(daemon, "class") == {}, "a click took a colour"

    press(page, "Undo")
    expect(box(page, "Point 4 Y")).to_have_value("5")
    press(page, "Revert")
    expect(page.locator("#floor li")).to_have_count(0)


def test_a_body_is_added_drawn_and_removed(page, daemon):
    daemon.set({"calibration.fov": 90})
    unfold(page, "Bodies")
    page.get_by_placeholder("New body").fill("<b>goal")
    page.get_by_label("New body's points").fill("-1.5 -1 0, 1.5 -1 0, 1.5 1 0, -1.5 1 0")
    press(page, "Add as markers")
    expect(notices(page)).to_contain_text("symmetric")
    press(page, "Add as corners")
    expect(page.locator("#geometry .body text")).to_have_text("<b>goal")
    expect(page.locator("#bodies .readout")).to_contain_text("4 points within")
    assert daemon.ask("next")["frame"]["bodies"][0]["position"][2] == pytest.approx(8, abs=0.5)
    press(page, "Save")
    eventually(lambda: "goal" in daemon.config.read_text())
    press(page, "Remove body <b>goal")
    await_setting(daemon, "body", {})
    press(page, "Save")
    eventually(lambda: "goal" not in daemon.config.read_text())
    expect(page.locator("#geometry .body")).to_have_count(0)


def write_board(path, tilt, shift):
    """A chessboard of 5x4 inner corners, turned about x and y, through a lens with a focal length of 300."""
    (cos_x, cos_y), (sin_x, sin_y) = np.cos(tilt), np.sin(tilt)
    pose = np.array([[cos_y, sin_x * sin_y, shift[0]], [0, cos_x, shift[1]], [-sin_y, sin_x * cos_y, 12]])
    y, x = np.mgrid[:240, :320]
    u, v, w = np.tensordot(np.linalg.inv(pose), [(x - 159.5) / 300, (y - 119.5) / 300, np.ones_like(x)], 1)
    u, v = u / w, v / w
    waves = np.tanh(6 * np.sin(np.pi * u)) * np.tanh(6 * np.sin(np.pi * (v + 0.5)))
    pixels = 128 + 100 * np.where((abs(u) < 3) & (abs(v) < 2.5), waves, 1)
    path.write_bytes(b"P5 320 240 255\n" + pixels.astype(np.uint8).tobytes())
    return str(path)


def test_a_lens_is_calibrated_live_from_a_board_that_is_held_still(daemon, spawn, blank):
    out = daemon.folder / "camera.json"
    out.write_text("earlier")
    daemon.set({"source.input": str(write_scene(daemon.folder / "empty.ppm", (), (320, 240))), "source.fps": 10})
    command = [
        BINARY,
        "calibrate",
        "lens",
        "--chessboard",
        "5x4",
        "--socket",
        daemon.socket,
        "--listen",
        0,
        "--out",
        out,
    ]
    process = spawn(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    blank.goto(next(line for line in process.stderr if "http://" in line).split()[-1])
    expect(blank.locator("#lens-advice")).to_contain_text("Show the camera a chessboard of 5x4")
    expect(blank.locator("#uncovered")).to_be_visible()
    finish = blank.locator("#lens-finish")

    views = [
        ((0.5, 0), (-2, -1.3)),
        ((0, 0.5), (2, -1.3)),
        ((-0.5, 0), (2, 1.3)),
        ((0, -0.5), (-2, 1.3)),
        ((0.4, 0.4), (0, 0)),
    ]
    for count, view in enumerate(views, 1):
        expect(finish).to_be_disabled()
        daemon.set({"source.input": write_board(daemon.folder / f"{count}.pgm", *view)})
        expect(blank.locator("#lens-views")).to_have_text(f"{count} of 12 views")
    expect(blank.locator("#board.taken circle")).to_have_count(20)
    assert out.read_text() == "earlier"

    finish.click()
    assert process.wait(PATIENCE) == 0
    matrix = json.loads(out.read_text())["camera_matrix"]["data"]
    assert matrix[:6] == pytest.approx([300, 0, 159.5, 0, 300, 119.5], abs=2)
