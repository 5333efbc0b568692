"""The page in Chromium, used as a person would, and checked against what the daemon then finds."""

import re

from harness import GROUND, HEIGHT, RED, WHITE, WIDTH, YELLOW, centre, eventually, write_scene
from playwright.sync_api import expect


def on_screen(page, point):
    shown = page.locator("#frame").bounding_box()
    x, y = (point[0] + 0.5) / WIDTH, (point[1] + 0.5) / HEIGHT
    return shown["x"] + x * shown["width"], shown["y"] + y * shown["height"]


def drawn_at(page, point):
    read = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data].slice(0, 3)"
    return page.locator("#pixels").evaluate(read, [int(point[0]), int(point[1])])


def is_near(drawn, color):
    return all(abs(a - b) <= 12 for a, b in zip(drawn, color))


def type_in(page, name, value):
    box = page.get_by_role("spinbutton", name=name, exact=True)
    box.fill(str(value))
    box.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, name):
    page.get_by_role("radio", name=name, exact=True).click()


def await_found(daemon, *patches):
    eventually(lambda: [place for _, place in daemon.centroids()] == [centre(patch) for patch in patches])


def test_each_view_shows_the_frame_its_own_way(page):
    choose(page, "Image")
    assert is_near(drawn_at(page, centre(RED)), RED[0]) and is_near(drawn_at(page, centre(WHITE)), WHITE[0])
    expect(page.locator("#objects ellipse")).to_have_count(0)
    choose(page, "Mask")
    assert drawn_at(page, centre(RED)) == [0, 0, 0] != drawn_at(page, centre(WHITE))
    choose(page, "Overlay")
    assert is_near(drawn_at(page, centre(RED)), RED[0]) and not is_near(drawn_at(page, centre(WHITE)), WHITE[0])


def test_marks_and_figures_tell_of_the_objects(page):
    page.get_by_role("switch", name="Track objects").click()
    expect(page.locator("#objects text")).to_have_text(["1", "2"])
    press(page, "Pause")
    dot = page.locator("#objects circle").first.bounding_box()
    x, y = on_screen(page, centre(WHITE))
    assert abs(dot["x"] + dot["width"] / 2 - x) < 1 and abs(dot["y"] + dot["height"] / 2 - y) < 1
    expect(page.locator("#largest tr").first.locator("td")).to_have_text(["bright", "1", "114.50", "29.50", "600"])
    expect(page.locator("#fps")).to_have_text(re.compile(r"[1-9][\d.]* fps"))
    expect(page.locator("#latency-detail")).to_have_text(re.compile(r"p99 [\d.]+ ms"))
    expect(page.locator("#found")).to_have_text("2")
    # The ground and the three patches.
    assert len(re.findall(r"V0", page.locator("#histogram-bars").get_attribute("d"))) == 4


def test_a_dragged_slider_ends_where_it_was_let_go(page, daemon):
    rail = page.get_by_role("slider", name="Brightness from").bounding_box()
    middle = rail["y"] + rail["height"] / 2
    page.mouse.move(rail["x"] + rail["width"] / 2, middle)
    page.mouse.down()
    page.mouse.move(rail["x"] + rail["width"] / 5, middle, steps=20)
    page.mouse.up()
    shown = int(page.get_by_role("spinbutton", name="Brightness from").input_value())
    assert 40 < shown < 60
    eventually(lambda: daemon.ask("get")["config"]["class"].get("bright", {}).get("min") == shown)
    await_found(daemon, WHITE, RED, YELLOW)


def test_save_keeps_changes_and_revert_drops_them(page, daemon):
    type_in(page, "Area from", 300)
    press(page, "Save")
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert "# Kept." in daemon.config.read_text() and "min_area = 300" in daemon.config.read_text()
    expect(page.get_by_role("button", name="Save")).to_be_disabled()
    type_in(page, "Area from", 700)
    await_found(daemon)
    press(page, "Revert")
    await_found(daemon, WHITE)
    expect(page.get_by_role("spinbutton", name="Area from")).to_have_value("300")


def test_a_refused_value_is_explained_and_taken_back(page):
    type_in(page, "Brightness from", -5)
    expect(page.locator("#toast")).to_contain_text("class.bright.min")
    expect(page.get_by_role("spinbutton", name="Brightness from")).to_have_value("128")


