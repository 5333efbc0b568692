"""Several daemons, whose sockets are in one folder."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, WHITE, YELLOW, write_scene
from PIL import Image
from playwright.sync_api import expect
from using import await_setting, open_in, running

FLOWING = re.compile(r"\d+ fps")


@pytest.fixture
def start(make_daemon, scratch):
    def start(name, *overrides):
        daemon = make_daemon()
        daemon.socket = f"{scratch}/{name}.sock"
        return daemon.start(*overrides)

    return start


def test_one_daemon_has_its_name_and_no_list(page):
    expect(page).to_have_title("socket · centroidd tune")
    expect(page.locator("#cameras")).to_be_hidden()


def test_the_page_shows_each_daemon_and_changes_only_the_chosen_one(start, start_tune, blank):
    left, frozen, killed = start("left"), start("frozen"), start("killed")
    right = start("r&ght é", "output.camera=<b>right</b>")
    page = open_in(blank, start_tune(left))
    frozen.process.send_signal(signal.SIGSTOP)
    killed.kill()
    links = page.locator("#cameras a")
    expect(links.locator("span")).to_have_text(["frozen", "killed", "left", "<b>right</b>"])
    expect(links.locator("small")).to_have_text(["stuck", "dead", *[FLOWING] * 2])

    links.nth(3).click()
    expect(page).to_have_title("<b>right</b> · centroidd tune")
    expect(links.nth(3)).to_have_attribute("aria-current", "page")
    page.locator("#track input[type=checkbox]").first.click()
    await_setting(right, "track.enabled", True)
    assert running(left, "track", "enabled") is False

    links.nth(1).click()
    expect(page.locator("#trouble")).to_contain_text("The daemon is gone")
    killed.start()
    expect(page.locator("#frame")).to_be_visible()
    expect(links.nth(1).locator("small")).to_have_text(FLOWING)


def test_an_address_cannot_name_a_socket_in_another_folder(start, start_tune, daemon, blank):
    elsewhere = daemon.folder / "d.sock"
    elsewhere.symlink_to(daemon.socket)
    tune = start_tune(start("left"))
    for path in [elsewhere, f"{daemon.folder.name}/d.sock"]:
        answer = blank.request.get(tune.url.replace("/?", "/api/state?") + f"&daemon={path}")
        assert "no such daemon" in answer.text()


def test_a_moment_is_saved_from_every_camera_or_from_none(start, scratch):
    left, right, views = start("left"), start("right"), Path(scratch, "views")
    right.set({"source.input": str(write_scene(right.folder / "other.ppm", [YELLOW], (80, 100)))})

    def take(*options):
        sockets = ["--socket", left.socket, "--socket", right.socket]
        return subprocess.run(
            [BINARY, "calibrate", "moment", views, *sockets, *options], capture_output=True, text=True
        )

    def saved():
        return sorted(str(path.relative_to(views)) for path in views.glob("*/*"))

    assert take("--count", "2", "--wait", "0").stdout.count("of left, right") == 2
    assert take().stdout.startswith("Saved 003.png")
    assert saved() == [f"{name}/00{number}.png" for name in ["left", "right"] for number in [1, 2, 3]]
    assert Image.open(views / "left/003.png").getpixel(WHITE[1][:2]) == 250
    assert Image.open(views / "right/003.png").size == (80, 100)

    (views / "right/002.png").unlink()
    assert "right has 2" in take().stderr
    (views / "left/002.png").unlink()
    right.set({"output.camera": "../up"})
    assert "can name a folder" in take().stderr
    right.kill()
    refused = take()
    assert refused.returncode == 1 and "right.sock" in refused.stderr and len(saved()) == 4
