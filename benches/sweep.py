#!/usr/bin/env python3
"""Has Rules drive in every weather, hazard, latency and assist, and fails if the simulator was at fault in any run.

Every run has a seed of its own. Each failure is printed with the scenario file that repeats it.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from scripted import ROOT, run_jevsim

WEATHERS = ["dry", "rain", "fog", "snow"]
HAZARDS = ["hard_braking", "cut_in", "red_light_runner", "blocked_lane", "hidden_pedestrian", None]
LATENCIES_MS = [0, 130, 1000]
ASSISTS = ["guarded", "open"]
# No wait for a light or a queue is this long.
DEADLOCK_S = 120


@dataclass
class Case:
    city: str
    weather: str
    hazard: str | None
    latency_ms: int
    assist: str
    seed: int

    def toml(self) -> str:
        keys = {"world": "drive", "map": self.city, "seed": self.seed, "assist": self.assist}
        lines = [f"{key} = {json.dumps(value)}" for key, value in (keys | {"latency_ms": self.latency_ms}).items()]
        lines.append(f'settings = {{ weather = "{self.weather}" }}')
        if self.hazard:
            lines.append(f'events = [{{ at_s = 0, type = "add_hazard", kind = "{self.hazard}" }}]')
        return "\n".join(lines) + "\n"


@dataclass
class Finding:
    kind: str
    words: str = ""
    is_simulators_fault: bool = False


def judge(jevsim: Path, scenario: Path, flags: list[str]) -> Finding:
    command = ["run", "drive", f"--scenario={scenario}", *flags]
    done = subprocess.run([jevsim, *command, "--json"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        is_refusal = done.returncode == 2 and "`events`" in done.stderr
        return Finding("refused a hazard") if is_refusal else Finding("broke", done.stderr.strip(), True)
    result = json.loads(done.stdout)
    if result["metrics"]["collisions_unfair"] and result["success"]:
        return Finding("excused a collision", "No offered move would have avoided it.")
    if result["success"]:
        return Finding("succeeded")
    if "shows nothing" in done.stderr:
        return Finding("not scored", done.stderr.strip())
    record = scenario.with_suffix(".json")
    run_jevsim(jevsim, *command, f"--record={record}")
    track = json.loads(record.read_text())["track"]
    last_moved = max((pose[0] for pose in track if pose[1:3] != track[-1][1:3]), default=0)
    if (track[-1][0] - last_moved) / track[-1][0] * result["sim_seconds"] > DEADLOCK_S:
        return Finding("deadlocked", done.stderr.strip(), True)
    why = run_jevsim(jevsim, "explain", str(record))
    is_blamed_unfairly = result["metrics"]["collisions_at_fault"] > 0 and not why["fair"]
    return Finding(why["failure"].rsplit(" at ", 1)[0], why["sentence"], is_blamed_unfairly)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extracts", type=Path, nargs="*", help="OpenStreetMap files to use beside the bundled cities")
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jevsim", type=Path, default=ROOT / "target/release/jevsim", help="the binary")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        flags, cities = [f"--set=storage.dir={folder}"], ["grid", "helsinki"]
        for extract in args.extracts:
            cities.append(f"imported-{extract.name.split('.')[0]}")
            run_jevsim(args.jevsim.resolve(), "map", "import", str(extract), f"--name={cities[-1]}", *flags)
        conditions = list(itertools.product(cities, WEATHERS, HAZARDS, LATENCIES_MS, ASSISTS))
        random.Random(args.first_seed).shuffle(conditions)
        seeds = range(args.first_seed, args.first_seed + args.runs)
        cases = [Case(*condition, seed) for condition, seed in zip(itertools.cycle(conditions), seeds)]

        def run(case: Case) -> Finding:
            scenario = Path(folder, f"{case.seed}.toml")
            scenario.write_text(case.toml())
            finding = judge(args.jevsim.resolve(), scenario, flags)
            if finding.words:
                print(f"# {finding.kind}: {finding.words}\n{case.toml()}", flush=True)
            return finding

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            findings = list(pool.map(run, cases))
    for kind, count in Counter(finding.kind for finding in findings).most_common():
        print(f"{count:6} {kind}")
    if faults := sum(finding.is_simulators_fault for finding in findings):
        sys.exit(f"error: the simulator was at fault in {faults} runs")


if __name__ == "__main__":
    main()
