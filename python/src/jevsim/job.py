"""One go of `jevsim eval`, with a policy as its model."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .child import guarded, has_ended
from .command import JevsimError, Settings, error_message, failure, flags, setting_flags
from .endpoint import Endpoint
from .policy import Policy

POLL_S = 0.1


@dataclass(frozen=True)
class Job:
    """All that the shards of an evaluation have in common."""

    policy: Policy
    suite: str
    name: str
    latency_ms: int | None
    jobs: int
    settings: Settings
    arguments: list[str]

    def run(self, more: list[str], is_cancelled: Callable[[], bool] = lambda: False) -> tuple[dict[str, Any], str]:
        """Gives the summary, and what kept it from passing, if anything did."""
        with (
            Endpoint(self.policy, self.name, self.jobs).running() as endpoint,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            arguments = ["eval", "--json", *flags(brain=self.name, jobs=self.jobs), *self.arguments, *more]
            arguments += setting_flags({**endpoint.settings(self.latency_ms), **self.settings})
            with guarded([*arguments, "--", self.suite], stdout, stderr) as process:
                while not has_ended(process, POLL_S) and endpoint.error is None:
                    if is_cancelled():
                        raise JevsimError("the evaluation was cancelled")
            if endpoint.error is not None:
                raise endpoint.error
            stdout.seek(0)
            summary = json.loads(stdout.read() or "{}") if process.returncode in (0, 1) else {}
            if "brains" not in summary:
                raise failure(process.returncode, stderr)
            return summary, error_message(stderr)
