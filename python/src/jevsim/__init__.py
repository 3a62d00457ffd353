"""Train a policy in jevsim's worlds, evaluate it, and watch it. Importing this registers the Gymnasium environments."""

import gymnasium

from .command import JevsimError
from .env import Env
from .evaluation import evaluate
from .policy import Decision, Policy
from .serving import Server, serve
from .tables import Evaluation
from .vector import VectorEnv

__all__ = ["Decision", "Env", "Evaluation", "JevsimError", "Policy", "Server", "VectorEnv", "evaluate", "serve"]

for _world in ("flight", "drive", "rover"):
    gymnasium.register(
        f"jevsim/{_world.title()}-v0",
        entry_point="jevsim:Env",
        vector_entry_point="jevsim:VectorEnv",
        kwargs={"world": _world},
    )
