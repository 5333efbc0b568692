"""Cuts, outlines, headings and trails on the picture."""

from harness import WHITE, write_scene
from playwright.sync_api import expect
from using import await_setting, choose, mistakes, running, show

SIZE = (200, 100)


def white(*boxes):
    return [(WHITE[0], box) for box in boxes]


def test_a_cut_shows_as_two_outlines_and_its_prominence_goes_with_it(page, daemon):
    dumbbell = white((20, 30, 40, 40), (60, 47, 6, 6), (66, 35, 30, 30))
    show(page, daemon, write_scene(daemon.folder / "pair.ppm", dumbbell, SIZE), SIZE)
    outlines, prominence = page.locator("#sketches .outline"), page.get_by_role("textbox", name="Prominence")
    expect(outlines).to_have_count(1)
    expect(prominence).to_have_count(0)
    choose(page, "Shape")
    expect(outlines).to_have_count(2)
    assert outlines.first.get_attribute("d").startswith("M20,30 20,69 59,69")

    prominence.fill("15")
    prominence.press("Enter")
    expect(outlines).to_have_count(1)
    choose(page, "Tracks")
    expect(mistakes(page)).to_contain_text("track.enabled")
    choose(page, "Peaks")
    await_setting(daemon, "class.bright.separate", "peaks")
    assert running(daemon, "class", "bright", "prominence") is None


def test_a_moving_tadpole_has_a_trail_and_points_to_its_head(page, daemon):
    (daemon.folder / "swim").mkdir()
    for step in range(4):
        tadpole = white((20 + 5 * step, 47, 50, 6), (70 + 5 * step, 40, 20, 20))
        write_scene(daemon.folder / f"swim/{step}.ppm", tadpole, SIZE)
    daemon.set({"track.enabled": True})
    show(page, daemon, daemon.folder / "swim", SIZE)
    assert page.locator("#sketches .heading").get_attribute("transform").endswith("rotate(0)")
    places = "new Set([...document.querySelector('#sketches .trail').points].map((point) => point.x)).size"
    for _ in range(200):
        with page.expect_response("**/api/frame"):
            if page.evaluate(places) > 1:
                return
    raise AssertionError("the trail stayed a point")
