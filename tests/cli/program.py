"""Running the real program, and the tables that the tests share."""

import csv
import io
import os
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(
    os.environ.get("CATENC_PROGRAM", Path(__file__).parents[2] / "build/catenc")
).resolve()

TRAIN = """\
shop,city,amount,returned
A,Paris,1234.5,0
B,Lyon,12.25,1
A,Paris,-3.5,0
C,Zürich,2500,0
A,Lyon,8,1
B,Paris,0.75,1
C,Zürich,19,0
A,Paris,40,1
B,Lyon,7.5,0
C,Lyon,3,1
"""
FEATURES = ("-f", "count(shop)", "target(city, m=2)", "--target", "amount")


@dataclass
class Result:
    data: bytes
    messages: str

    @property
    def text(self):
        return self.data.decode()

    def column(self, name):
        return [row[name] for row in csv.DictReader(io.StringIO(self.text, newline=""))]

    def numbers(self, name):
        return [float(value) for value in self.column(name)]


def catenc(*arguments, status=0, stdin=b"", env=None, **options):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        timeout=120,
        **options,
    )
    messages = done.stderr.decode()
    assert done.returncode == status, messages
    assert "Sanitizer" not in messages and "runtime error" not in messages, messages
    return Result(done.stdout, messages)


def write(name, contents):
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


def encode(table, *arguments, **options):
    """Fits on a table's contents, and writes its rows to standard output."""
    path = write("in.csv", table)
    return catenc("fit", path, "-o", "fitted", "--encoded", "-", *arguments, **options)


def refusal(table, *arguments, status=1):
    """The message of a fit that must fail and leave no model."""
    result = encode(table, *arguments, status=status)
    assert not Path("fitted").exists()
    return result.messages


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def long_table(rows=40_000):
    """Several chunks of rows with the columns of TRAIN."""
    rng = random.Random(0)
    lines = (
        f"shop {rng.randrange(500)},city number {rng.randrange(50)},{rng.random():.6f},{i % 2}\n"
        for i in range(rows)
    )
    return "shop,city,amount,returned\n" + "".join(lines)
