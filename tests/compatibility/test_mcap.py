"""Other tools can read a recording."""

import subprocess

from commands import BINARY, ON_CPU, settings, write_dots
from daemon import PATIENCE, Daemon
from mcap.reader import make_reader


def test_the_reference_reader_finds_every_record(tmp_path):
    write_dots(tmp_path / "dots.y4m", 12, 12, 4)
    with Daemon(BINARY, tmp_path, *ON_CPU, *settings("source.input=dots.y4m", "source.loop=true")) as daemon:
        daemon.connect()
        command = [BINARY, "record", "r.mcap", "--frames", "2", "--socket", daemon.socket]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=PATIENCE)
    with (tmp_path / "r.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        bright = [(channel.topic, message.data.count(255)) for _, channel, message in reader.iter_messages()]
        assert bright == [("/config", 0), *[("/frame", 0), ("/image", 9)] * 2]
        assert next(reader.iter_metadata()).name == "centroidd"
