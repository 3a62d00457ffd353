"""Finds the `jevsim` command, spells its arguments, and reads its errors."""

import functools
import importlib.metadata
import json
import os
import shutil
from collections.abc import Mapping
from typing import IO

StrPath = str | os.PathLike[str]
Settings = Mapping[str, object]

BAD_INPUT_STATUS = 2


class JevsimError(RuntimeError):
    """The `jevsim` command failed. Input that it refuses is a `ValueError` instead."""


@functools.cache
def binary() -> str:
    """The wheel's own comes first, since its environment may not be on the PATH, and another version may be."""
    try:
        files = importlib.metadata.files("jevsim") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    installed = [str(file.locate()) for file in files if file.name in ("jevsim", "jevsim.exe")]
    found = next(filter(os.path.isfile, installed), None) or shutil.which("jevsim")
    if found is None:
        raise JevsimError("the jevsim command was not found; install the wheel, or put the command on the PATH")
    return os.path.abspath(found)


def flags(**values: object) -> list[str]:
    """Leaves out those that are None. With `=`, a value that begins with a dash is not taken for a flag."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value is not None]


def setting_flags(settings: Settings) -> list[str]:
    def spelled(value: object) -> object:
        return json.dumps(value, default=str) if isinstance(value, bool | list | tuple) else value

    return [f"--set={key}={spelled(value)}" for key, value in settings.items()]


def error_message(stderr: IO[bytes]) -> str:
    """What the command said was wrong, without the log before it. It is empty if nothing was."""
    stderr.seek(0)
    return ("\n" + stderr.read().decode(errors="replace")).partition("\nerror: ")[2].strip()


def failure(status: int, stderr: IO[bytes]) -> Exception:
    message = error_message(stderr)
    if not message:
        stderr.seek(0)
        message = f"jevsim ended with status {status}. {stderr.read().decode(errors='replace')[-2000:]}".strip()
    return ValueError(message) if status == BAD_INPUT_STATUS else JevsimError(message)
