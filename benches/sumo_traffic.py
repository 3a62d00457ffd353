"""How fast SUMO simulates cars on the grid of signals that `jevsim bench traffic` uses."""

import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

PACKAGE = "eclipse-sumo==1.29.0"
STEP_S = 0.1
BLOCK_M = 150
GRID = f"--grid --grid.number 10 --grid.length {BLOCK_M} --default.lanenumber 2 --no-turnarounds"
# No car averages more than this, so routes that allow for it keep every car on the road to the end.
TOP_SPEED_MPS = 18


def run(folder: Path, tool: str, arguments: str, cwd: Path) -> float:
    """Runs one of SUMO's programs, and returns the CPU time that it took in seconds."""
    home = folder / "sumo"
    if not home.is_dir():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(folder), PACKAGE]
        subprocess.run(install, check=True, stdout=sys.stderr)
    command = [str(home / "bin" / tool), *arguments.split(), "--xml-validation", "never", "--no-warnings"]
    before = os.times()
    subprocess.run(command, cwd=cwd, env={**os.environ, "SUMO_HOME": str(home)}, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def write_routes(network: Path, routes: Path, cars: int, seconds: int) -> None:
    """Every car sets off at once from a random place, and takes random turns."""
    onward: dict[str, set[str]] = defaultdict(set)
    for connection in ElementTree.parse(network).iter("connection"):
        # The ids of the paths inside junctions begin with a colon.
        if not connection.attrib["from"].startswith(":"):
            onward[connection.attrib["from"]].add(connection.attrib["to"])
    dice, document = random.Random(0), ElementTree.Element("routes")
    ElementTree.SubElement(document, "vType", id="idm", carFollowModel="IDM")
    for number in range(cars):
        edges = [dice.choice(sorted(onward))]
        while (len(edges) - 1) * BLOCK_M < seconds * TOP_SPEED_MPS:
            edges.append(dice.choice(sorted(onward[edges[-1]])))
        start = {"depart": "0", "departLane": "best", "departPos": "random_free"}
        car = ElementTree.SubElement(document, "vehicle", start, id=str(number), type="idm")
        ElementTree.SubElement(car, "route", edges=" ".join(edges))
    ElementTree.ElementTree(document).write(routes)


def measure(folder: Path, cars: int, seconds: int) -> dict[str, float]:
    """The speed leaves out loading. The other figures come from a second run, because collecting them takes time."""
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        run(folder, "netgenerate", f"{GRID} --default-junction-type traffic_light --output-file grid.xml", work)
        write_routes(work / "grid.xml", work / "cars.xml", cars, seconds)
        scenario = f"--net-file grid.xml --route-files cars.xml --step-length {STEP_S} --no-step-log"
        loading_s = run(folder, "sumo", f"{scenario} --end {STEP_S}", work)
        driving_s = run(folder, "sumo", f"{scenario} --end {seconds}", work) - loading_s
        run(folder, "sumo", f"{scenario} --end {seconds} --summary-output steps.xml --summary-output.period 1", work)
        steps = list(ElementTree.parse(work / "steps.xml").iter("step"))
    return {
        "sim_seconds_per_cpu_second": round(seconds / driving_s, 1),
        "cars": int(steps[-1].attrib["running"]),
        "mean_speed_mps": round(sum(float(step.attrib["meanSpeed"]) for step in steps) / len(steps), 1),
    }