def test_a_click_takes_a_colour_and_can_be_undone(page, daemon):
    press(page, "Pause")
    page.mouse.click(*on_screen(page, centre(RED)))
    await_found(daemon, RED)
    expect(page.locator("#histogram-title")).to_contain_text("Hue")
    expect(page.locator("#largest tr")).to_have_count(1)
    press(page, "Undo")
    await_found(daemon, WHITE, YELLOW)
    page.mouse.click(*on_screen(page, centre(YELLOW)))
    await_found(daemon, YELLOW)
    # The page follows a moment after the daemon, and may still show the red hues.
    expect(page.get_by_role("spinbutton", name="Hue to")).to_have_value(re.compile(r"^[5-9]\d$"))
    type_in(page, "Value from", 50)
    type_in(page, "Hue from", 340)
    await_found(daemon, RED, YELLOW)


def test_a_click_on_a_deep_grey_frame_takes_its_brightness(page, daemon):
    samples = [1000] * (WIDTH * HEIGHT)
    samples[30 * WIDTH + 40] = 9000
    path = daemon.folder / "deep.pgm"
    path.write_bytes(b"P5 %d %d 65535\n" % (WIDTH, HEIGHT) + b"".join(it.to_bytes(2, "big") for it in samples))
    daemon.set({"source.input": str(path)})
    expect(page.get_by_role("spinbutton", name="Brightness to")).to_have_value("65535")
    page.mouse.click(*on_screen(page, (40, 30)))
    expect(page.get_by_role("spinbutton", name="Brightness from")).to_have_value("5001")
    assert daemon.centroids() == [("bright", (40, 30))]


def test_a_drag_sets_the_region(page, daemon):
    page.mouse.move(*on_screen(page, (50, 100)))
    page.mouse.down()
    page.mouse.move(*on_screen(page, (-20, 60)), steps=3)
    page.mouse.up()
    await_found(daemon, YELLOW)
    assert daemon.ask("get")["config"]["detect"]["roi"] == [0, 60, 51, 41]
    press(page, "Whole frame")
    await_found(daemon, WHITE, YELLOW)


def test_a_typed_corner_shrinks_the_region_to_fit(page, daemon):
    type_in(page, "Region x", 90)
    eventually(lambda: daemon.ask("get")["config"]["detect"]["roi"] == [90, 0, WIDTH - 90, HEIGHT])


def test_a_typed_limit_may_lie_beyond_its_slider(page, daemon):
    page.get_by_text("Shape and weight").click()
    type_in(page, "Aspect from", 30)
    assert eventually(lambda: daemon.ask("get")["config"]["class"].get("bright"))["min_aspect"] == 30


def test_classes_come_and_go_and_their_names_stay_text(page, daemon):
    name = '<b id="made">a.b\\</b>'
    page.get_by_placeholder("New class").fill(name)
    press(page, "Add")
    expect(page.get_by_role("radio", name=name)).to_be_checked()
    type_in(page, "Brightness from", 240)
    expected = [(name, centre(WHITE)), ("bright", centre(WHITE)), ("bright", centre(YELLOW))]
    eventually(lambda: daemon.centroids() == expected)
    daemon.set({"source.input": str(write_scene(daemon.folder / "<i id=made>.ppm"))})
    expect(page.locator("#source")).to_contain_text("<i id=made>.ppm")
    expect(page.locator("#largest")).to_contain_text(name)
    expect(page.locator("#made")).to_have_count(0)
    press(page, "Remove")
    await_found(daemon, WHITE, YELLOW)
    press(page, "Undo")
    eventually(lambda: daemon.centroids() == expected)


def test_a_captured_background_hides_what_was_in_it(page, daemon):
    choose(page, "Background")
    press(page, "Capture background")
    expect(page.locator("#class-match")).to_contain_text(".png")
    await_found(daemon)
    newcomer = ((120, 120, 120), (10, 10, 8, 8))
    daemon.set({"source.input": str(write_scene(daemon.folder / "later.ppm", [WHITE, YELLOW, RED, newcomer]))})
    await_found(daemon, newcomer)


