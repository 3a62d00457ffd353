#!/usr/bin/env python3
"""Measures jevsim beside Colyseus and SUMO on this machine, and prints the ratios.

The peers are installed from npm and PyPI into benches/.cache on first use. docs/performance.md describes the work.
"""

import argparse
import json
import statistics
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import colyseus_rooms
import sumo_traffic

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / "benches" / ".cache"
CARS_ONLY = "--set drive.cars=40 --set drive.pedestrians=0 --set drive.cyclists=0 --set drive.parked_percent=0"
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


def bench(jevsim: Path, arguments: str) -> Figures:
    say(f"running jevsim bench {arguments}")
    return json.loads(subprocess.check_output([jevsim, "bench", "--json", *arguments.split()]))


def median(rounds: list[Figures], key: str) -> float:
    return statistics.median(figures[key] for figures in rounds)


def live_rows(jevsim: Path, rounds: int, sessions: int, seconds: int) -> list[Row]:
    """Colyseus and jevsim take turns, because a shared machine's speed drifts."""
    ours, theirs = [], []
    for _ in range(rounds):
        say(f"running {sessions} Colyseus rooms")
        theirs.append(colyseus_rooms.measure(CACHE / "colyseus", sessions, seconds))
        ours.append(bench(jevsim, f"sessions --world flight --sessions {sessions} --seconds {seconds}"))

    def row(work: str, unit: str, key: str) -> Row:
        by_round = ", ".join(f"{own[key]:.0f} to {other[key]:.0f}" for own, other in zip(ours, theirs))
        rates = f"{median(ours, 'tick_hz'):.1f} Hz against {median(theirs, 'tick_hz'):.1f} Hz"
        return Row(work, unit, median(ours, key), median(theirs, key), f"{rates}; by round, {by_round}")

    return [
        row("A live flight, against Colyseus", "µs of CPU a second", "cpu_us_per_session_second"),
        row("The same", "KiB", "rss_kib_per_session"),
    ]


def traffic_rows(jevsim: Path, rounds: int) -> list[Row]:
    """Each row gives SUMO a number of cars and of simulated seconds, and jevsim its own benchmark."""
    rows = []
    for work, cars, seconds, arguments, key in [
        ("1,000 cars, against SUMO", 1000, 100, "traffic --cars 1000 --seconds 100", "sim_seconds_per_cpu_second"),
        ("Whole trips, against SUMO's 40 cars", 40, 1800, f"trips --map helsinki {CARS_ONLY}", "with_loading"),
    ]:
        ours, theirs = [], []
        for _ in range(rounds):
            say(f"running {cars} cars in SUMO")
            theirs.append(sumo_traffic.measure(CACHE / "sumo", cars, seconds))
            ours.append(bench(jevsim, arguments))
        own, other = ours[0], theirs[0]
        beside = (
            f"{own['mean_speed_mps']} m/s and {own['collisions']} collisions,"
            f" against {other['mean_speed_mps']} m/s with {other['cars']} cars on the road"
        )
        rows.append(Row(work, SPEED_UNIT, median(ours, key), median(theirs, "sim_seconds_per_cpu_second"), beside))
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
