"""A paused frame stays, and what is found in it follows the settings."""

from harness import GROUND, RED, WHITE, YELLOW, centre, eventually, write_scene
from playwright.sync_api import expect
from using import await_found, await_frames, choose, drawn_at, notices, on_screen, open_in, press, type_in

BLACK = [0, 0, 0]


def write_two_frames(folder):
    folder.mkdir()
    for number in range(2):
        write_scene(folder / f"{number}.ppm")
    return folder


def test_a_paused_tab_can_be_clicked_while_another_runs_on(page, new_tab, tune, daemon):
    press(page, "Pause")
    await_frames(open_in(new_tab(), tune), 12)
    page.mouse.click(*on_screen(page, centre(RED)))
    await_found(daemon, RED)


def test_the_mask_and_counts_follow_on_the_frame_that_was_paused(make_daemon, start_tune, blank):
    daemon = make_daemon()
    scenes = write_two_frames(daemon.folder / "scenes")
    mask = write_scene(daemon.folder / "mask.ppm", [((0, 0, 0), WHITE[1])])
    daemon.start(f"source.input={scenes}")
    page = open_in(blank, start_tune(daemon))
    choose(page, "Mask")
    press(page, "Pause")
    for number in range(2):
        write_scene(daemon.folder / "empty.ppm", []).replace(scenes / f"{number}.ppm")
    await_found(daemon)

    def await_shown(*patches):
        expect(page.locator("#rows td:nth-child(3)")).to_have_text([f"{centre(patch)[0]:.2f}" for patch in patches])
        for counter in ["#found", "#classes small"]:
            expect(page.locator(counter)).to_have_text(str(len(patches)))
        for patch in [WHITE, RED, YELLOW]:
            assert (drawn_at(page, centre(patch)) != BLACK) == (patch in patches)

    await_shown(WHITE, YELLOW)
    page.get_by_role("slider", name="Brightness from").fill(str(GROUND[0] + 9))
    await_shown(WHITE, RED, YELLOW)
    daemon.set({"detect.mask": str(mask)})
    await_shown(RED, YELLOW)
    page.mouse.click(*on_screen(page, centre(YELLOW)))
    await_shown(YELLOW)
    press(page, "Pause")
    await_shown()


def test_another_source_ends_the_pause(page, daemon):
    press(page, "Pause")
    daemon.set({"source.input": str(write_scene(daemon.folder / "other.ppm", [WHITE]))})
    expect(notices(page)).to_contain_text("only new frames can show that change")
    expect(page.locator("#found")).to_have_text("1")


def test_a_paused_frame_is_compared_with_the_background_that_the_daemon_learns(make_daemon, start_tune, blank):
    daemon = make_daemon()
    scenes = write_two_frames(daemon.folder / "scenes")
    daemon.start(f"source.input={scenes}")
    page = open_in(blank, start_tune(daemon))
    press(page, "Pause")
    for number in range(2):
        write_scene(daemon.folder / "empty.ppm", [WHITE]).replace(scenes / f"{number}.ppm")
    eventually(lambda: all(len(daemon.centroids()) == 1 for _ in range(9)))
    choose(page, "Background")
    expect(page.locator("#rows td:nth-child(5)")).to_have_text(["256", "200"])
    type_in(page, "Difference from", 100)
    expect(page.locator("#rows td:nth-child(5)")).to_have_text(["200"])
