#!/usr/bin/env python3
"""Measures jevsim beside Colyseus and SUMO on this machine, and prints the ratios.

The peers are installed from npm and PyPI into benches/.cache on first use. docs/performance.md describes the work.
"""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import colyseus_rooms
import sumo_traffic
from scripted import LATENCY_MS, ROOT, Json, run_jevsim, serve

CACHE = ROOT / "benches" / ".cache"
TRIPS = 50
SPEED_UNIT = "simulated s per CPU s"

Figures = dict[str, Any]


@dataclass
class Row:
    """One comparison. `beside` shows that the work was really done."""

    work: str
    unit: str
    jevsim: float
    peer: float
    beside: str

    @property
    def ratio(self) -> float:
        return round(self.jevsim / self.peer, 3)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def bench(jevsim: Path, arguments: str, *flags: str) -> Figures:
    say(f"running jevsim bench {arguments}")
    return json.loads(subprocess.check_output([jevsim, "bench", "--json", *arguments.split(), *flags]))


def median(rounds: list[Figures], key: str) -> float:
    return statistics.median(figures[key] for figures in rounds)


def row(work: str, unit: str, key: str, ours: list[Figures], theirs: list[Figures], beside: str) -> Row:
    by_round = ", ".join(f"{own[key] / other[key]:.2f}" for own, other in zip(ours, theirs))
    return Row(work, unit, median(ours, key), median(theirs, key), f"by round, {by_round}; {beside}")


def fly(_: Json, question: Json) -> str:
    """Picks the move that shortens the way most."""

    def gain_m(option: str) -> float:
        words = question["criteria"][option]
        found = re.search(r"([\d.]+) m shorter", words)
        return 10 if option == "detour" or "reaches" in words else float(found[1]) if found else 0

    return max(question["criteria"], key=gain_m)


def live_rows(jevsim: Path, rounds: int, sessions: int, seconds: int) -> list[Row]:
    """Colyseus and jevsim take turns, because a shared machine's speed drifts."""
    rules, model, theirs = [], [], []
    flights = f"sessions --world flight --sessions {sessions} --seconds {seconds}"
    pilot = [*serve("pilot", fly, is_live=True), "--set=flight.max_requests=1000000"]
    for _ in range(rounds):
        rules.append(bench(jevsim, flights))
        say(f"running {sessions} Colyseus rooms")
        theirs.append(colyseus_rooms.measure(CACHE / "colyseus", sessions, seconds))
        model.append(bench(jevsim, flights, *pilot))

    def rows(work: str, ours: list[Figures]) -> list[Row]:
        rates = f"{median(ours, 'tick_hz'):.1f} Hz against {median(theirs, 'tick_hz'):.1f} Hz"
        runs = f"{median(ours, 'records_saved'):.0f} records saved"
        return [
            row(f"{work}, against Colyseus", "µs of CPU a second", "cpu_us_per_session_second", ours, theirs, rates),
            row("The same", "KiB", "rss_kib_per_session", ours, theirs, runs),
        ]

    return rows("A live Rules flight", rules) + rows("A live flight with a model", model)


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def trips(jevsim: Path) -> Figures:
    """Each trip is a process of its own in the default city, so its start and the map's loading count."""
    say(f"running jevsim run drive {TRIPS} times")
    before_s = children_cpu_s()
    results = [run_jevsim(jevsim, "run", "drive", f"--seed={seed}", f"--latency={LATENCY_MS}") for seed in range(TRIPS)]
    cpu_s, sim_seconds = children_cpu_s() - before_s, sum(result["sim_seconds"] for result in results)
    return {
        "sim_seconds_per_cpu_second": round(sim_seconds / cpu_s),
        "mean_speed_mps": round(sum(result["metrics"]["distance_m"] for result in results) / sim_seconds, 2),
        "collisions": sum(result["metrics"]["collisions"] for result in results),
    }


def traffic_rows(jevsim: Path, rounds: int) -> list[Row]:
    """Each row gives SUMO a number of cars and of simulated seconds, and jevsim its own work."""
    rows = []
    works: list[tuple[str, int, int, Callable[[], Figures]]] = [
        ("1,000 cars, against SUMO", 1000, 100, lambda: bench(jevsim, "traffic --cars 1000 --seconds 100")),
        ("Whole trips, against SUMO's 40 cars", 40, 1800, lambda: trips(jevsim)),
    ]
    for work, cars, seconds, measure in works:
        ours, theirs = [], []
        for _ in range(rounds):
            say(f"running {cars} cars in SUMO")
            theirs.append(sumo_traffic.measure(CACHE / "sumo", cars, seconds))
            ours.append(measure())
        own, other = ours[0], theirs[0]
        beside = (
            f"{own['mean_speed_mps']} m/s and {own['collisions']} collisions,"
            f" against {other['mean_speed_mps']} m/s with {other['cars']} cars on the road"
        )
        rows.append(row(work, SPEED_UNIT, "sim_seconds_per_cpu_second", ours, theirs, beside))
    return rows


def table(rows: list[Row]) -> str:
    lines = [["Work", "Unit", "jevsim", "Peer", "Ratio", ""]]
    lines += [[row.work, row.unit, f"{row.jevsim:g}", f"{row.peer:g}", f"{row.ratio:g}", row.beside] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("use a whole number, 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jevsim", type=Path, default=ROOT / "target/release/jevsim", help="the binary to measure")
    parser.add_argument("--only", choices=["colyseus", "sumo"], help="leave out the other peer")
    parser.add_argument("--rounds", type=positive, default=3, help="how often each side runs; the medians count")
    parser.add_argument("--sessions", type=positive, default=500, help="the number of live sessions and of rooms")
    parser.add_argument("--seconds", type=positive, default=30, help="how long to measure those for")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
    args = parser.parse_args()
    jevsim = args.jevsim.resolve()
    if not jevsim.is_file():
        parser.error(f"there is no {jevsim}; run `cargo build --release`, or name a binary with --jevsim")
    try:
        rows = live_rows(jevsim, args.rounds, args.sessions, args.seconds) if args.only != "sumo" else []
        rows += traffic_rows(jevsim, args.rounds) if args.only != "colyseus" else []
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    print(json.dumps([asdict(row) | {"ratio": row.ratio} for row in rows], indent=2) if args.json else table(rows))


if __name__ == "__main__":
    main()
