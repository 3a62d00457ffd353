import time
from collections.abc import Callable
from pathlib import Path

import psutil
import pytest

PATIENCE_S = 60


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the condition was never met"
        time.sleep(0.01)


def is_alive(process: psutil.Process) -> bool:
    """An orphan that has ended stays a zombie where nothing reaps it, as in many containers."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def commands_under(parent: psutil.Process) -> list[psutil.Process]:
    found = []
    for child in parent.children(recursive=True):
        try:
            found += [child] if child.name() == "jevsim" else []
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.fixture(autouse=True)
def empty_folder_and_no_leftovers(tmp_path: Path, monkeypatch: pytest.MonkeyPatch):
    """The command reads settings from the working directory, and keeps its data there."""
    monkeypatch.chdir(tmp_path)
    yield
    assert not commands_under(psutil.Process())
