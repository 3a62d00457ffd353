"""Drives from the words of the `scene` briefing: it stops for the nearest thing that it must stop for."""

import math
import re
from typing import Any

# What a second of driving on can add to the speed.
GAIN_KMH = 12
# From nearer than this, a move that ends in a stop no longer speeds up.
BRAKING_M = 9
REASONS_TO_WAIT = ("not yet made a full stop", "has priority", "is full", "are queuing")


def number(pattern: str, text: str, otherwise: float = math.inf) -> float:
    found = re.search(pattern.replace("#", r"(\d+)"), text)
    return float(found[1]) if found else otherwise


def pick(state: dict[str, Any]) -> str:
    seen, junction = " ".join(state.get("seen", [])), state.get("intersection", "")
    speed_kmh, line_m = number("Going # km/h", state["car"], 0), number("line # m ahead", junction)
    can_stop = line_m > (speed_kmh / 3.6) ** 2 / 8
    must_wait = "red" in junction or ("yellow" in junction and can_stop) or any(why in seen for why in REASONS_TO_WAIT)
    stops_m = {
        "yield_to_pedestrian": number("on foot is crossing this car's path # m", seen),
        "give_way": number("car is crossing this car's path # m", seen),
        "stop_at_line": line_m if must_wait else math.inf,
        "stop_at_destination": number("# m to go", state["nav"]),
    }
    move = min(stops_m, key=lambda move: stops_m[move])
    if "out of its lane" in state["road"]:
        return "creep"
    if "no room to pull out" in seen and number("as it has for # s", state["car"], 0) >= 2:
        return "reverse"
    if "broken-down car is empty" in seen and stops_m[move] > number("# m ahead", state.get("car_ahead", "")):
        return "pass_obstruction"
    if "cyclist rides" in seen and move == "stop_at_destination" and stops_m[move] > 4 * BRAKING_M:
        return "pass_cyclist"
    if speed_kmh + GAIN_KMH > number("# km/h", state["driving_style"]) and stops_m[move] > BRAKING_M + speed_kmh / 3.6:
        return "keep_lane_hold"
    if speed_kmh + GAIN_KMH > number("# km/h", state["driving_style"]) and stops_m[move] > BRAKING_M:
        return "keep_lane_slow"
    return move
