"""Flies from the words of the `scene` briefing: it rebuilds the room from the corners, and searches the moves."""

import heapq
import math
import re
from collections import deque
from dataclasses import dataclass
from typing import Any

Point = tuple[float, float, float]
Box = tuple[Point, Point]

LONG_MOVE_M = 3.15
REACH_M = 1.0
# The drone's radius, and room for the curve that it flies between two moves. The smaller margins are a last resort.
MARGINS_M = (1.15, 0.85, 0.66)
HEIGHT_MARGIN_M = 0.2
MAX_PLACES = 4000
# Each is (forward, left, up).
LONG_MOVES = {
    "climb_forward": (1, 0, 0.8),
    "descend_forward": (1, 0, -0.5),
    "climb": (0, 0, 1),
    "descend": (0, 0, -1),
    "slide_left": (0, 1, 0),
    "slide_right": (0, -1, 0),
    "retreat": (-1, 0, 0),
}
STEPS = {
    "step_forward": (1, 0, 0),
    "step_left": (0, 1, 0),
    "step_right": (0, -1, 0),
    "step_up": (0, 0, 1),
    "step_down": (0, 0, -1),
}
MOVES = ["advance", "veer_left", "veer_right", *LONG_MOVES, *STEPS]

# What is left of recent plans. One that still works saves a search, and keeps the drone from changing its mind.
plans: deque[tuple[str, ...]] = deque(maxlen=32)


@dataclass
class Room:
    """The drone is at (0, 0, altitude), and the axes are those of the walls."""

    start: Point
    checkpoint: Point
    arena: Box
    boxes: list[Box]
    ceiling_m: float
    # The height that the orders ask for and the drone has yet to reach, or 0.
    climb_to_m: float
    moves: list[str]


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]


def forbidden_side(orders: str, checkpoint_m: float) -> str | None:
    sides = re.findall(r"left|right", orders)
    if not sides:
        return None
    if "checkpoint" in orders:
        first_is_for_high = "lower than" not in orders
        return str(sides[0] if (checkpoint_m > numbers(orders)[0]) == first_is_for_high else sides[1])
    return str(sides[1] if re.search(r"on the \w+ only", orders) else sides[0])


def read_room(state: dict[str, Any]) -> Room:
    *corners, top_m = numbers(state["arena"])
    angle = math.atan2(corners[3] - corners[1], corners[2] - corners[0])

    def place(ahead_m: float, left_m: float, altitude_m: float) -> Point:
        cos, sin = math.cos(angle), math.sin(angle)
        return (ahead_m * cos + left_m * sin, left_m * cos - ahead_m * sin, altitude_m)

    def box(bottom_m: float, top_m: float, *corners: float) -> Box:
        return place(corners[0], corners[1], bottom_m), place(corners[4], corners[5], top_m)

    _, altitude_m, highest_m = numbers(state["drone"])
    ahead_m, checkpoint_m = numbers(state["checkpoint"])[2:4]
    orders = state.get("mission_instructions", "")
    limit = re.search(r"(?:below|[Nn]ever fly higher than|ceiling for this flight is|at most) ([\d.]+) m", orders)
    climb = None if limit or "left" in orders or "right" in orders else re.search(r"([\d.]+) m", orders)
    side = forbidden_side(orders, checkpoint_m)
    return Room(
        start=(0, 0, altitude_m),
        checkpoint=place(ahead_m, 0, checkpoint_m),
        arena=box(0, top_m, *corners),
        boxes=[box(*numbers(text)) for text in state["obstacles"]],
        ceiling_m=max(float(limit[1]) - HEIGHT_MARGIN_M, altitude_m) if limit else math.inf,
        climb_to_m=float(climb[1]) + HEIGHT_MARGIN_M if climb and highest_m <= float(climb[1]) else 0,
        moves=[move for move in MOVES if not (side and move.endswith(side))],
    )


def end_of(move: str, at: Point, checkpoint: Point) -> Point:
    east_m, north_m, rise_m = (checkpoint[axis] - at[axis] for axis in range(3))
    level_m = math.hypot(east_m, north_m) or 1e-9
    aimed = {"advance": 0, "veer_left": level_m, "veer_right": -level_m}
    forward, left, up = (level_m, aimed[move], rise_m) if move in aimed else LONG_MOVES.get(move) or STEPS[move]
    scale = 1 if move in STEPS else min(LONG_MOVE_M, math.hypot(level_m, rise_m)) / math.hypot(forward, left, up)
    return (
        at[0] + scale * (forward * east_m - left * north_m) / level_m,
        at[1] + scale * (forward * north_m + left * east_m) / level_m,
        at[2] + scale * up,
    )


def touches(start: Point, end: Point, box: Box, margin_m: float) -> bool:
    enters, leaves = 0.0, 1.0
    for origin, target, low, high in zip(start, end, *box, strict=True):
        span = target - origin or 1e-9
        near, far = (low - margin_m - origin) / span, (high + margin_m - origin) / span
        enters, leaves = max(enters, min(near, far)), min(leaves, max(near, far))
        if enters > leaves:
            return False
    return True


def fly(room: Room, at: Point, move: str, margin_m: float) -> Point | None:
    """Where the move ends, unless it comes too close to something or breaks the orders."""
    end = end_of(move, at, room.checkpoint)
    inside = all(low + margin_m <= value <= high - margin_m for value, low, high in zip(end, *room.arena, strict=True))
    allowed = inside and move in room.moves and end[2] <= room.ceiling_m
    return end if allowed and not any(touches(at, end, box, margin_m) for box in room.boxes) else None


def works(room: Room, plan: tuple[str, ...]) -> bool:
    at, highest_m = room.start, 0.0
    for move in plan:
        end = fly(room, at, move, MARGINS_M[1])
        if end is None:
            return False
        at, highest_m = end, max(highest_m, end[2])
    return math.dist(at, room.checkpoint) <= REACH_M and highest_m >= room.climb_to_m


def search(room: Room, margin_m: float) -> tuple[str, ...]:
    """A* over the moves. Places within a metre of each other count as one."""
    frontier: list[tuple[float, Point, bool, tuple[str, ...]]] = [(0, room.start, room.climb_to_m == 0, ())]
    seen: set[tuple[int, ...]] = set()
    while frontier and len(seen) < MAX_PLACES:
        _, at, has_climbed, plan = heapq.heappop(frontier)
        if plan and math.dist(at, room.checkpoint) <= REACH_M:
            if has_climbed:
                return plan
            continue
        for move in room.moves:
            end = fly(room, at, move, margin_m)
            if end is None:
                continue
            is_high = has_climbed or end[2] >= room.climb_to_m
            if (key := (*map(round, end), is_high)) not in seen:
                seen.add(key)
                to_go_m = math.dist(end, room.checkpoint) + (0 if is_high else room.climb_to_m - end[2])
                heapq.heappush(frontier, (len(plan) + 1.3 * to_go_m / LONG_MOVE_M, end, is_high, (*plan, move)))
    return ()


def pick(state: dict[str, Any]) -> str:
    room = read_room(state)
    known = min((plan for plan in list(plans) if plan and works(room, plan)), key=len, default=())
    plan = known or next(filter(None, (search(room, margin_m) for margin_m in MARGINS_M)), ("retreat",))
    plans.append(plan[1:])
    return plan[0]
