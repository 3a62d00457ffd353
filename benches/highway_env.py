#!/usr/bin/env python3
"""Measures jevsim's drive beside highway-env's junction, both from Python with random actions, and prints the ratios.

It needs the jevsim wheel, and either highway-env==1.12.2 beside it or --peer. docs/python.md describes the work.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
from peers import positive, say

import jevsim

JUNCTION = "intersection-v2"
CARS_ONLY = {"cars": 40, "pedestrians": 0, "cyclists": 0, "parked_percent": 0}
MEMBERS = 16

Speed = dict[str, float]


def cpu_s() -> float:
    """Of this process, and of the children that have ended."""
    return sum(os.times()[:4])


def drive_alone(seconds: int, settings: dict[str, int]) -> tuple[int, float]:
    """Gives the steps and the simulated seconds."""
    steps, sim_seconds, deadline = 0, 0.0, time.monotonic() + seconds
    with gymnasium.make("jevsim/Drive-v0", settings=settings) as env:
        env.action_space.seed(0)
        _, info = env.reset(seed=0)
        while time.monotonic() < deadline:
            before_s = info["sim_seconds"]
            _, _, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
            steps, sim_seconds = steps + 1, sim_seconds + info["sim_seconds"] - before_s
            if terminated or truncated:
                _, info = env.reset()
    return steps, sim_seconds


def drive_together(seconds: int) -> tuple[int, float]:
    steps, sim_seconds, deadline = 0, 0.0, time.monotonic() + seconds
    envs, dice = jevsim.VectorEnv("drive", MEMBERS, settings=CARS_ONLY), np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    while time.monotonic() < deadline:
        before_s, masks = info["sim_seconds"], info["action_mask"]
        *_, info = envs.step((dice.random(masks.shape) * masks).argmax(axis=1))
        # A member that was reset made no move.
        if "_choice" in info:
            steps += info["_choice"].sum()
            sim_seconds += (info["sim_seconds"] - before_s)[info["_choice"]].sum()
    envs.close()
    return steps, sim_seconds


def junction(seconds: int) -> tuple[int, float]:
    steps, deadline = 0, time.monotonic() + seconds
    with gymnasium.make(JUNCTION) as env:
        env.action_space.seed(0)
        env.reset(seed=0)
        while time.monotonic() < deadline:
            steps += 1
            if any(env.step(env.action_space.sample())[2:4]):
                env.reset()
    return steps, steps / env.get_wrapper_attr("config")["policy_frequency"]


def speed(work: Callable[[], tuple[int, float]]) -> Speed:
    """Loading and resets count too."""
    began_s = cpu_s()
    steps, sim_seconds = work()
    spent_s = cpu_s() - began_s
    return {"steps": steps / spent_s, "sim_seconds": sim_seconds / spent_s}


def peer_speed(peer: Path | None, seconds: int) -> Speed:
    if peer:
        reported: Speed = json.loads(subprocess.check_output([peer.absolute()]))[JUNCTION]
        return reported
    # This file has the package's name, and would be found in its place.
    sys.path = [folder for folder in sys.path if Path(folder) != Path(__file__).resolve().parent]
    __import__("highway_env")
    return speed(lambda: junction(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peer", type=Path, help=f'a program that prints "steps" and "sim_seconds" per CPU second under "{JUNCTION}"'
    )
    parser.add_argument("--rounds", type=positive, default=3, help="how often each side runs; the medians count")
    parser.add_argument("--seconds", type=positive, default=10, help="how long each run takes")
    args = parser.parse_args()
    works = {
        "highway-env's junction": lambda: peer_speed(args.peer, args.seconds),
        "40 cars": lambda: speed(lambda: drive_alone(args.seconds, CARS_ONLY)),
        f"40 cars, a vector of {MEMBERS}": lambda: speed(lambda: drive_together(args.seconds)),
        "40 cars, people and parked cars": lambda: speed(lambda: drive_alone(args.seconds, {})),
    }
    rounds: dict[str, list[Speed]] = {name: [] for name in works}
    try:
        # They take turns, because a shared machine's speed drifts.
        for name, work in list(works.items()) * args.rounds:
            say(f"running {name}")
            rounds[name].append(work())
    except (ImportError, OSError, jevsim.JevsimError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    medians = [
        [statistics.median(run[key] for run in runs) for key in ("steps", "sim_seconds")] for runs in rounds.values()
    ]
    peer_steps, peer_sim_seconds = medians[0]
    print(f"{'Per CPU second':32}{'Steps':>9}{'Ratio':>7}{'Simulated s':>13}{'Ratio':>7}")
    for name, (steps, sim_seconds) in zip(works, medians, strict=True):
        print(f"{name:32}{steps:9.1f}{steps / peer_steps:7.0f}{sim_seconds:13.1f}{sim_seconds / peer_sim_seconds:7.0f}")


if __name__ == "__main__":
    main()
