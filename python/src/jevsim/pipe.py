"""The line protocol of `jevsim env`."""

import contextlib
import json
import os
import subprocess
import tempfile
import weakref
from typing import IO, Any

from .command import JevsimError, binary, failure

PROTOCOL_VERSION = 1


class Pipe:
    """The command ends by itself when its input closes, so it needs no guard."""

    def __init__(self, arguments: list[str]) -> None:
        command = [binary(), "env", *arguments]
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        # In a session of its own it is spared a Ctrl-C, so a notebook's environments survive an interrupt.
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr, start_new_session=True
        )
        self._end = weakref.finalize(self, _end, self._process, self._stderr, os.getpid())
        self.hello: dict[str, Any] = json.loads(self._exchange(b""))
        if self.hello["version"] != PROTOCOL_VERSION:
            self.close()
            raise JevsimError(f"{binary()} speaks version {self.hello['version']}, and not {PROTOCOL_VERSION}")

    def ask(self, op: str, **fields: object) -> Any:
        return json.loads(self.ask_for_text(op, **fields))

    def ask_for_text(self, op: str, **fields: object) -> bytes:
        if not self._end.alive:
            raise JevsimError("this environment is closed; make a new one")
        reply = self._exchange(json.dumps({"op": op, **fields}).encode() + b"\n")
        if reply.startswith(b'{"error"'):
            raise ValueError(json.loads(reply)["error"]["message"])
        return reply

    def close(self) -> None:
        self._end()

    def _exchange(self, request: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        try:
            # If the command has ended, its own words say more than a broken pipe does.
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(request)
                self._process.stdin.flush()
            reply: bytes = self._process.stdout.readline()
            if not reply.endswith(b"\n"):
                raise failure(self._process.wait(), self._stderr)
        except BaseException:
            # After an interrupt, the next request would be given this one's reply.
            self.close()
            raise
        return reply


def _end(process: "subprocess.Popen[bytes]", stderr: IO[bytes], owner_pid: int) -> None:
    # A fork has a copy of this object, but the command is not its own to end.
    if os.getpid() == owner_pid:
        process.kill()
        with contextlib.suppress(BrokenPipeError), stderr, process:
            process.wait()
