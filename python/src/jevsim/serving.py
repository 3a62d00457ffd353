"""Serves the pages, with a Python function as one of their brains."""

import contextlib
import json
import subprocess
import tempfile

from .child import guarded, has_ended
from .command import Settings, failure, setting_flags
from .endpoint import Endpoint
from .policy import Policy

POLL_S = 0.1


class Server:
    """A server that runs in the background until it is closed, which a `with` block does too."""

    def __init__(
        self, policy: Policy, *, name: str = "policy", latency_ms: int | None = 0, settings: Settings | None = None
    ) -> None:
        with contextlib.ExitStack() as stack:
            self._endpoint = stack.enter_context(Endpoint(policy, name, jobs=1).running())
            self._stderr = stack.enter_context(tempfile.TemporaryFile())
            arguments = ["serve", "--json", *setting_flags({**self._endpoint.settings(latency_ms), **(settings or {})})]
            self._process = stack.enter_context(guarded(arguments, subprocess.PIPE, self._stderr))
            self.url = self._read_url()
            self._stack = stack.pop_all()

    def wait(self) -> None:
        """Blocks until the policy raises an exception or the server ends, and then closes it."""
        with self:
            while self._endpoint.error is None and not has_ended(self._process, POLL_S):
                pass
            if self._process.returncode:
                raise failure(self._process.returncode, self._stderr)

    def close(self) -> None:
        """Stops the server. If the policy has raised an exception, this raises it again."""
        self._stack.close()
        error, self._endpoint.error = self._endpoint.error, None
        if error is not None:
            raise error

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read_url(self) -> str:
        assert self._process.stdout
        text = b""
        # The command prints one document once it listens, which may take several lines.
        for line in self._process.stdout:
            text += line
            with contextlib.suppress(json.JSONDecodeError, KeyError):
                return str(json.loads(text)["url"])
        raise failure(self._process.wait(), self._stderr)


def serve(
    policy: Policy, *, name: str = "policy", latency_ms: int | None = 0, settings: Settings | None = None
) -> None:
    """Serves the pages with `policy` in their Brain list, until Ctrl-C or until it raises an exception.

    The keywords are those of `evaluate`. `Server` does the same without blocking.
    """
    with (
        contextlib.suppress(KeyboardInterrupt),
        Server(policy, name=name, latency_ms=latency_ms, settings=settings) as server,
    ):
        print(f"Watch it at {server.url}/flight?brain={name}, or choose {name} in any world's Brain list.", flush=True)
        server.wait()
