"""Where the checkout and its build are, and how to run a program that must succeed."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("CATENC_PROGRAM", ROOT / "build" / "catenc")).resolve().parent
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, cwd=None, **variables):
    """The standard output of a command run with some more environment variables."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout
