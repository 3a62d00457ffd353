"""Fetches one sample from the words of the `scene` briefing: it reads the findings, and counts time and energy."""

import re
from typing import Any

# The geology that a reader has to know. A model must bring its own.
SIGNS = {
    "water": r"clay|river-rounded|hydrated|lake|stream|brine",
    "minerals": r"rare-earth|platinum|in no catalogue|iridium|diamond|uranium",
}
COLLECT_S, WAIT_S, UNITS_PER_S, SECONDS_PER_CELL = 4, 5, 0.5, 4


def is_evidence(findings: str, objective: str) -> bool:
    parts = findings.split("found: ")[-1].split("; ")
    return any(re.search(SIGNS[objective], part) and not part.startswith("no ") for part in parts)


def first_number(text: str) -> float:
    return float(re.findall(r"[\d.]+", text)[0])


def trip(state: dict[str, Any], name: str) -> tuple[float, float, float]:
    """The seconds that fetching a sample takes, its units, and the units that a storm adds."""
    way = next((way for way in state["ways"] if way.startswith(f"To sample {name}")), "")
    driving_s = sum(map(float, re.findall(r"(\d+) s\b", way)))
    storm = re.search(r"([\d.]+) cells", way)
    storm_s = 2 * float(storm[1]) * SECONDS_PER_CELL if storm else 0
    return driving_s + COLLECT_S, driving_s * UNITS_PER_S, 2 * storm_s * UNITS_PER_S


def pick(state: dict[str, Any], options: dict[str, str]) -> str:
    def option(words: str) -> str:
        return next((option for option, text in options.items() if words in text), "wait")

    if not state["cargo"][0].startswith("Empty"):
        return option("to the base")
    if first_number(state["delivered"][0]) > 0:
        return "wait"
    objective = "water" if "water" in state["objective"] else "minerals"
    samples = {line.split()[1].rstrip(","): line for line in state["samples_on_the_ground"] if line[:6] == "Sample"}
    if re.search(r"Every sample|Any sample|all of these", state.get("mission_instructions", "")):
        left_s, battery = first_number(state["time"]), first_number(state["battery"])
        for name in samples:
            seconds, units, storm_units = trip(state, name)
            if seconds <= left_s and units + storm_units <= battery:
                return option(f"sample {name} and collect")
        return "wait"
    unknown = [name for name, line in samples.items() if "Not inspected" in line]
    found = [name for name in samples if name not in unknown and is_evidence(samples[name], objective)]
    if found or len(unknown) == 1:
        return option(f"sample {(found or unknown)[0]} and collect")
    return option(f"sample {unknown[0]} and inspect") if unknown else "wait"
