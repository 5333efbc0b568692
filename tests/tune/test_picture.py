"""Zooming, clicking what is tiny, the table of objects, and a phone."""

import random

import pytest
from harness import RED, centre, eventually, write_scene
from playwright.sync_api import expect
from using import await_found, await_setting, in_view, notices, on_screen, press, running, show

LARGE = (3000, 2000)


def write_grey(path, size, samples):
    path.write_bytes(b"P5 %d %d 255\n" % size + samples)
    return path


def touch(page, *fingers):
    """Each finger goes from its first point to its second."""
    session, steps = page.context.new_cdp_session(page), 8
    for step in range(steps + 1):
        places = [[a + (b - a) * step / steps for a, b in zip(*finger)] for finger in fingers]
        points = [{"id": number, "x": x, "y": y} for number, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_the_wheel_zooms_to_the_true_pixels_of_a_large_frame(page, daemon):
    noise = bytes(sample // 2 for sample in random.Random(1).randbytes(LARGE[0] * 50)) * (LARGE[1] // 50)
    show(page, daemon, write_grey(daemon.folder / "noise.pgm", LARGE, noise), LARGE)
    x, y = map(round, on_screen(page, (2500, 400)))
    page.mouse.move(x, y)
    under_pointer = page.locator("#position").text_content()
    page.mouse.wheel(0, -3000)
    expect(page.locator("#zoom")).to_have_text("6400%")
    page.mouse.move(x, y)
    expect(page.locator("#position")).to_have_text(under_pointer)

    def assert_true_pixels():
        left, top, width, height = in_view(page)
        columns, rows = range(int(left), int(left + width) + 1), range(int(top), int(top + height) + 1)
        values = [noise[row * LARGE[0] + column] for row in rows for column in columns]
        # A wider patch, fetched part of the way in, holds the right numbers too.
        expect(page.locator("#pixels")).to_have_js_property("width", len(columns))
        expect(page.locator("#pixels")).to_have_js_property("height", len(rows))
        expect(page.locator("#numbers text")).to_have_text([str(value) for value in values])
        read = "it => [...it.getContext('2d').getImageData(0, 0, it.width, it.height).data]"
        assert page.locator("#pixels").evaluate(read)[1::4] == values
        expect(page.locator("#pixels")).to_have_css("image-rendering", "pixelated")
        shown, corner = page.locator("#pixels").bounding_box(), on_screen(page, (columns[0] - 0.5, rows[0] - 0.5))
        assert (shown["x"], shown["y"], shown["width"]) == pytest.approx((*corner, 64 * len(columns)), abs=1)

    assert_true_pixels()
    press(page, "Pause")
    before = in_view(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 128, y + 64, steps=4)
    page.mouse.up()
    assert in_view(page)[:2] == pytest.approx((before[0] + 2, before[1] - 1))
    assert_true_pixels()
    press(page, "Fit")
    assert in_view(page) == pytest.approx((0, 0, *LARGE), abs=0.01) and running(daemon, "detect", "roi") is None


def test_keys_zoom_move_and_take_an_object(page, daemon):
    page.locator("#frame").focus()
    for key in "++++":
        page.keyboard.press(key)
    before = in_view(page)
    for key in ["Shift+ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowUp"]:
        page.keyboard.press(key)
    assert in_view(page)[:2] == pytest.approx((before[0] - 10, before[1] - 1))
    page.keyboard.press("Enter")
    await_found(daemon, RED)
    page.keyboard.press("0")
    assert in_view(page)[2] == pytest.approx(160)


def test_shift_drags_out_a_region_while_zoomed(page, daemon):
    press(page, "Zoom in")
    page.keyboard.down("Shift")
    page.mouse.move(*on_screen(page, (55, 45)))
    page.mouse.down()
    page.mouse.move(*on_screen(page, (84, 70)), steps=3)
    page.mouse.up()
    await_setting(daemon, "detect.roi", [55, 45, 30, 26])


@pytest.mark.parametrize("ground, speck", [(20, 120), (220, 90)], ids=["light", "dark"])
def test_a_click_that_just_misses_one_pixel_takes_it(page, daemon, ground, speck):
    samples = bytearray([ground]) * (LARGE[0] * LARGE[1])
    samples[700 * LARGE[0] + 1234] = speck
    show(page, daemon, write_grey(daemon.folder / "speck.pgm", LARGE, samples), LARGE)
    x, y = on_screen(page, (1234, 700))
    page.mouse.click(x + 5, y - 4)
    eventually(lambda: daemon.centroids() == [("bright", (1234, 700))])


def test_tens_of_thousands_of_objects_are_counted_and_listed(page, daemon):
    size, dotted = (400, 300), bytes([250, 0, 150, 0]) * 100
    show(page, daemon, write_grey(daemon.folder / "dots.pgm", size, (dotted + bytes(400)) * 150), size)
    daemon.set({"class": {"all": {"min": 100}, "bright": {"min": 200}}})
    expect(page.locator("#classes small")).to_have_text(["30,000", "15,000"])
    expect(page.locator("#found")).to_have_text("45,000")
    expect(page.locator("#listed")).to_have_text("Largest 2,048 of 45,000")
    press(page, "Pause")
    press(page, "List all")
    expect(page.locator("#listed")).to_have_text("45,000 objects")
    page.locator("#scroller").evaluate("it => it.scrollTo(0, it.scrollHeight)")
    last = page.locator("#rows tr").last
    expect(last).to_contain_text("bright–396.00298.00")
    expect(last).to_be_in_viewport()
    assert page.locator("#rows tr").count() < 100
    for first in ["0.00", "398.00"]:
        press(page, "x")
        expect(page.locator("#rows td").nth(2)).to_have_text(first)
    page.locator("#rows tr").first.click()
    left, top, width, _ = in_view(page)
    assert width < 20 and left < 398 and top == 0
    # Far from the 200 largest, but marked now that it is in view.
    expect(page.locator('#objects > [transform="translate(398 4)"]')).to_have_count(1)


def test_the_table_is_there_and_nothing_sticks_out_at_any_width(page):
    for width in [320, 360, 601, 980, 981, 1100, 1240, 1241, 1920]:
        page.set_viewport_size({"width": width, "height": 740})
        for cell in [page.locator("#rows tr").last.locator("td").nth(4), page.locator("#undo")]:
            cell.scroll_into_view_if_needed()
            expect(cell).to_be_in_viewport(ratio=0.9)
        eventually(lambda width=width: page.evaluate("document.documentElement.scrollWidth") == width)
        fits = "all => all.every(it => it.scrollWidth <= it.clientWidth)"
        assert page.locator("#scroller, .toolbar").evaluate_all(fits), width


def test_a_swipe_over_the_picture_scrolls_the_page(phone, daemon):
    touch(phone, [on_screen(phone, (20, 60)), on_screen(phone, (140, 62))])
    touch(phone, [on_screen(phone, (80, 110)), on_screen(phone, (70, 10))])
    eventually(lambda: phone.evaluate("scrollY") > 50)
    expect(phone.locator("#undo")).to_be_disabled()
    assert daemon.ask("get")["rev"] == 0
    phone.get_by_role("switch", name="Track objects").scroll_into_view_if_needed()
    expect(phone.locator("#frame")).to_be_in_viewport(ratio=0.99)


def test_fingers_zoom_pan_and_set_a_region(phone, daemon):
    x, y = on_screen(phone, (79.5, 59.5))
    touch(phone, [(x - 30, y), (x - 120, y)], [(x + 30, y), (x + 120, y)])
    eventually(lambda: in_view(phone)[2] < 60)
    top = in_view(phone)[1]
    touch(phone, [(x, y + 40), (x, y - 40)])
    eventually(lambda: in_view(phone)[1] > top + 5)
    assert (phone.evaluate("scrollY"), phone.evaluate("visualViewport.scale")) == (0, 1)
    expect(phone.locator("#undo")).to_be_disabled()
    press(phone, "Fit")
    press(phone, "Region")
    touch(phone, [on_screen(phone, (50, 100)), on_screen(phone, (10, 60))])
    await_setting(daemon, "detect.roi", [10, 60, 41, 41])


def test_a_notice_covers_nothing_on_a_phone(phone, daemon):
    speck = ((20, 200, 20), (30, 30, 1, 1))
    daemon.set({"source.input": str(write_scene(daemon.folder / "speck.ppm", [speck]))})
    expect(phone.locator("#found")).to_have_text("0")
    x, y = on_screen(phone, centre(speck))
    phone.touchscreen.tap(x + 12, y + 9)
    await_found(daemon, speck)
    expect(notices(phone)).to_contain_text("now matches")
    notice, picture, chips = (phone.locator(it).bounding_box() for it in ["#notices", "#frame", "#classes"])
    assert picture["y"] + picture["height"] <= notice["y"] and notice["y"] + notice["height"] <= chips["y"]
