import importlib.metadata
import subprocess
import sys
from pathlib import Path

import jevsim
from jevsim.command import binary


def test_one_install_gives_the_command_and_the_typed_package():
    assert Path(binary()).parent == Path(sys.executable).parent
    assert Path(jevsim.__file__).is_relative_to(sys.prefix)
    assert Path(jevsim.__file__).with_name("py.typed").is_file()
    printed = subprocess.check_output([binary(), "--version"], text=True)
    assert printed.split() == ["jevsim", importlib.metadata.version("jevsim")]
