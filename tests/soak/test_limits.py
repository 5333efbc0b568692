"""Past each limit the refusal names it, within a cap on memory and on processor time."""

import contextlib
import resource
import struct
import zlib

import pytest
from commands import BINARY, ON_CPU, run, settings, write_dots
from daemon import Daemon, wait_for


def capped(mebibytes, seconds):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    return cap


def assert_refused(folder, arguments, status, cause):
    result = run(folder, *arguments, preexec_fn=capped(mebibytes=128, seconds=3))
    assert result.returncode == status and cause in result.stderr and len(result.stderr) < 2000, result.stderr[:2000]


def png(width, height):
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(b"\0"), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def tiff(width, height):
    tags = {256: width, 257: height, 258: 8, 262: 1, 273: 8, 278: height, 279: width * height}
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


def jpeg(width, height):
    frame = b"\xff\xc0" + struct.pack(">HB2H4B", 11, 8, height, width, 1, 1, 0x11, 0)
    return b"\xff\xd8" + frame + b"\xff\xda" + struct.pack(">H6B", 8, 1, 1, 0, 0, 63, 0) + b"\xff\xd9"


HEADERS = {
    "y4m": lambda *size: b"YUV4MPEG2 W%d H%d C444p16\nFRAME\n" % size,
    "pgm": lambda *size: b"P5 %d %d 65535\n" % size,
    "bmp": lambda *size: b"BM" + struct.pack("<4I2i2H6I", 0, 0, 54, 40, *size, 1, 24, *[0] * 6),
    "png": png,
    "tif": tiff,
    "jpg": jpeg,
}


@pytest.mark.parametrize("size", [(16_385, 1), (16_384, 4097), (65_535, 65_535)], ids=str)
@pytest.mark.parametrize("extension", HEADERS)
def test_a_frame_that_is_too_large(tmp_path, extension, size):
    (tmp_path / f"large.{extension}").write_bytes(HEADERS[extension](*size))
    assert_refused(tmp_path, ["analyze", f"large.{extension}"], 1, "the limits are 16384 pixels a side and 64 mega")


def test_a_jpeg_file_that_is_too_long(tmp_path):
    with (tmp_path / "long.jpg").open("wb") as file:
        file.write(jpeg(8, 8))
        file.truncate(2**28 + 1)
    assert_refused(tmp_path, ["analyze", "long.jpg"], 1, "limit of 256 MiB")


def classes(count):
    return "".join(f"[class.c{number}]\n" for number in range(count))


FILES = {
    "nine classes": ("c.toml", classes(9), "the limit is 8"),
    "countless classes": ("c.toml", classes(20_000), "the limit is 8"),
    "long name": ("c.toml", f"[class.{'x' * 65}]", "1 to 64 printable"),
    "objects": ("c.toml", "detect.max_objects = 65537", "to 65536"),
    "long configuration": ("c.toml", "#" * (2**20 + 1), "limit of 1 MiB"),
    "deep configuration": ("c.toml", "a = " + "[" * 500_000, "c.toml:1"),
    "long value": ("c.toml", f"compute.wait = '{'é' * 500_000}'", "the choices are auto, block, spin"),
    "long key": ("c.toml", f"{'x' * 500_000} = 1", "is not a setting"),
    "long calibration": ("lens.yaml", "#" * (2**25 + 1), "limit of 32 MiB"),
    "deep calibration": ("lens.yaml", "K:\n" + "- " * 500_000, "more than 16 deep"),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_of_settings_that_goes_too_far(tmp_path, case):
    name, text, cause = FILES[case]
    (tmp_path / "c.toml").write_text("calibration.file = 'lens.yaml'")
    (tmp_path / name).write_text(text)
    assert_refused(tmp_path, ["check", "c.toml"], 2, cause)


def test_a_configuration_without_end(tmp_path):
    assert_refused(tmp_path, ["check", "/dev/zero"], 2, "limit of 1 MiB")


@pytest.fixture
def daemon(tmp_path):
    """Each frame has a line of 100 kB and 1 MB of pixels."""
    write_dots(tmp_path / "dots.y4m", 1000, 1000, 50)
    arguments = settings("source.input=dots.y4m", "source.loop=true", "source.fps=200")
    with Daemon(BINARY, tmp_path, *ON_CPU, *arguments, preexec_fn=capped(mebibytes=128, seconds=30)) as daemon:
        yield daemon


def test_a_request_without_end(daemon):
    client = daemon.connect()
    with contextlib.suppress(ConnectionError):
        for _ in range(256):
            client.socket.sendall(b" " * 2**20)
    assert "at most 65536 bytes" in client.read()["error"]["message"]
    assert daemon.connect().status()["subscribers"] == 0


def test_a_request_may_nest_127_deep(daemon):
    client = daemon.connect()
    for depth in [127, 128, 30_000]:
        client.socket.sendall(b'{"cmd":"status","id":%s%s}\n' % (b"[" * (depth - 1), b"]" * (depth - 1)))
        reply = client.read()
        assert reply["ok"] if depth == 127 else "recursion limit" in reply["error"]["message"]


def test_a_client_after_the_256th(daemon):
    assert all(daemon.connect().hello["type"] == "hello" for _ in range(256))
    assert "limit of 256 clients" in daemon.connect().hello["error"]["message"]


@pytest.mark.parametrize("images", [False, True])
def test_clients_that_never_read_cost_no_more_than_their_queue(daemon, images):
    control = daemon.connect()
    wait_for("a frame", lambda: control.status()["processed"] > 0)
    # Frames stop while they subscribe, so that all begin at the same one and share what is queued.
    control.ask("set", values={"source.loop": False})
    wait_for("the end", lambda: control.status()["source"]["state"] == "ended")
    before = daemon.reading("VmRSS")
    for _ in range(10):
        daemon.connect().ask("subscribe", mode="all", images=images)
    control.ask("set", values={"source.loop": True})
    wait_for("frames to be skipped", lambda: control.status()["skipped"] > 2000)
    assert daemon.reading("VmHWM") - before < (96 if images else 40) << 10
