"""Changes go where they were aimed, can be taken back, and are saved as the page says."""

import pytest
from harness import RED, WHITE, YELLOW, centre, eventually
from playwright.sync_api import expect
from using import (
    add_class,
    await_call,
    await_found,
    await_setting,
    box,
    button,
    choose,
    held_up,
    notices,
    on_screen,
    open_in,
    press,
    running,
    type_in,
)


def chips(page):
    return page.locator("#classes label > span")


@pytest.mark.parametrize("how", ["mouse", "key"])
def test_a_double_press_removes_one_class(page, daemon, how):
    daemon.set({"class": {"a": {"min": 10}, "b": {"min": 20}, "c": {"min": 30}}})
    expect(chips(page)).to_have_text(["a", "b", "c"])
    if how == "mouse":
        button(page, "Remove").dblclick()
    else:
        button(page, "Remove").focus()
        for _ in range(2):
            page.keyboard.down("Enter")
        page.keyboard.up("Enter")
    # Changes are made in order, so this one comes after all that the press caused.
    type_in(page, "Most objects", 7)
    await_setting(daemon, "detect.max_objects", 7)
    assert list(running(daemon, "class")) == ["b", "c"]


def test_undo_brings_back_each_removed_class_as_it_was(page, daemon):
    daemon.set({"class": {"a": {"min": 10}, "b": {"kind": "color", "hue": [1, 2], "open": 1}, "c": {"min": 30}}})
    before = running(daemon, "class")
    expect(chips(page)).to_have_count(3)
    for left in [["b", "c"], ["c"]]:
        press(page, "Remove")
        expect(chips(page)).to_have_text(left)
    press(page, "Undo")
    press(page, "Undo")
    press(page, "Save")
    expect(notices(page)).to_contain_text("Saved")
    assert running(daemon, "class") == before and "min_area" not in daemon.config.read_text()


def test_on_a_slow_link_a_new_class_gets_what_follows(page, daemon):
    with held_up(page, "set"):
        add_class(page, "red")
        with page.expect_response("**/api/pick"):
            page.mouse.click(*on_screen(page, centre(RED)))
        type_in(page, "Area from", 9)
    eventually(lambda: running(daemon, "class", "red", "min_area") == 9 and running(daemon, "class", "red", "hue"))
    assert daemon.centroids() == [("bright", centre(WHITE)), ("red", centre(RED)), ("bright", centre(YELLOW))]
    assert running(daemon, "class", "bright", "min_area") == 1


def test_on_a_slow_link_a_click_goes_to_the_class_that_was_chosen_then(page, daemon):
    daemon.set({"class": {"a": {"min": 240}, "b": {"min": 240}}})
    expect(chips(page)).to_have_count(2)
    with held_up(page, "pick") as waiting:
        page.mouse.click(*on_screen(page, centre(RED)))
        await_call(page, waiting)
        choose(page, "b")
    await_setting(daemon, "class.a.kind", "color")
    with held_up(page, "set"):
        type_in(page, "Area from", 5)
        choose(page, "a")
        type_in(page, "Area from", 6)
    await_setting(daemon, "class.a.min_area", 6)
    assert (running(daemon, "class", "b", "kind"), running(daemon, "class", "b", "min_area")) == ("brightness", 5)


def test_tuned_values_return_with_their_kind(page, daemon):
    tunings = {"Brightness": ("Brightness from", 77), "Colour": ("Hue to", 99), "Local": ("Window", 21)}
    for kind, (name, value) in tunings.items():
        choose(page, kind)
        type_in(page, name, value)
    for kind, (name, value) in tunings.items():
        choose(page, kind)
        expect(box(page, name)).to_have_value(str(value))
    await_setting(daemon, "class.bright.window", 21)
    press(page, "Undo")
    await_setting(daemon, "class.bright.hue", [0, 99])
    choose(page, "Brightness")
    await_setting(daemon, "class.bright.min", 77)
    # A click switches the kind too.
    page.mouse.click(*on_screen(page, centre(RED)))
    await_setting(daemon, "class.bright.kind", "color")
    choose(page, "Brightness")
    await_setting(daemon, "class.bright.min", 77)


def test_a_threshold_returns_after_otsu(page, daemon):
    daemon.set({"class.bright.min": "30%"})
    expect(box(page, "Brightness from")).to_have_value("77")
    otsu = page.get_by_role("switch", name="Otsu")
    for action, threshold in [(otsu.click, "otsu"), (otsu.click, "30%"), (lambda: press(page, "Undo"), "otsu")]:
        action()
        await_setting(daemon, "class.bright.min", threshold)


