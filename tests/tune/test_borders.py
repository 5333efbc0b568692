"""Drawing and dragging zones and lines."""

from harness import WHITE, centre, eventually
from playwright.sync_api import expect
from using import await_setting, mistakes, notices, on_screen, press, running


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=3)
    page.mouse.up()


def test_a_line_and_a_circle_are_drawn_dragged_counted_and_removed(page, daemon):
    name = "<b>door"
    page.get_by_placeholder("Name of the next").fill(name)
    press(page, "Line")
    drag(page, (50, 10), (50, 110))
    await_setting(daemon, f"line.{name}.points", [[50, 10], [50, 110]])
    drag(page, (50, 110), (40, 100))
    await_setting(daemon, f"line.{name}.points", [[50, 10], [40, 100]])
    expect(page.locator("#borders")).to_have_text(f"{name}0 forward, 0 backward")

    press(page, "Circle")
    drag(page, (20, 20), (32, 20))
    await_setting(daemon, "zone.zone1.circle", [20, 20, 12])
    x, y = map(int, centre(WHITE))
    drag(page, (20, 20), (x, y))
    expect(page.locator("#borders")).to_contain_text("zone11 inside, 1 entered")
    expect(page.locator("#outlines")).to_contain_text("zone1: 1 of 1")
    press(page, "Pause")
    drag(page, (x, y + 12), (x, y + 20))
    await_setting(daemon, "zone.zone1.circle", [x, y, 20])
    expect(page.locator("#outlines")).to_contain_text("zone1: 1 of 1")
    press(page, "Delete")
    await_setting(daemon, "zone", {})
    press(page, "Undo")
    await_setting(daemon, "zone.zone1.circle", [x, y, 20])
    press(page, "Save")
    eventually(lambda: "[zone.zone1]" in daemon.config.read_text())
    assert running(daemon, "detect", "roi") is None and running(daemon, "class") == {}


def test_a_polygon_gains_and_loses_corners_and_may_not_cross_itself(page, daemon):
    corners = [[20, 20], [100, 20], [100, 100], [20, 100]]
    press(page, "Polygon")
    for corner in [*corners, corners[0]]:
        page.mouse.click(*on_screen(page, corner))
    await_setting(daemon, "zone.zone1.polygon", corners)
    drag(page, (100, 60), (130, 60))
    await_setting(daemon, "zone.zone1.polygon", [*corners[:2], [130, 60], *corners[2:]])
    page.mouse.dblclick(*on_screen(page, (130, 60)))
    await_setting(daemon, "zone.zone1.polygon", corners)
    drag(page, (20, 20), (130, 60))
    expect(notices(page)).to_contain_text("zone.zone1.polygon crosses itself")
    typed = page.get_by_role("textbox", name="Corners")
    typed.fill("20, 20")
    typed.press("Enter")
    expect(mistakes(page)).to_contain_text("Corners must be a list")
    assert running(daemon, "zone", "zone1", "polygon") == corners
