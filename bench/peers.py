"""Times centroidd and its peers in one run, on the built-in scenes of `centroidd bench`.

usage: peers.py BINARY
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import cpu_peers
import gpu_peers
import numpy as np
from routes import Frame, Routes

ROUNDS = 3
SECONDS = 0.2


def median_us(route: Any) -> float:
    route()
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        route()
        times.append(time.perf_counter() - start)
    return median(times) * 1e6


def run_centroidd(binary: str, folder: Path) -> list[dict[str, Any]]:
    call = [binary, "bench", "--json", "--dump-scenes", str(folder), "--set", "compute.wait=spin"]
    output = subprocess.check_output(call, env={**os.environ, "RUST_LOG": "warn"})
    return [json.loads(line) for line in output.splitlines()]


def own_figures(report: dict[str, Any]) -> dict[str, float]:
    if report["backend"] == "cpu":
        return {"centroidd": report["median_us"]}
    return {
        "centroidd": report["resident_us"],
        "centroidd, copied from a ring slot": report["copied_us"],
        "centroidd, mapped ring slot": report["mapped_us"],
        "centroidd, sustained": 1e6 / report["sustained_fps"],
        "bare upload": report["upload_us"],
        "bare upload, sustained": 1e6 / report["upload_fps"],
    }


def peers_of(report: dict[str, Any], folder: Path) -> Routes:
    samples = np.fromfile(folder / report["input"], np.uint8).reshape(report["height"], report["width"], -1)
    frame: Frame = samples.squeeze()
    routes = cpu_peers.routes if report["backend"] == "cpu" else gpu_peers.routes
    return routes(report["input"], frame, folder)


def main(binary: str) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    best: dict[str, dict[str, dict[str, float]]] = {}
    with tempfile.TemporaryDirectory() as name:
        # Taking turns and keeping each one's best median evens out a busy machine.
        for _ in range(ROUNDS):
            for report in run_centroidd(binary, Path(name)):
                peers = {who: median_us(route) for who, route in peers_of(report, Path(name)).items()}
                scene = best.setdefault(report["device"], {}).setdefault(report["input"], {})
                for who, figure in {**own_figures(report), **peers}.items():
                    scene[who] = min(figure, scene.get(who, figure))
    for device, scenes in best.items():
        print(f"\n{device}: median µs, and that over centroidd's")
        for name, figures in scenes.items():
            print(name)
            for who, figure in figures.items():
                print(f"  {who:<50}{figure:10.1f}{figure / figures['centroidd']:9.2f}x")


if __name__ == "__main__":
    main(sys.argv[1])
