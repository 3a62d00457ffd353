"""Many episodes of one world, stepped together by one process."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array
from numpy.typing import NDArray

from .command import StrPath
from .episodes import METADATA, Episodes, Info, Order, action_order, check_options, drawn_reset, exact_reset

MAX_MEMBERS = 4096


class VectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """It takes the keywords of `Env`, and behaves as Gymnasium's `SyncVectorEnv` of so many would."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        world: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: Literal["rgb_array"] | None = None,
        **keywords: Any,
    ) -> None:
        if not 1 <= num_envs <= MAX_MEMBERS:
            raise ValueError(f"num_envs is {num_envs}; use 1 to {MAX_MEMBERS}")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.num_envs, self.render_mode = num_envs, render_mode
        self._members = range(num_envs)
        self._dice = [seeding.np_random()[0] for _ in self._members]
        self._episodes = Episodes(world, num_envs, render_mode=render_mode, **keywords)
        self.single_action_space = self._episodes.action_space()
        self.single_observation_space = self._episodes.observation_space()
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.state_features: list[str] = self._episodes.pipe.hello["state_features"]
        self.option_features: list[str] = self._episodes.pipe.hello["option_features"]

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """One seed counts up from member to member. Each of the options has a value for every member."""
        options = options or {}
        check_options(options, ["world_seed", "reset_mask"])
        if isinstance(seed, int):
            super().reset(seed=seed)
            seed = range(seed, seed + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else seed
        for name, values in {"seed": seeds, **options}.items():
            self._check_one_each(name, values)
        chosen = np.flatnonzero(options["reset_mask"]).tolist() if "reset_mask" in options else self._members
        orders: list[Order | None] = [None] * self.num_envs
        for member in chosen:
            if seeds[member] is not None:
                self._dice[member] = seeding.np_random(seeds[member])[0]
            is_exact = "world_seed" in options
            orders[member] = exact_reset(options["world_seed"][member]) if is_exact else drawn_reset(self._dice[member])
        self._episodes.send(orders)
        return self._observations(), self._batched({member: self._episodes.info(member) for member in chosen})

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        episodes = self._episodes
        self._check_one_each("actions", actions)
        episodes.send([self._order(member, actions[member]) for member in self._members])
        steps = [episodes.last(member) for member in self._members]
        finals = self._reset_ended() if self.autoreset_mode == AutoresetMode.SAME_STEP else {}
        return (
            self._observations(),
            np.array([step["reward"] for step in steps], np.float64),
            np.array([step["terminated"] for step in steps]),
            np.array([step["truncated"] for step in steps]),
            self._batched({member: episodes.info(member) for member in self._members}) | finals,
        )

    def action_masks(self) -> NDArray[np.bool_]:
        """A row for each member, which is true for each action that is on offer."""
        return np.stack([self._episodes.mask(member) for member in self._members])

    def prompt(self, member: int) -> dict[str, Any]:
        """A member's open decision in the words that a model would read."""
        return self._episodes.prompt(self._members[member])

    def save_record(self, member: int, path: StrPath) -> None:
        """Writes a member's episode so far as a record. One that has ended must be saved before it is reset."""
        self._episodes.save_record(self._members[member], path)

    def render(self) -> Any:
        return tuple(map(self._episodes.picture, self._members)) if self.render_mode else None

    def close_extras(self, **keywords: Any) -> None:
        self._episodes.pipe.close()

    def _check_one_each(self, name: str, values: Any) -> None:
        if np.shape(values) != (self.num_envs,):
            raise ValueError(f"{name} must have one value for each of the {self.num_envs} members")

    def _order(self, member: int, action: Any) -> Order:
        if not self._episodes.has_ended(member):
            return action_order(action)
        if self.autoreset_mode == AutoresetMode.DISABLED:
            raise ResetNeeded(f"the episode of member {member} has ended; call reset() with a reset_mask")
        return drawn_reset(self._dice[member])

    def _reset_ended(self) -> Info:
        """Gives the last observation and info of each episode that it replaces."""
        episodes = self._episodes
        ended = set(filter(episodes.has_ended, self._members))
        if not ended:
            return {}
        observations, is_final = np.full(self.num_envs, None), np.isin(self._members, list(ended))
        for member in ended:
            observations[member] = episodes.observation(member)
        infos = self._batched({member: episodes.info(member) for member in ended})
        episodes.send([drawn_reset(self._dice[member]) if member in ended else None for member in self._members])
        return {"final_obs": observations, "_final_obs": is_final, "final_info": infos, "_final_info": is_final.copy()}

    def _observations(self) -> Any:
        space = self.single_observation_space
        observations = [self._episodes.observation(member) for member in self._members]
        batch: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, observations, batch)

    def _batched(self, infos: Mapping[int, Info]) -> Info:
        """Gymnasium's own way would take prompts and results apart, key by key. Here each stays whole."""
        batch: Info = {}
        for member, info in infos.items():
            for key, value in info.items():
                if key not in batch:
                    batch[key], batch[f"_{key}"] = self._blank_column(value), np.zeros(self.num_envs, bool)
                batch[key][member], batch[f"_{key}"][member] = value, True
        return batch

    def _blank_column(self, example: object) -> NDArray[Any]:
        if isinstance(example, bool | float | np.ndarray):
            return np.zeros((self.num_envs, *np.shape(example)), np.asarray(example).dtype)
        return np.full(self.num_envs, None)
