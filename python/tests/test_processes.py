import signal
import subprocess
import sys

import psutil
import pytest
from conftest import PATIENCE_S, commands_under, is_alive, wait_for

# Each prints a line once its command is at work, and then blocks.
SCRIPTS = {
    "env": "env = jevsim.Env('flight'); print(); input()",
    "evaluate": "jevsim.evaluate(lambda _: print() or threading.Event().wait(), 'flight-quick', alone=True)",
    "serve": "jevsim.serve(lambda _: 'hold', settings={'server.port': 0})",
}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=lambda ending: ending.name)
@pytest.mark.parametrize("use", SCRIPTS)
def test_nothing_outlives_python(use, ending, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # A shell starts a background job with Ctrl-C ignored.
    script = (
        f"import jevsim, signal, threading; signal.signal(signal.SIGINT, signal.default_int_handler); {SCRIPTS[use]}"
    )
    with subprocess.Popen([sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        try:
            python.stdout.readline()
            assert commands_under(psutil.Process(python.pid))
            children = psutil.Process(python.pid).children(recursive=True)
            python.send_signal(ending)
            python.wait(PATIENCE_S)
        finally:
            python.kill()
    wait_for(lambda: not any(map(is_alive, children)))
