"""What a policy is given, what it may give back, and how that answers a System One request."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Decision:
    """One decision, both in a model's words and in an environment's numbers."""

    world: str
    state: dict[str, Any]
    question: str
    options: dict[str, str]
    """The description of each move on offer, by its id."""
    observation: NDArray[np.float32]
    moves: list[str | None]
    """The id of each action's move, or None if it is not on offer."""

    @property
    def action_mask(self) -> NDArray[np.bool_]:
        return np.array([move is not None for move in self.moves])


Choice = str | SupportsIndex | Mapping[str, float]
"""A move's id, an environment's action, or probabilities by id, of which the likeliest is taken."""
Policy = Callable[[Decision], Choice]


def answers(policy: Policy, request: dict[str, Any]) -> dict[str, Any]:
    """The policy is asked for the move alone. The other questions get answers that leave its move as it is."""
    numbers, replies = request["observation"], {}
    for key, asked in request["questions"].items():
        if key == numbers["question"]:
            decision = Decision(
                world=numbers["world"],
                state=request["state"],
                question=asked["instructions"],
                options=asked["criteria"],
                observation=np.array(numbers["values"], np.float32),
                moves=numbers["moves"],
            )
            replies[key] = _choice_answer(_probabilities(policy(decision), decision))
        elif asked["type"] == "noul":
            replies[key] = {"type": "noul", "noul": 0.5}
        else:
            # In the drive, a `motion` of `stop` would overrule the move.
            replies[key] = _choice_answer({next(option for option in asked["criteria"] if option != "stop"): 1.0})
    return replies


def _choice_answer(probabilities: dict[str, float]) -> dict[str, Any]:
    choice = max(probabilities, key=probabilities.__getitem__)
    return {"type": "choice", "choice": choice, "probabilities": probabilities, "confidence": probabilities[choice]}


def _probabilities(choice: Choice, decision: Decision) -> dict[str, float]:
    if isinstance(choice, Mapping):
        weights = {move: float(weight) for move, weight in choice.items()}
    else:
        weights = {choice if isinstance(choice, str) else _move_of(choice, decision): 1.0}
    for move in weights:
        if move not in decision.options:
            raise ValueError(f"the policy chose {move!r}, which is not on offer; use one of {list(decision.options)}")
    total = sum(weights.values())
    if not 0 < total < math.inf or min(weights.values()) < 0:
        raise ValueError(f"the policy gave the probabilities {weights}; they must be 0 or more, and not all 0")
    return {move: weight / total for move, weight in weights.items()}


def _move_of(action: SupportsIndex, decision: Decision) -> str:
    try:
        slot = operator.index(action)
    except TypeError:
        raise TypeError(f"the policy returned {action!r}; return a move's id, an action or probabilities") from None
    move = decision.moves[slot] if 0 <= slot < len(decision.moves) else None
    if move is None:
        legal = np.flatnonzero(decision.action_mask).tolist()
        raise ValueError(f"the policy chose action {slot}, which is not on offer; use one of {legal}")
    return move
