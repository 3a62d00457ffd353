"""A script that runs a command, and ends it as soon as standard input has a byte or closes.

The system closes that pipe however its writer ends, so the command cannot outlive even a parent that was killed.
"""

import os
import subprocess
import sys
import threading

GRACE_S = 5


def end_with_input(child: "subprocess.Popen[bytes]") -> None:
    os.read(0, 1)
    child.terminate()
    try:
        child.wait(GRACE_S)
    except subprocess.TimeoutExpired:
        child.kill()


if __name__ == "__main__":
    command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    threading.Thread(target=end_with_input, args=[command], daemon=True).start()
    status = command.wait()
    # As a shell reports a signal.
    sys.exit(status if status >= 0 else 128 - status)
