#!/usr/bin/env python3
"""Runs the whole gauntlet with the controls, the reference script and brains that have one habit."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted import ROOT, Json, Policy, brain_flags, run_jevsim, serve


def habit(*moves: str) -> Policy:
    """Always the first of these moves that is on offer."""

    def pick(_: Json, question: Json) -> str:
        options: list[str] = sorted(question["criteria"])
        return next((option for move in moves for option in options if option.startswith(move)), options[0])

    return pick


HABITS: dict[str, Policy] = {
    "first": lambda _, question: next(iter(question["criteria"])),
    "straight": habit("advance", "stop_at_destination", "collect", "return"),
    "careful": habit("climb_forward", "stop_at_line", "return", "collect"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("draws", type=int, nargs="+")
    parser.add_argument("--jevsim", type=Path, default=ROOT / "target/release/jevsim", help="the binary")
    args = parser.parse_args()
    script = [sys.executable, "-B", str(ROOT / "docs/examples/reference/serve.py"), "0"]
    flags = [flag for name, policy in HABITS.items() for flag in serve(name, policy)]
    with subprocess.Popen(script, stdout=subprocess.PIPE, text=True) as reference:
        try:
            assert reference.stdout
            flags += brain_flags("reference", reference.stdout.readline().strip())
            for draw in args.draws:
                with tempfile.TemporaryDirectory() as folder:
                    before_s = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
                    summary = run_jevsim(args.jevsim, "eval", "gauntlet", f"--draw={draw}", "--out", folder, *flags)
                    cpu_s = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before_s
                print(f"draw {draw}: {cpu_s:.0f} CPU s in jevsim")
                for name, brain in summary["brains"].items():
                    low, high = brain["index_ci"]
                    abilities = " ".join(f"{ability['score']:4.0f}" for ability in brain["abilities"].values())
                    index = f"{brain['index']:5.1f} ({low:.0f} to {high:.0f})"
                    print(f"  {name:10} {index:20} {abilities} {brain['requests']:6} requests", flush=True)
        finally:
            reference.kill()


if __name__ == "__main__":
    main()
