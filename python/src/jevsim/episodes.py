"""What the single and the vector environment share: a batch of episodes, in Gymnasium's terms."""

import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from .command import Settings, StrPath, flags, setting_flags
from .picture import draw
from .pipe import Pipe

Info = dict[str, Any]
Order = dict[str, int | None]
Step = dict[str, Any]

METADATA = {"render_modes": ["rgb_array"], "render_fps": 4}
# Suites count their seeds from 0, so a learner never trains on one of them.
DRAWN_SEEDS = (2**32, 2**53)
# Features lie near -1 to 1. Gymnasium asks for finite bounds, and no map comes near these.
FEATURE_BOUND = 1e6
# The keys of the features and of the mask, in each library's dict observation.
DICT_KEYS = {"rllib": ("observations", "action_mask"), "tianshou": ("obs", "mask")}


class Episodes:
    def __init__(
        self,
        world: str,
        count: int,
        *,
        scenario: StrPath | None = None,
        map: StrPath | None = None,
        assist: Literal["guarded", "open"] | None = None,
        briefing: Literal["advice", "forecast", "scene"] | None = None,
        instructions: str | None = None,
        latency_ms: float | None = None,
        settings: Settings | None = None,
        name: str | None = None,
        dict_observation: Literal["rllib", "tianshou"] | None = None,
        with_prompt: bool = False,
        render_mode: Literal["rgb_array"] | None = None,
    ) -> None:
        if dict_observation not in (None, *DICT_KEYS):
            raise ValueError(f"dict_observation is {dict_observation!r}; use None, 'rllib' or 'tianshou'")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode is {render_mode!r}; use None or 'rgb_array'")
        self._dict_keys = DICT_KEYS[dict_observation] if dict_observation else None
        self._with_prompt = with_prompt
        self._last: list[Step | None] = [None] * count
        whole_keys = {key if "." in key else f"{world}.{key}": value for key, value in (settings or {}).items()}
        self.pipe = Pipe(
            flags(scenario=scenario, map=map, assist=assist, briefing=briefing, instructions=instructions)
            + flags(latency=latency_ms, name=name)
            + setting_flags(whole_keys)
            + ["--", world]
        )

    def action_space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(self.pipe.hello["slots"])

    def observation_space(self) -> spaces.Space[Any]:
        hello = self.pipe.hello
        size = len(hello["state_features"]) + hello["slots"] * len(hello["option_features"])
        features = spaces.Box(-FEATURE_BOUND, FEATURE_BOUND, (size,), np.float32)
        if self._dict_keys is None:
            return features
        return spaces.Dict(
            {self._dict_keys[0]: features, self._dict_keys[1]: spaces.Box(0, 1, (hello["slots"],), np.int8)}
        )

    def send(self, orders: Sequence[Order | None]) -> None:
        """A member whose order is None is left as it is."""
        for member, step in enumerate(self.pipe.ask("step", members=orders)):
            if step is not None:
                self._last[member] = step

    def last(self, member: int) -> Step:
        step = self._last[member]
        if step is None:
            raise ResetNeeded("there is no episode yet; call reset()")
        return step

    def has_ended(self, member: int) -> bool:
        return "result" in self.last(member)

    def mask(self, member: int) -> NDArray[np.bool_]:
        return np.array([move is not None for move in self.last(member)["moves"]])

    def observation(self, member: int) -> Any:
        features = np.array(self.last(member)["observation"], np.float32)
        if self._dict_keys is None:
            return features
        return {self._dict_keys[0]: features, self._dict_keys[1]: self.mask(member).astype(np.int8)}

    def info(self, member: int) -> Info:
        step = self.last(member)
        info = {
            "action_mask": self.mask(member).astype(np.int8),
            "moves": list(step["moves"]),
            "sim_seconds": float(step["sim_seconds"]),
        }
        if step["choice"] is not None:
            info |= {"choice": step["choice"], "illegal_action": step["illegal"]}
        if "result" in step:
            info |= {"is_success": step["result"]["success"], "result": step["result"]}
        elif self._with_prompt:
            info["prompt"] = self.prompt(member)
        return info

    def prompt(self, member: int) -> dict[str, Any]:
        if self.has_ended(member):
            raise ResetNeeded("the episode has ended, so nothing is asked; call reset()")
        prompt: dict[str, Any] = self.pipe.ask("prompt", member=member)
        return prompt

    def picture(self, member: int) -> NDArray[np.uint8]:
        self.last(member)
        return draw(self.pipe.ask("sketch", member=member))

    def save_record(self, member: int, path: StrPath) -> None:
        self.last(member)
        Path(path).write_bytes(self.pipe.ask_for_text("record", member=member))


def drawn_reset(dice: np.random.Generator) -> Order:
    return {"reset": int(dice.integers(*DRAWN_SEEDS))}


def exact_reset(world_seed: int | None) -> Order:
    if world_seed is not None and not 0 <= operator.index(world_seed) < DRAWN_SEEDS[1]:
        raise ValueError(f"world_seed is {world_seed}; use 0 to {DRAWN_SEEDS[1] - 1}, or None for the scenario's own")
    return {"reset": None if world_seed is None else int(world_seed)}


def action_order(action: Any) -> Order:
    try:
        slot = operator.index(action)
    except TypeError:
        raise TypeError(f"an action is the whole number of a slot, and not {action!r}") from None
    # One that is too large for the protocol is as illegal as any other.
    return {"action": slot if 0 <= slot < 2**31 else -1}


def check_options(options: dict[str, Any], known: Sequence[str]) -> None:
    for key in options:
        if key not in known:
            raise ValueError(f"reset() has no option {key!r}; use {' or '.join(known)}")
