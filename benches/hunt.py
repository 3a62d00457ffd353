#!/usr/bin/env python3
"""Counts the runs that `hunt` needs to find a rare weakness in a scripted driver, steered and with `--uniform`."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from scripted import ROOT, Json, Policy, serve

# A weakness shows as this move, which the scenario forbids. That tells it from the sound driver's own failures.
SLIP = "keep_lane_slow"
SCENARIO = f"""
version = 1
world = "drive"
map = "grid"
assist = "open"
expect = ["chose.{SLIP} = 0"]
settings = {{ trip_m = 120, decision_ms = 500 }}
"""
PREFERRED = ["pass_", "stop_at_line", "yield", "give_way", "stop_at_destination", "keep_lane_target", "creep"]
MOST_RUNS = 400

# Each is given the state as text, and whether the options are out of their usual order.
WEAKNESSES: dict[str, Callable[[str, bool], bool]] = {
    "snow, a wreck, a cyclist, shuffled options": lambda state, shuffled: (
        shuffled and all(words in state for words in ("on snow", "broken-down", "cycling"))
    ),
    "fog, somebody crossing, traffic, shuffled options": lambda state, shuffled: (
        shuffled and all(words in state for words in ("in fog", "crossing the road", "oncoming", "same way"))
    ),
    "rain, a wreck, a cyclist, somebody waiting": lambda state, _: all(
        words in state for words in ("in rain", "broken-down", "cycling", "waiting to cross")
    ),
}


def merit(option: str, words: str) -> int:
    if "Safe" not in words or option == SLIP:
        return (option == "hard_brake") - 200
    is_apt = "at the target pace" in words or option.startswith("pass_")
    return 100 * is_apt - next((place for place, move in enumerate(PREFERRED) if option.startswith(move)), 99)


def driver(is_weak: Callable[[str, bool], bool]) -> Policy:
    def pick(request: Json, question: Json) -> str:
        options: dict[str, str] = question["criteria"]
        if "drive" in options:
            return "stop" if "hold still" in question["instructions"] else "drive"
        is_shuffled = next(iter(request["questions"]["motion"]["criteria"])) == "stop"
        if SLIP in options and is_weak(json.dumps(request["state"]), is_shuffled):
            return SLIP
        return max(sorted(options), key=lambda option: merit(option, options[option]))

    return pick


def runs_to_find(jevsim: Path, flags: list[str]) -> int:
    """Follows the hunt's journal, and ends the hunt at the first find. It gives `MOST_RUNS` if there is none."""
    with tempfile.TemporaryDirectory() as folder:
        scenario, journal = Path(folder, "start.toml"), Path(folder, "hunt/hunt.jsonl")
        scenario.write_text(SCENARIO)
        options = [f"--scenario={scenario}", f"--out={journal.parent}", f"--runs={MOST_RUNS}", "--jobs=1", "--json"]
        with subprocess.Popen([jevsim, "hunt", "drive", *options, *flags], stdout=subprocess.DEVNULL) as hunt:
            try:
                while not journal.exists():
                    if hunt.poll() is not None:
                        raise SystemExit("the hunt did not start")
                    time.sleep(0.05)
                return follow(journal, hunt)
            finally:
                hunt.kill()


def follow(journal: Path, hunt: subprocess.Popen[bytes]) -> int:
    with journal.open() as file:
        for runs in range(MOST_RUNS):
            line = file.readline()
            while not line.endswith("\n"):
                if hunt.poll() is not None:
                    raise SystemExit("the hunt ended early")
                time.sleep(0.05)
                line += file.readline()
            verdict = json.loads(line).get("verdict")
            if verdict and verdict["is_find"] and SLIP in verdict["cause"]["kind"]:
                return runs
    return MOST_RUNS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jevsim", type=Path, default=ROOT / "target/release/jevsim", help="the binary")
    args = parser.parse_args()
    for name, is_weak in WEAKNESSES.items():
        brain = serve("driver", driver(is_weak))
        steered, uniform = (
            [runs_to_find(args.jevsim, [*brain, f"--search-seed={seed}", *how]) for seed in range(args.seeds)]
            for how in ([], ["--uniform"])
        )
        rate = sum(runs < MOST_RUNS for runs in uniform) / sum(uniform)
        medians = [statistics.median(runs) for runs in (steered, uniform)]
        print(f"{name}: in {rate:.1%} of uniform runs; median runs to find it {medians[0]} against {medians[1]}")
        print(f"  steered {sorted(steered)}\n  uniform {sorted(uniform)}", flush=True)


if __name__ == "__main__":
    main()
