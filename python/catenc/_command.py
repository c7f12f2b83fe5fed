"""What the commands that the `catenc` program hands to Python share."""

import argparse
import csv
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from catenc import _core
from catenc._text import printable, quoted

# Those of the program's flags that say how to read a CSV file.
FILE_FLAGS = ("delimiter", "skip_rows", "encoding", "decimal", "time_format", "totals")


def names(text: str) -> list[str]:
    """A flag's value, as in A,B or "A, the first",B."""
    return [name.strip() for name in next(csv.reader([text]), [])]


def _program() -> str:
    places = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    found = os.environ.get("CATENC_PROGRAM") or shutil.which("catenc", path=places)
    if not found:
        raise OSError("the catenc program is not on the PATH; run: pip install catenc")
    return found


def plain_table(
    path: str, given: argparse.Namespace, roles: list[tuple[str, str | None]], *more: str
) -> bytes:
    """Any file that the program reads, as tidy CSV. So a file means the same to every command.

    `roles` pairs a flag, such as key, with a column, which is found and named as it is spelt there.
    """
    flags = [(name.replace("_", "-"), getattr(given, name, None)) for name in FILE_FLAGS]
    flags += [("missing", text) for text in getattr(given, "missing", [])] + roles
    words = [f"--{flag}={value}" for flag, value in flags if value is not None]
    words += ["--no-header"] * given.no_header + ["--quiet"] * given.quiet
    command = [_program(), "plain-table", *words, *more, "--", path]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return done.stdout


def check_outputs(
    parser: argparse.ArgumentParser, outputs: Iterable[str | None], inputs: Iterable[str | None]
) -> None:
    read = [path for path in inputs if path and Path(path).exists()]
    for path in (Path(own) for own in outputs if own not in (None, "-") and own):
        if path.exists() and any(map(path.samefile, read)):
            parser.error(f"{path} is also the input; write to another file")
        if not path.parent.is_dir():
            parser.error(f"there is no folder for {path}")


def write_output(path: str, made: bytes) -> None:
    """As the program does: - is standard output, and a file is replaced whole or not at all."""
    if path == "-":
        sys.stdout.buffer.write(made)
        sys.stdout.buffer.flush()
    else:
        _core.save_bytes(made, os.fsencode(path))


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"catenc: warning: {printable(str(message))}", file=sys.stderr)


def _words_of(error: Exception) -> str:
    """Without the [Errno 2] that Python puts first."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.filename is None:
        return error.strerror
    return f"cannot open {quoted(str(error.filename))}: {error.strerror}"


def exit_status(work: Callable[[], None]) -> int:
    """Does the work, and shows its warnings and errors as the program shows its own."""
    # Process 1 of a container ignores a signal that has no handler.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            work()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except (ImportError, OSError, TypeError, ValueError) as error:
        lines = [*_words_of(error).splitlines(), *getattr(error, "__notes__", ())]
        message = "\n".join(map(printable, lines))
        print(f"catenc: error: {message}", file=sys.stderr)
        return 1
    return 0
