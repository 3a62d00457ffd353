"""What a Colyseus server spends on rooms that each move one point for one client."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from os import environ
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parent / "colyseus"
OLDEST_NODE = 22
# Node compiles hot code while it runs, so the rooms get this long before they are measured.
WARM_UP_S = 5


def find_node(folder: Path) -> str:
    """The Node.js on the PATH if Colyseus runs on it, and otherwise one from conda-forge."""
    own = folder / "node" / "bin" / "node"
    for node in filter(None, map(shutil.which, ["node", str(own)])):
        if int(subprocess.check_output([node, "--print", "parseInt(process.versions.node)"])) >= OLDEST_NODE:
            return node
    if not shutil.which("micromamba"):
        raise RuntimeError(f"Colyseus needs Node.js {OLDEST_NODE} or later; install it, or micromamba to fetch it")
    create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge", f"nodejs={OLDEST_NODE}"]
    subprocess.run([*create, "--prefix", folder / "node"], check=True, stdout=sys.stderr)
    return str(own)


def install(folder: Path) -> dict[str, str]:
    """Returns the environment to run Node.js in."""
    shutil.copytree(SOURCE, folder, dirs_exist_ok=True)
    path = f"{Path(find_node(folder)).parent}:{environ['PATH']}"
    environment = {**environ, "PATH": path, "NODE_ENV": "production"}
    command = ["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=sys.stderr)
    return environment


@contextmanager
def running(folder: Path, environment: dict[str, str], *arguments: str) -> Iterator["subprocess.Popen[str]"]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["node", *arguments], cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True
    ) as node:
        try:
            yield node
        finally:
            node.kill()


def report(program: "subprocess.Popen[str]") -> Any:
    """Each program answers a line of input with a line of JSON."""
    assert program.stdin and program.stdout
    print(file=program.stdin, flush=True)
    line = program.stdout.readline()
    if not line:
        raise RuntimeError(f"{program.args!r} ended early")
    return json.loads(line)


def measure(folder: Path, rooms: int, seconds: int) -> dict[str, float]:
    """The keys are those of `jevsim bench sessions`. The clients have a process of their own, which is not counted."""
    environment = install(folder)
    with running(folder, environment, "server.js") as server:
        idle = report(server)
        with running(folder, environment, "clients.js", str(idle["port"]), str(rooms)) as clients:
            report(clients)
            time.sleep(WARM_UP_S)
            before = report(server)
            time.sleep(seconds)
            after = report(server)
            if report(clients)["updated"] < rooms:
                raise RuntimeError("some Colyseus clients lost their room or got no state")
    room_seconds = rooms * (after["uptime_s"] - before["uptime_s"])
    return {
        "cpu_us_per_session_second": round((after["cpu_us"] - before["cpu_us"]) / room_seconds),
        "rss_kib_per_session": round((after["rss_bytes"] - idle["rss_bytes"]) / rooms / 1024),
        "tick_hz": (after["ticks"] - before["ticks"]) / room_seconds,
    }