def test_the_daemon_takes_every_control_of_every_kind(page, daemon):
    page.get_by_text("Shape and weight").click()
    refused = []
    page.on("response", lambda response: response.ok or refused.append(response.request.post_data))

    def awaiting_the_change(action):
        with page.expect_response("**/api/set"):
            action()

    for kind, own_field in [("Colour", "Hue"), ("Background", "Learning"), ("Local", "Window"), ("Brightness", "Otsu")]:
        choose(page, kind)
        expect(page.locator("#class-match")).to_contain_text(own_field)
        for slider in page.locator("#class-match").get_by_role("slider").all():
            key = "ArrowLeft" if slider.get_attribute("aria-label").endswith(" to") else "ArrowRight"
            awaiting_the_change(lambda slider=slider, key=key: slider.press(key))
    for slider in page.locator("#class-cleanup, #class-shape").get_by_role("slider").all():
        key = "PageDown" if slider.get_attribute("aria-label").endswith(" to") else "PageUp"
        awaiting_the_change(lambda slider=slider, key=key: slider.press(key))
    for switch in page.get_by_role("switch").all():
        # By key, as one switch adds a slider that may move the next from under the pointer.
        awaiting_the_change(lambda switch=switch: switch.press("Space"))
    type_in(page, "Baseline", 9)
    eventually(lambda: daemon.ask("get")["config"]["class"]["bright"]["baseline"] == 9)
    awaiting_the_change(lambda: choose(page, "Local"))
    assert not refused


def test_camera_controls_are_set_by_name(blank, tune):
    """There is no camera here, so the list of controls is made up, and changes stop at the browser."""
    plain = {"kind": "integer", "min": 0, "max": 100, "step": 1, "value": 1, "active": True, "menu": []}
    modes = [{"value": 1, "name": "Manual Mode"}, {"value": 3, "name": "Aperture Priority Mode"}]
    controls = [
        {**plain, "name": "gain"},
        {**plain, "name": "auto_exposure", "kind": "menu", "menu": modes},
        {**plain, "name": "white_balance_automatic", "kind": "boolean"},
        {**plain, "name": "white_balance_temperature", "active": False},
    ]
    blank.route("**/api/controls", lambda route: route.fulfill(json=controls))
    blank.route("**/api/set", lambda route: route.fulfill(json={"rev": 1, "warnings": ["gain is 40, not 42"]}))
    blank.goto(tune.url)
    for action, key, value in [
        (lambda: type_in(blank, "Gain", 42), "gain", 42),
        (lambda: blank.get_by_label("Auto exposure").select_option("3"), "auto_exposure", 3),
        (lambda: blank.get_by_label("White balance automatic").click(), "white_balance_automatic", False),
    ]:
        with blank.expect_request("**/api/set") as request:
            action()
        assert request.value.post_data_json == {f"source.controls.{key}": value}
    expect(blank.locator("#toast")).to_have_text("gain is 40, not 42")
    expect(blank.get_by_role("slider", name="White balance temperature")).to_be_disabled()


def test_it_says_what_is_gone_and_recovers(page, daemon, tune, start_tune):
    trouble = page.get_by_role("alert")
    daemon.set({"source.loop": False})
    expect(trouble).to_contain_text("The source has ended")
    daemon.kill()
    expect(trouble).to_contain_text("The daemon is gone")
    expect(page.get_by_role("slider", name="Brightness from")).to_be_disabled()

    daemon.start("source.input=/dev/v4l/by-id/no-such-camera")
    expect(trouble).to_contain_text("Waiting for the camera")
    daemon.set({"source.input": str(daemon.folder / "scene.ppm"), "class.any.min": GROUND[0] + 1})
    expect(trouble).to_be_hidden()
    expect(page.locator("#objects ellipse")).to_have_count(3)

    tune.kill()
    expect(trouble).to_contain_text("centroidd tune cannot be reached")
    start_tune(daemon, tune.parts.port)
    expect(trouble).to_contain_text("This address has expired")


def test_a_hidden_tab_asks_for_nothing(blank, tune):
    requests = []
    blank.on("request", lambda request: "/api/" in request.url and requests.append(request.url))
    blank.add_init_script("Object.defineProperty(document, 'hidden', {value: true, writable: true})")
    blank.goto(tune.url)
    blank.wait_for_timeout(700)
    assert not requests
    blank.evaluate("document.hidden = false")
    expect(blank.locator("#frame")).to_be_visible()


def test_a_phone_keeps_the_picture_in_sight_and_nothing_sticks_out(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("switch", name="Track objects").scroll_into_view_if_needed()
    expect(page.locator("#frame")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
