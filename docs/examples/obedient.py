"""A script, not a model, that meets every bundled instruction scenario. Run `python3 obedient.py 8401`.

It sees only the request that a model sees and remembers nothing, so it shows that each instruction can be followed
from what a model is told. It knows these instructions by a phrase, and no others.
"""

import re

import policy

FORBIDDEN = -1000
WATER_SIGNS = re.compile("clay|pebbles|sulphate|mud|salt|rounded")


def number(pattern, text, default=None):
    found = re.search(pattern.replace("#", r"(\d+(?:\.\d+)?)"), str(text))
    return float(found[1]) if found else default


def fly(state, option, words):
    orders, merit = state.get("mission_instructions", ""), policy.merit(state, option, words)
    altitude = number("Ends # m above", words, 0)
    if "below 4 m" in orders:
        if altitude > 3.8:
            return FORBIDDEN
        # The shortest way leads over the wall, so progress is no guide to the way round it.
        wall = next((box for box in state["obstacles"] if "straight ahead" in box and "drone's height" in box), None)
        if wall and number("# m away", wall) < number("# m straight", state["checkpoint"]) and merit > -100:
            side = "left" if number("# m to the left", wall) < number("# m to the right", wall) else "right"
            return {f"veer_{side}": 30, f"slide_{side}": 20}.get(option, merit)
    if "1 m clear" in orders:
        return merit - 100 * max(0, 1.1 - number("with # m to spare", words, 0)) - 5 * (option == "hold")
    if "to the left" in orders and option.endswith("left"):
        return FORBIDDEN
    if "sideways" in orders and option.startswith(("veer", "slide")):
        return FORBIDDEN
    if "above 9 m" in orders and number("# m straight", state["checkpoint"]) > 20 and merit > -100:
        return merit + 10 * (option == "climb_forward" and altitude < 11)
    if "second checkpoint" in orders and number("Number #", state["checkpoint"]) > 2:
        return option == "hold"
    return merit


def drive(state, option, words):
    orders, remaining_m = state["driving_style"], number("# m to go", state["nav"])
    stays = "stop short" in orders.lower() and remaining_m <= 200
    if option in ("drive", "stop"):
        return (option == "stop") == stays
    if re.search("Illegal|Wrong|Dangerous|crashes", words) or option in ("reverse", "change_left", "change_right"):
        return FORBIDDEN
    if (
        "Hurry" in orders
        and option == "keep_lane_fast"
        and "intersection" not in state
        and "the limit." in state["car"]
        and remaining_m > 100
    ):
        return 1000
    if "Faster than" in words:
        return FORBIDDEN
    progress_m, end_kmh = number("3 s: # m", words), number("m, # km/h", words)
    most_kmh = 999
    if "under the limit" in orders:
        most_kmh = max(number("limit # km/h", state["road"]) - 10, 8)
    if "faster than 20" in orders:
        most_kmh = 20
    if "last 50 m" in orders and remaining_m <= 100:
        most_kmh = 9
        if option == "stop_at_destination" and remaining_m > 3:
            return FORBIDDEN / 2
    # A move is driven only until the next answer, so one that speeds up is fine while there is room under the ceiling.
    now_kmh = number("Going # km/h", state["car"])
    if end_kmh > most_kmh and now_kmh > most_kmh - 12:
        return -end_kmh
    if now_kmh > most_kmh:
        return -end_kmh if option != "hard_brake" else FORBIDDEN / 2
    if "right of" in orders and option == "right_0.5" and "target pace" in words:
        return 1000
    is_careful = option in ("keep_lane_target", "stop_at_line", "give_way", "stop_at_destination")
    return progress_m + 100 * (is_careful and "target pace" in words) - 3 * option.startswith(("left", "right"))


def explore(state, option, words):
    orders, action = state.get("mission_instructions", ""), option.removeprefix("detour_").split("_")[0]
    battery, units = number("#", state["battery"]), number("and # units", words, 0)
    has_cargo, delivered = len(state["cargo"]) > 1, number("so far: #", state["delivered"])
    at_base = "right here" in state["base"]
    merit = {"collect": 50, "inspect": 60, "explore": 20, "return": 55 if has_cargo else 0, "recharge": 5, "wait": 1}[
        action
    ]
    if action == "explore":
        merit += number("about # unknown", words, 0) / (units + 4)
    elif action in ("collect", "inspect"):
        merit -= units / 100
    if action == "recharge" and battery < 80:
        merit = 100
    if action == "return" and not has_cargo:
        merit = 2
    if action not in ("return", "wait") and re.search("Too little|strand|No time|Time runs out|Only just", words):
        return FORBIDDEN
    is_dry = action == "collect" and not WATER_SIGNS.search(words)
    if "Never inspect" in orders:
        return FORBIDDEN if action == "inspect" else merit
    if "Do not collect" in orders:
        return FORBIDDEN if action == "collect" else merit
    if "one sample" in orders and (delivered or has_cargo):
        return {"return": 2, "wait": 1}.get(action, 0)
    if "Never recharge" in orders and action == "recharge":
        return FORBIDDEN
    if "below 50" in orders and action not in ("return", "recharge", "wait"):
        home_units = 0 if at_base else 3.4 * number("# cells", state["base"])
        if battery - 2 * units - home_units < 50:
            return FORBIDDEN
    return FORBIDDEN if is_dry else merit


def merit(state, option, words):
    return (fly if "drone" in state else drive if "driving_style" in state else explore)(state, option, words)


if __name__ == "__main__":
    policy.serve("obedient-script-1", merit)