def test_a_threshold_is_set_by_the_noise_and_returns(page, daemon):
    daemon.set({"class.bright.min": "30%"})
    expect(box(page, "Brightness from")).to_have_value("77")
    band, by_noise = page.locator("#histogram-band"), page.get_by_role("switch", name="by the noise")
    fixed_band = band.get_attribute("d")
    by_noise.click()
    await_setting(daemon, "class.bright.min", "4 sigma")
    type_in(page, "Times the noise", 3.5)
    await_setting(daemon, "class.bright.min", "3.5 sigma")
    page.get_by_role("slider", name="Times the noise").press("ArrowRight")
    await_setting(daemon, "class.bright.min", "3.6 sigma")
    expect(page.locator("#found")).to_have_text("3")

    # Smoothing gives the patches' edges values of their own, from which the band then starts.
    bars = page.locator("#histogram-bars")
    press(page, "Pause")
    sharp_band = band.get_attribute("d")
    type_in(page, "Smoothing", 2)
    expect(page.locator("#histogram-title")).to_contain_text("Smoothed")
    eventually(lambda: bars.get_attribute("d").count("V0") > 10)
    eventually(lambda: band.get_attribute("d") not in ("", fixed_band, sharp_band))

    choose(page, "Local")
    expect(box(page, "Times the noise")).to_have_count(0)
    by_noise.click()
    await_setting(daemon, "class.bright.min", "4 sigma")
    choose(page, "Brightness")
    expect(box(page, "Times the noise")).to_have_value("3.6")
    by_noise.click()
    await_setting(daemon, "class.bright.min", "30%")


def test_the_ways_to_learn_a_background_can_be_chosen(page, daemon):
    choose(page, "Background")
    page.get_by_role("switch", name="Learn from the whole file").click()
    await_setting(daemon, "class.bright.median_step", "spread")
    expect(box(page, "Step between them")).to_have_attribute("placeholder", "spread")
    keep = page.get_by_role("switch", name="Keep resting objects")
    keep.click()
    expect(page.locator(".mistake:visible")).to_contain_text("Keep resting objects needs a Learning rate")
    type_in(page, "Learning rate", 0.01)
    await_setting(daemon, "class.bright.learn_rate", 0.01)
    keep.click()
    await_setting(daemon, "class.bright.protect", True)
    page.get_by_role("switch", name="Follow the light").click()
    await_setting(daemon, "class.bright.normalize", True)


@pytest.mark.parametrize("name", ["__proto__", "constructor"])
def test_a_class_may_have_a_name_that_scripts_use(page, daemon, name):
    add_class(page, name)
    type_in(page, "Area from", 9)
    await_setting(daemon, f"class.{name}.min_area", 9)
    for _ in range(2):
        press(page, "Undo")
    await_setting(daemon, "class", {})
    expect(chips(page)).to_have_text(["bright"])


def test_save_keeps_changes_and_revert_drops_them(page, daemon):
    type_in(page, "Area from", 300)
    press(page, "Save")
    expect(notices(page)).to_contain_text("Saved")
    assert "# Kept." in daemon.config.read_text() and "min_area = 300" in daemon.config.read_text()
    expect(button(page, "Save")).to_be_disabled()
    type_in(page, "Area from", 700)
    await_found(daemon)
    press(page, "Revert")
    await_found(daemon, WHITE)
    expect(box(page, "Area from")).to_have_value("300")


def test_revert_reads_a_file_that_was_edited_by_hand(page, daemon):
    original = daemon.config.read_text()
    daemon.config.write_text(original + "[class.edited]\nmin_aera = 300\n")
    press(page, "Revert")
    expect(notices(page)).to_contain_text("config.toml:8")
    daemon.config.write_text(original + "[class.edited]\nmin_area = 300\n")
    press(page, "Revert")
    expect(chips(page)).to_have_text(["edited"])
    expect(notices(page)).not_to_contain_text("min_aera")
    await_found(daemon, WHITE)


def test_each_disabled_button_says_why(phone, daemon):
    reasons = {
        "Save": "no unsaved changes",
        "Zoom out": "whole frame is in view",
        "Fit": "whole frame is in view",
        "Undo": "no change to undo",
        "Remove": "only class",
        "Whole frame": "searched already",
        "Delete": "no zone or line",
    }
    expect(button(phone, "Revert")).to_be_enabled()
    expect(phone.locator("button:disabled:visible")).to_have_count(len(reasons))
    for name, reason in reasons.items():
        assert reason in button(phone, name).get_attribute("title")
        button(phone, name).tap(force=True)
        expect(notices(phone)).to_contain_text(reason)
    daemon.set({"class": {str(number): {} for number in range(8)}})
    expect(button(phone, "Add")).to_have_attribute("title", "There can be at most 8 classes.")
    daemon.kill()
    for name in ["Save", "Revert", "Undo"]:
        expect(button(phone, name)).to_have_attribute("title", "The daemon cannot be reached.")


def test_comments_stay_with_their_tables_when_a_class_is_removed(make_daemon, start_tune, blank):
    first, last = "\n# About a.\n[class.a]\nmin = 10 # Of a.\n", "\n# About c.\n[class.c] # On c.\nmin = 30\n"
    daemon = make_daemon(first + "\n# About b.\n[class.b]\n# Inside b.\nmin = 20 # Of b.\n" + last).start()
    page = open_in(blank, start_tune(daemon))
    choose(page, "b")
    press(page, "Remove")
    press(page, "Save")
    expect(notices(page)).to_contain_text("Saved")
    saved = daemon.config.read_text()
    assert "fps = 50\n" + first in saved and "\n" + last in saved and "[class.b]" not in saved


def test_saved_is_not_said_of_a_key_that_the_command_line_overrides(make_daemon, start_tune, blank):
    daemon = make_daemon().start("class.bright.min_area=5")
    page = open_in(blank, start_tune(daemon))
    type_in(page, "Area from", 300)
    with page.expect_response("**/api/save"):
        press(page, "Save")
    expect(button(page, "Save")).to_be_disabled()
    expect(notices(page)).to_contain_text("--set")
    expect(notices(page)).not_to_contain_text("Saved to")
