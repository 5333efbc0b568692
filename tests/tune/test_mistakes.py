"""A mistake changes nothing, is told in the page's own words, and stays until it is mended."""

import pytest
from harness import HEIGHT, RED, WIDTH, centre
from playwright.sync_api import expect
from using import (
    add_class,
    await_setting,
    box,
    choose,
    held_up,
    mistakes,
    notices,
    on_screen,
    press,
    running,
    type_in,
)


def test_a_number_that_does_not_fit_the_region_changes_nothing(page, daemon):
    for name, typed, message in [
        ("Region x", 90, "with Region x at 90, Region width can be at most 70"),
        ("Region x", -1, "Region x must be a whole number from 0 to 159"),
        ("Region y", 120, "Region y must be a whole number from 0 to 119"),
        ("Region y", "", "Region y must be a whole number"),
        ("Region width", 161, "Region width must be a whole number from 1 to 160"),
        ("Region width", 10.5, "Region width must be a whole number"),
        ("Region height", 0, "Region height must be a whole number from 1 to 120"),
        ("Region height", "1e30", "Region height must be a whole number"),
    ]:
        type_in(page, name, typed)
        expect(mistakes(page)).to_contain_text(message)
        expect(box(page, name)).to_have_value(str(typed))
        page.keyboard.press("Escape")
        expect(mistakes(page)).to_have_count(0)
    expect(box(page, "Region height")).to_have_value(str(HEIGHT))
    type_in(page, "Region x", 90)
    assert daemon.ask("get")["rev"] == 0
    type_in(page, "Region width", WIDTH - 90)
    await_setting(daemon, "detect.roi", [90, 0, WIDTH - 90, HEIGHT])
    expect(mistakes(page)).to_have_count(0)


@pytest.mark.parametrize("name", ["bright", 'a "b".min'])
def test_a_mistake_names_its_control(page, daemon, name):
    table = {"kind": "local", "max": 100, "min_area": 3, "max_area": 500}
    daemon.ask("set", values={"class": {name: table}}, save=True)
    rev = daemon.ask("reload")["rev"]
    for label, typed, message in [
        ("Window", 20, "Window must be odd, to have a centre, not 20"),
        ("Difference from", -5, "Difference from must be a whole number from 0 to 255."),
        ("Difference from", 200, "Difference from (200) is above Difference to (100)"),
        ("Area from", 700, "Area from (700) is above Area to (500)"),
        ("Area to", 2, "Area from (3) is above Area to (2)"),
        ("Area to", 1.5, "Area to must be a whole number from 1 to 4294967295."),
        ("Remove specks", 32, "Remove specks must be a whole number from 0 to 31."),
    ]:
        type_in(page, label, typed)
        expect(mistakes(page)).to_have_text(message)
        page.keyboard.press("Escape")
    mask = page.get_by_role("textbox", name="Mask")
    mask.fill("/no/such.png")
    mask.press("Enter")
    expect(mistakes(page)).to_contain_text("Mask cannot be used")
    assert daemon.ask("get")["rev"] == rev


def test_a_mistake_outlasts_good_news_and_time_and_goes_once_mended(page, daemon):
    page.clock.install()
    with held_up(page, "pick"):
        page.mouse.click(*on_screen(page, centre(RED)))
        type_in(page, "Remove specks", 99)
    expect(notices(page)).to_contain_text("now matches that colour")
    page.clock.fast_forward(20_000)
    type_in(page, "Fill gaps", 1)
    await_setting(daemon, "class.bright.close", 1)
    expect(mistakes(page)).to_contain_text("Remove specks")
    type_in(page, "Remove specks", 2)
    await_setting(daemon, "class.bright.open", 2)
    expect(mistakes(page)).to_have_count(0)


def test_every_way_of_mending_a_mistake_ends_it(page, daemon):
    daemon.set({"class.bright.max_area": 500})
    expect(box(page, "Area to")).to_have_value("500")
    for mend, least in [
        (lambda: type_in(page, "Area to", 800), 700),
        (lambda: page.get_by_role("slider", name="Area from").press("Home"), 1),
        (lambda: daemon.set({"class.bright.min_area": 3}), 3),
        (lambda: press(page, "Revert"), 1),
    ]:
        type_in(page, "Area from", 700 if least == 700 else 900)
        expect(mistakes(page)).to_contain_text("is above Area to")
        mend()
        expect(mistakes(page)).to_have_count(0)
        expect(box(page, "Area from")).to_have_value(str(least))


def test_a_failed_save_is_not_covered_by_later_news(page, daemon):
    type_in(page, "Area from", 5)
    text = daemon.config.read_text()
    daemon.config.write_text("not TOML")
    press(page, "Save")
    expect(notices(page)).to_contain_text("Save failed")
    page.mouse.click(*on_screen(page, centre(RED)))
    expect(notices(page)).to_contain_text("now matches")
    expect(notices(page)).to_contain_text("Save failed")
    daemon.config.write_text(text)
    press(page, "Save")
    expect(notices(page)).to_contain_text("Saved")
    expect(notices(page)).not_to_contain_text("failed")


def test_a_refusal_that_comes_after_its_control_has_gone_is_still_told(page, daemon):
    daemon.set({"class": {"a": {"kind": "local"}, "b": {}}})
    with held_up(page, "set"):
        type_in(page, "Window", 20)
        choose(page, "b")
    expect(notices(page)).to_contain_text("Window must be odd")
    choose(page, "a")
    type_in(page, "Window", 21)
    expect(notices(page)).to_be_empty()


def test_a_name_that_is_taken_or_blank_adds_no_class(page, daemon):
    for name, message in [("bright", "already a “bright”"), ("  ", "needs a name")]:
        add_class(page, name)
        expect(mistakes(page)).to_contain_text(message)
    add_class(page, "other")
    await_setting(daemon, "class.other.kind", "brightness")
    expect(mistakes(page)).to_have_count(0)
    assert list(running(daemon, "class")) == ["bright", "other"]
