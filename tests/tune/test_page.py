"""The page in Chromium, used as a person would, and checked against what the daemon then finds."""

import colorsys
import re
import signal

from harness import GROUND, HEIGHT, RED, WHITE, WIDTH, YELLOW, centre, eventually, write_scene
from playwright.sync_api import expect
from using import (
    add_class,
    await_found,
    await_setting,
    box,
    choose,
    drawn_at,
    mistakes,
    on_screen,
    open_in,
    press,
    type_in,
)


def is_near(drawn, color):
    return all(abs(a - b) <= 12 for a, b in zip(drawn, color))


def test_each_view_shows_the_frame_its_own_way(page):
    choose(page, "Image")
    assert is_near(drawn_at(page, centre(RED)), RED[0]) and is_near(drawn_at(page, centre(WHITE)), WHITE[0])
    expect(page.locator("#objects circle")).to_have_count(0)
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
    cells = ["bright", "1", "114.50", "29.50", "600", "34.6", "23.1", "0.0°"]
    expect(page.locator("#rows tr").first.locator("td")).to_have_text(cells)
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
    press(page, "Undo")
    await_setting(daemon, "class.bright.min", None)


def test_a_click_takes_a_colour_and_can_be_undone(page, daemon):
    press(page, "Pause")
    page.mouse.click(*on_screen(page, centre(RED)))
    await_found(daemon, RED)
    expect(page.locator("#histogram-title")).to_contain_text("Hue")
    expect(page.locator("#rows tr")).to_have_count(1)
    press(page, "Undo")
    await_found(daemon, WHITE, YELLOW)
    page.mouse.click(*on_screen(page, centre(YELLOW)))
    await_found(daemon, YELLOW)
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
    eventually(lambda: daemon.centroids() == [("bright", (40, 30))])
    # The slider spans the values that the frame has.
    expect(page.get_by_role("slider", name="Brightness from")).to_have_attribute("max", "1023")


def test_a_drag_sets_the_region(page, daemon):
    page.mouse.move(*on_screen(page, (50, 100)))
    page.mouse.down()
    page.mouse.move(*on_screen(page, (-20, 60)), steps=3)
    page.mouse.up()
    await_found(daemon, YELLOW)
    assert daemon.ask("get")["config"]["detect"]["roi"] == [0, 60, 51, 41]
    press(page, "Whole frame")
    await_found(daemon, WHITE, YELLOW)


def test_a_typed_limit_may_lie_beyond_its_slider(page, daemon):
    page.get_by_text("Shape and weight").click()
    type_in(page, "Aspect from", 30)
    assert eventually(lambda: daemon.ask("get")["config"]["class"].get("bright"))["min_aspect"] == 30


def test_classes_come_and_go_and_their_names_stay_text(page, daemon):
    name = '<b id="made">a.b\\</b>'
    add_class(page, name)
    expect(page.get_by_role("radio", name=name)).to_be_checked()
    type_in(page, "Brightness from", 240)
    expected = [(name, centre(WHITE)), ("bright", centre(WHITE)), ("bright", centre(YELLOW))]
    eventually(lambda: daemon.centroids() == expected)
    daemon.set({"source.input": str(write_scene(daemon.folder / "<i id=made>.ppm"))})
    expect(page.locator("#source")).to_contain_text("<i id=made>.ppm")
    expect(page.locator("#rows")).to_contain_text(name)
    expect(page.locator("#made")).to_have_count(0)
    press(page, "Remove")
    await_found(daemon, WHITE, YELLOW)
    press(page, "Undo")
    eventually(lambda: daemon.centroids() == expected)


def test_a_captured_background_hides_what_was_in_it_until_one_is_learned(page, daemon):
    choose(page, "Background")
    press(page, "Capture background")
    expect(page.locator("#class-match")).to_contain_text(".png")
    await_found(daemon)
    newcomer = ((120, 120, 120), (10, 10, 8, 8))
    daemon.set({"source.input": str(write_scene(daemon.folder / "later.ppm", [WHITE, YELLOW, RED, newcomer]))})
    await_found(daemon, newcomer)
    press(page, "Learn background")
    expect(page.locator("#class-match")).to_contain_text("Learned from frames")
    await_setting(daemon, "class.bright.reference", None)
    await_found(daemon)
    with page.expect_response("**/api/relearn") as again:
        press(page, "Learn background")
    assert again.value.ok
    press(page, "Undo")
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
    # A class that is not split cannot have several objects, or group them.
    assert daemon.ask("get")["config"]["class"]["bright"]["count"] > 1
    daemon.ask("set", values={"class.bright.count": None, "class.bright.group": None})
    for switch in page.get_by_role("switch").all():
        # By key, as one switch adds a slider that may move the next from under the pointer.
        awaiting_the_change(lambda switch=switch: switch.press("Space"))
    choose(page, "Intensity")
    type_in(page, "Baseline", 9)
    eventually(lambda: daemon.ask("get")["config"]["class"]["bright"]["baseline"] == 9)
    awaiting_the_change(lambda: choose(page, "Local"))
    assert not refused


