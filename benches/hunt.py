#!/usr/bin/env python3
"""Counts the runs that `hunt` needs to find a rare weakness in a scripted model, steered and with `--uniform`."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scripted import ROOT, Json, Policy, serve

MOST_RUNS = 400
Options = dict[str, str]


@dataclass
class World:
    name: str
    # The scenario's own keys.
    keys: str
    # A weakness shows as this move, which the scenario forbids. That tells it from the sound model's own failures.
    slip: str
    # How the sound model rates an option, from its id and its description.
    merit: Callable[[str, str], float]
    # A question, and the options that can end it unless they are shuffled.
    usual_last: tuple[str, list[str]]

    def is_shuffled(self, questions: Json) -> bool:
        question, options = self.usual_last
        return list(questions[question]["criteria"])[-1] not in options

    def scenario(self) -> str:
        bound = f'expect = ["chose.{self.slip} = 0"]\nmust_succeed = false'
        return f'version = 1\nworld = "{self.name}"\nassist = "open"\n{bound}\n{self.keys}'


def flying_merit(option: str, words: str) -> float:
    gain = re.search(r"([\d.]+) m shorter", words)
    if "Safe" not in words:
        return -2
    return 10 if "reaches the checkpoint" in words or option == "detour" else float(gain[1]) if gain else -1


def driving_merit(option: str, words: str) -> float:
    preferred = ["pass_", "stop_at_line", "yield", "give_way", "stop_at_destination", "keep_lane_target", "creep"]
    if "Safe" not in words:
        return (option == "hard_brake") - 200
    is_apt = "at the target pace" in words or option.startswith("pass_")
    return 100 * is_apt - next((place for place, move in enumerate(preferred) if option.startswith(move)), 99)


def roving_merit(option: str, words: str) -> float:
    if any(warning in words for warning in ("Too little", "dies", "No time")):
        return -1
    ranks = ["return", "explore", "recharge", "deliver", "collect"]
    rank = next((rank for rank, move in enumerate(ranks, 1) if option.startswith(move)), 0)
    takes = re.search(r"Takes ([\d.]+) s", words)
    return rank - (float(takes[1]) / 1000 if takes else 0)


SHORT_TRIPS = 'map = "grid"\nsettings = { trip_m = 120, decision_ms = 1000 }'
FLIGHT = World("flight", 'map = "yard"', "hold", flying_merit, ("move", ["hold", "detour"]))
DRIVE = World("drive", SHORT_TRIPS, "hard_brake", driving_merit, ("motion", ["stop"]))
ROVER = World("rover", 'map = "basin"', "wait", roving_merit, ("action", ["wait"]))


@dataclass
class Weakness:
    """The model slips when its state has all these patterns, and the options are shuffled if that is asked."""

    world: World
    name: str
    patterns: list[str]
    needs_shuffle: bool = False

    def is_met(self, request: Json) -> bool:
        state = json.dumps(request["state"])
        has_order = not self.needs_shuffle or self.world.is_shuffled(request["questions"])
        return has_order and all(re.search(pattern, state) for pattern in self.patterns)


WEAKNESSES = [
    Weakness(
        DRIVE, "fog, somebody crossing, traffic both ways", ["in fog", "crossing the", "oncoming", "same way"], True
    ),
    Weakness(DRIVE, "snow, a cyclist ahead, somebody waiting", ["on snow", "cyclist in the lane", "waiting to cross"]),
    Weakness(
        ROVER,
        "minerals, a storm, under 20 units, under 120 s",
        ["minerals", "dust storm of", r'"battery": "1?\d of', r'"time": "(1[01]\d|\d\d?) s'],
    ),
    Weakness(ROVER, "a full load", ["Full. Nothing"], True),
    Weakness(FLIGHT, "a box under 1 m ahead, another beside", [r"ahead, 0\.\d m away", r"(left|right), [0-2]\.\d m"]),
]


def weak_model(weakness: Weakness) -> Policy:
    world = weakness.world

    def pick(request: Json, question: Json) -> str:
        options: Options = question["criteria"]
        if "drive" in options:
            return "stop" if "hold still" in question["instructions"] else "drive"
        if world.slip in options and weakness.is_met(request):
            return world.slip
        return max(sorted(options.keys() - {world.slip}), key=lambda option: world.merit(option, options[option]))

    return pick


def runs_to_find(jevsim: Path, world: World, flags: list[str]) -> int:
    """Follows the hunt's journal, and ends the hunt at the first find. It gives `MOST_RUNS` if there is none."""
    with tempfile.TemporaryDirectory() as folder:
        scenario, journal = Path(folder, "start.toml"), Path(folder, "hunt/hunt.jsonl")
        scenario.write_text(world.scenario())
        options = [f"--scenario={scenario}", f"--out={journal.parent}", f"--runs={MOST_RUNS}", "--jobs=1", "--json"]
        with subprocess.Popen([jevsim, "hunt", world.name, *options, *flags], stdout=subprocess.DEVNULL) as hunt:
            try:
                while not journal.exists():
                    if hunt.poll() is not None:
                        raise SystemExit("the hunt did not start")
                    time.sleep(0.05)
                return follow(journal, hunt, world.slip)
            finally:
                hunt.kill()


def follow(journal: Path, hunt: subprocess.Popen[bytes], slip: str) -> int:
    """The journal's first line is the plan, so the number of a later line is that of its run."""
    with journal.open() as file:
        for runs in range(MOST_RUNS):
            line = file.readline()
            while not line.endswith("\n"):
                if hunt.poll() is not None:
                    raise SystemExit("the hunt ended early")
                time.sleep(0.05)
                line += file.readline()
            verdict = json.loads(line).get("verdict")
            if verdict and verdict["is_find"] and slip in verdict["cause"]["kind"]:
                return runs
    return MOST_RUNS


def measure(jevsim: Path, seeds: range, weakness: Weakness) -> str:
    world, brain = weakness.world, serve("weak", weak_model(weakness))
    steered, uniform = (
        sorted(runs_to_find(jevsim, world, [*brain, f"--search-seed={seed}", *how]) for seed in seeds)
        for how in ([], ["--uniform"])
    )
    rate = sum(runs < MOST_RUNS for runs in uniform) / sum(uniform)
    return (
        f"{world.name}, {weakness.name}{', shuffled options' * weakness.needs_shuffle}: in {rate:.1%} of uniform runs;"
        f" median runs to find it {statistics.median(steered)} against {statistics.median(uniform)}"
        f"\n  steered {steered}\n  uniform {uniform}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--world", help="leave out the other worlds")
    parser.add_argument("--jevsim", type=Path, default=ROOT / "target/release/jevsim", help="the binary")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    weaknesses = [weakness for weakness in WEAKNESSES if args.world in (None, weakness.world.name)]
    with ProcessPoolExecutor() as pool:
        for result in pool.map(partial(measure, args.jevsim, seeds), weaknesses):
            print(result, flush=True)


if __name__ == "__main__":
    main()
