"""What a person does with the page, and what they see."""

import contextlib

from harness import centre, eventually
from playwright.sync_api import expect


def on_screen(page, point):
    """Where the centre of one of the frame's pixels is."""
    where = "(marks, [x, y]) => new DOMPoint(x, y).matrixTransform(marks.getScreenCTM()).toJSON()"
    shown = page.locator("#marks").evaluate(where, list(point))
    return shown["x"], shown["y"]


def in_view(page):
    """The x, y, width and height of the part of the frame that is shown."""
    x, y, width, height = map(float, page.locator("#marks").get_attribute("viewBox").split())
    return x + 0.5, y + 0.5, width, height


def drawn_at(page, point):
    """While the whole of a small frame is in view."""
    read = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data].slice(0, 3)"
    return page.locator("#pixels").evaluate(read, [int(point[0]), int(point[1])])


def box(page, name):
    return page.get_by_role("spinbutton", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def type_in(page, name, value):
    box(page, name).fill(str(value))
    box(page, name).press("Enter")


def press(page, name):
    button(page, name).click()


def choose(page, name):
    page.get_by_role("radio", name=name, exact=True).click()


def add_class(page, name):
    page.get_by_placeholder("New class").fill(name)
    press(page, "Add")


def mistakes(page):
    return page.locator(".mistake:visible")


def notices(page):
    return page.locator("#notices")


def open_in(tab, tune):
    tab.goto(tune.url)
    expect(tab.locator("#frame")).to_be_visible()
    return tab


def await_found(daemon, *patches):
    eventually(lambda: [place for _, place in daemon.centroids()] == [centre(patch) for patch in patches])


def running(daemon, *path):
    """One of the daemon's settings, or None."""
    value = daemon.ask("get")["config"]
    for name in path:
        value = value and value.get(name)
    return value


def await_setting(daemon, path, value):
    eventually(lambda: running(daemon, *path.split(".")) == value)


def show(page, daemon, path, size):
    """Plays another file, whose frames have another size than the last."""
    daemon.set({"source.input": str(path), "source.fps": 5})
    eventually(lambda: tuple(map(round, in_view(page))) == (0, 0, *size))


@contextlib.contextmanager
def held_up(page, call):
    """A slow link: these calls reach the server only once the block is over. Gives the list of those that wait."""
    waiting, is_over = [], False
    page.route(f"**/api/{call}", lambda route: route.continue_() if is_over else waiting.append(route))
    yield waiting
    is_over = True
    for route in waiting:
        route.continue_()
    page.unroute(f"**/api/{call}")


def await_call(page, waiting):
    """Playwright hears of a call only while it is asked something."""
    eventually(lambda: page.evaluate("true") and waiting)


def await_frames(page, count):
    for _ in range(count):
        with page.expect_response("**/api/frame"):
            pass