def test_a_key_that_the_page_has_never_heard_of_gets_a_control(blank, tune, daemon):
    """The daemon has no such keys, so changes stop at the browser."""
    pair = {"type": ["array", "null"], "minItems": 2, "maxItems": 2}
    novel = {
        "blur": {"title": "Blurring", "description": "Blurs first.", "type": "integer", "minimum": 0, "maximum": 4},
        "shed_hairs": {"type": "boolean", "default": False},
        "fold": {"anyOf": [{"type": "string", "enum": ["once", "twice"]}, {"type": "null"}]},
        "lean": {**pair, "items": {"type": "number", "minimum": -90, "maximum": 90}, "x-wraps": True},
        "min_gloss": {"type": ["number", "null"], "minimum": 0, "maximum": 1},
        "max_gloss": {"type": ["number", "null"], "minimum": 0, "maximum": 1},
        "grit": {"anyOf": [{"type": "number"}, {"type": "string"}]},
        "freeze": {"type": ["boolean", "null"], "x-kinds": {"background": True}},
    }
    novel["blur"]["default"] = 1

    def with_novel_keys(route):
        schema = route.fetch().json()
        schema["$defs"]["ClassSettings"]["properties"].update(novel)
        schema["$defs"]["DetectSettings"]["properties"]["stride"] = {"type": "integer", "default": 1}
        route.fulfill(json=schema)

    blank.route("**/api/schema", with_novel_keys)
    page = open_in(blank, tune)
    expect(page.get_by_role("switch", name="Freeze")).to_have_count(0)
    daemon.set({"class.bright.kind": "background"})
    expect(page.get_by_role("switch", name="Freeze")).to_be_checked()
    page.route("**/api/set", lambda route: route.fulfill(json={"rev": 0, "warnings": []}))
    page.get_by_text("Shape and weight").click()
    # The help follows the pointer too, and the panel scrolls under it.
    page.mouse.move(0, 0)
    expect(box(page, "Blurring")).to_have_value("1")
    type_in(page, "Blurring", 5)
    expect(mistakes(page)).to_have_text("Blurring must be a whole number from 0 to 4.")
    expect(page.locator("#hint")).to_have_text("Blurs first.")

    def enter(label, text):
        page.get_by_label(label).fill(text)
        page.get_by_label(label).press("Enter")

    for action, key, value in [
        (lambda: type_in(page, "Blurring", 3), "class.bright.blur", 3),
        (lambda: page.get_by_role("switch", name="Shed hairs").click(), "class.bright.shed_hairs", True),
        (lambda: choose(page, "Twice"), "class.bright.fold", "twice"),
        (lambda: type_in(page, "Lean to", -60), "class.bright.lean", [-90, -60]),
        (lambda: type_in(page, "Gloss from", 0.9), "class.bright.min_gloss", 0.9),
        (lambda: enter("Grit", "2 sigma"), "class.bright.grit", "2 sigma"),
        (lambda: enter("Grit", "1.5"), "class.bright.grit", 1.5),
        (lambda: type_in(page, "Stride", 2), "detect.stride", 2),
    ]:
        with page.expect_request("**/api/set") as request:
            action()
        assert {sent.replace('"', ""): it for sent, it in request.value.post_data_json.items()} == {key: value}


def test_a_colour_class_has_the_colour_of_its_objects(page, daemon):
    hues = {"a": [345, 15], "b": [200, 260], "c": [100, 160]}
    daemon.set({"class": {**{name: {"kind": "color", "hue": hue} for name, hue in hues.items()}, "d": {"min": 240}}})
    expect(page.locator("#classes .swatch")).to_have_count(4)
    colors = page.locator("#classes .swatch").evaluate_all("all => all.map(it => getComputedStyle(it).backgroundColor)")
    colors = [[int(sample) for sample in re.findall(r"\d+", color)] for color in colors]
    shown = [round(360 * colorsys.rgb_to_hsv(*color)[0]) for color in colors]
    assert shown[:3] == [0, 230, 130] and all(25 <= (shown[3] - hue) % 360 <= 335 for hue in shown[:3])
    choose(page, "Mask")
    eventually(lambda: drawn_at(page, centre(RED)) == colors[0])


def test_it_says_what_is_gone_and_recovers(page, daemon, tune, start_tune):
    trouble = page.locator("#trouble")
    daemon.set({"source.loop": False})
    expect(trouble).to_contain_text("The source has ended")
    daemon.kill()
    expect(trouble).to_contain_text("The daemon is gone")
    expect(page.get_by_role("slider", name="Brightness from")).to_be_disabled()

    daemon.start("source.input=/dev/v4l/by-id/no-such-camera")
    expect(trouble).to_contain_text("Waiting for the camera")
    daemon.set({"source.input": str(daemon.folder / "scene.ppm"), "class.any.min": GROUND[0] + 1})
    expect(trouble).to_be_hidden()
    expect(page.locator("#objects circle")).to_have_count(3)

    tune.kill()
    expect(trouble).to_contain_text("centroidd tune cannot be reached")
    start_tune(daemon, tune.parts.port)
    expect(trouble).to_contain_text("This address has expired")


def test_a_hidden_tab_asks_for_nothing(blank, tune):
    blank.clock.install()
    blank.add_init_script("{ const real = fetch; window.calls = 0; fetch = (...call) => (calls++, real(...call)); }")
    blank.add_init_script("Object.defineProperty(document, 'hidden', {value: true, writable: true})")
    blank.goto(tune.url)
    blank.clock.run_for(5000)
    assert blank.evaluate("calls") == 0
    blank.evaluate("document.hidden = false")
    expect(blank.locator("#frame")).to_be_visible()
    assert blank.evaluate("calls") > 0


def test_a_frozen_daemon_is_given_up_on_and_found_again(page, daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    expect(page.locator("#trouble")).to_contain_text("does not answer")
    # The page's own timeout would blame the server.
    expect(page.locator("#trouble")).to_contain_text("The daemon is gone")
    daemon.process.send_signal(signal.SIGCONT)
    expect(page.locator("#trouble")).to_be_hidden()
