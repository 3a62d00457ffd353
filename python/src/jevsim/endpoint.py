"""A policy behind the System One API on loopback, which is how the `jevsim` command reaches it."""

import contextlib
import json
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from .command import Settings
from .policy import Policy, answers

# The most that the settings allow. A policy costs nothing, and may be stopped in a debugger.
REQUESTS_PER_MINUTE = 100_000_000
TIMEOUT_S = 3600
SHUTDOWN_POLL_S = 0.02


class Endpoint(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, policy: Policy, name: str, jobs: int) -> None:
        if not callable(policy):
            raise TypeError(f"a policy is a function of one Decision, and not {policy!r}")
        if not isinstance(name, str) or not re.fullmatch("[a-z0-9_-]+", name):
            raise ValueError(f"name is {name!r}; use small letters, digits, - and _")
        if jobs < 1:
            raise ValueError(f"jobs is {jobs}; use 1 or more")
        super().__init__(("127.0.0.1", 0), _Handler)
        self.policy, self.name, self._turns = policy, name, threading.Semaphore(jobs)
        # Other users and web pages can reach loopback too, but they do not know this path.
        self.path = f"/{secrets.token_hex(16)}"
        self.error: BaseException | None = None

    def settings(self, latency_ms: int | None) -> Settings:
        """The table that makes it a model."""
        table = {
            "url": f"http://127.0.0.1:{self.server_address[1]}{self.path}",
            "observation": True,
            "requests_per_minute": REQUESTS_PER_MINUTE,
            "timeout_s": TIMEOUT_S,
            "simulated_latency_ms": latency_ms,
        }
        return {f"models.{self.name}.{key}": value for key, value in table.items() if value is not None}

    @contextlib.contextmanager
    def running(self) -> Iterator["Endpoint"]:
        with self:
            threading.Thread(target=self.serve_forever, args=[SHUTDOWN_POLL_S], daemon=True).start()
            try:
                yield self
            finally:
                self.shutdown()

    def reply_to(self, request: dict[str, Any]) -> tuple[HTTPStatus, dict[str, Any]]:
        if "observation" not in request:
            return HTTPStatus.BAD_REQUEST, {"error": "a Python policy answers only the decisions of a run"}
        with self._turns:
            if self.error is None:
                try:
                    replies = answers(self.policy, request)
                    return HTTPStatus.OK, {"model": self.name, "answers": replies, "usage": {"input_tokens": 0}}
                except BaseException as error:  # The caller's thread raises it again.
                    self.error = self.error or error
        # With this status the run waits until it is stopped, so it stays to be done and is not counted as failed.
        return HTTPStatus.SERVICE_UNAVAILABLE, {"error": "the policy raised an exception"}

    def handle_error(self, request: Any, client_address: Any) -> None:
        # The command drops its connections when it is stopped.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Endpoint
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        if self.path != self.server.path:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        status, reply = self.server.reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        body = json.dumps(reply).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each request would flood the caller's terminal."""
