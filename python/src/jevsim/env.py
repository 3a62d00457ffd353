"""One world as a Gymnasium environment."""

from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from .command import StrPath
from .episodes import METADATA, Episodes, Info, action_order, check_options, drawn_reset, exact_reset


class Env(gymnasium.Env[Any, Any]):
    """One step is one decision. `docs/python.md` lists the keywords, and explains the observation and the reward."""

    metadata = METADATA.copy()

    def __init__(self, world: str, render_mode: Literal["rgb_array"] | None = None, **keywords: Any) -> None:
        self._episodes = Episodes(world, 1, render_mode=render_mode, **keywords)
        self.render_mode = render_mode
        self.action_space = self._episodes.action_space()
        self.observation_space = self._episodes.observation_space()
        self.state_features: list[str] = self._episodes.pipe.hello["state_features"]
        self.option_features: list[str] = self._episodes.pipe.hello["option_features"]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """The world's seed is drawn, unless `options["world_seed"]` gives one, or is None for the scenario's own."""
        super().reset(seed=seed)
        options = options or {}
        check_options(options, ["world_seed"])
        self._episodes.send([exact_reset(options["world_seed"]) if options else drawn_reset(self.np_random)])
        return self._episodes.observation(0), self._episodes.info(0)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """An action that is not on offer is replaced by a random one that is, and `info["illegal_action"]` says so."""
        episodes = self._episodes
        if episodes.has_ended(0):
            raise ResetNeeded("the episode has ended; call reset()")
        episodes.send([action_order(action)])
        step = episodes.last(0)
        return episodes.observation(0), float(step["reward"]), step["terminated"], step["truncated"], episodes.info(0)

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each action that is on offer."""
        return self._episodes.mask(0)

    def prompt(self) -> dict[str, Any]:
        """The open decision in the words that a model would read: its `state` and its `questions`."""
        return self._episodes.prompt(0)

    def save_record(self, path: StrPath) -> None:
        """Writes the episode so far as a record, for `jevsim replay` or the Records page."""
        self._episodes.save_record(0, path)

    def render(self) -> Any:
        return self._episodes.picture(0) if self.render_mode else None

    def close(self) -> None:
        self._episodes.pipe.close()
