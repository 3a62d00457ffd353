"""A `jevsim` command that cannot outlive this process."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .command import binary

GUARD = Path(__file__).with_name("guard.py")


@contextlib.contextmanager
def guarded(arguments: list[str], stdout: IO[bytes] | int, stderr: IO[bytes]) -> Iterator["subprocess.Popen[bytes]"]:
    """Leaving the block stops the command in good order, and waits for it."""
    command = [sys.executable, "-I", "-S", str(GUARD), binary(), *arguments]
    # In a session of its own, the guard survives a signal to our whole group, and can do its job.
    with subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, start_new_session=True
    ) as process:
        assert process.stdin
        try:
            yield process
        finally:
            # Closing the pipe would not do while a fork of this process has it open too.
            with contextlib.suppress(OSError):
                process.stdin.write(b"\n")
            process.wait()


def has_ended(process: "subprocess.Popen[bytes]", within_s: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(within_s)
    return process.returncode is not None
