"""Each bridge runs between a real daemon and the other side's own software, on loopback alone."""

import subprocess

import pytest
from harness import BINARY
from scenes import MARKERS


@pytest.fixture
def bridge(spawn, daemon):
    """Starts a bridge from the test's daemon."""
    return lambda *words, **options: spawn([BINARY, "bridge", *words, "--socket", daemon.socket], **options)


@pytest.fixture
def rig_bridge(spawn, mock_rig):
    """Starts a bridge from a rig that sees MARKERS."""
    mock_rig.points = MARKERS
    return lambda *words, **options: spawn([BINARY, "bridge", *words, "--socket", mock_rig.socket], **options)


@pytest.fixture
def refusal(scratch):
    """What a wrong call is told."""

    def call(*words):
        command = [BINARY, "bridge", *map(str, words), "--socket", f"{scratch}/none"]
        outcome = subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=60)
        assert outcome.returncode == 2, outcome.stderr
        return outcome.stderr

    return call
