"""Running some rows through an export, on the real database or runtime."""

import contextlib
import datetime
import decimal
import math
import os
import re
import sqlite3
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc._export import needing
from catenc._export.dialects import Dialect, DuckDB, SQLite, name
from catenc._export.sql import Script, inserts
from catenc._scalars import plain_value
from catenc._text import quoted

Columns = dict[str, list[Any]]

# A subclass comes before its class.
_SQL_TYPES: list[tuple[Any, str]] = [
    (bool | np.bool_, "BOOLEAN"),
    (int | np.integer, "BIGINT"),
    (np.float32, "REAL"),
    (float | np.floating, "DOUBLE PRECISION"),
    (decimal.Decimal, "DECIMAL(38, 18)"),
    (datetime.datetime | np.datetime64, "TIMESTAMP"),
    (datetime.date, "DATE"),
    (uuid.UUID, "UUID"),
]


@contextlib.contextmanager
def _connection(dialect: Dialect) -> Iterator[Any]:
    """One on which nothing lasts. Its errors become ValueError."""
    library: Any
    if isinstance(dialect, SQLite):
        library, place = sqlite3, ":memory:"
    elif isinstance(dialect, DuckDB):
        with needing("sql"):
            import duckdb
        library, place = duckdb, ":memory:"
    else:
        with needing("sql"):
            import psycopg
        if not {"PGHOST", "PGSERVICE"} & set(os.environ):
            raise ValueError(
                "a check for PostgreSQL needs a server; name one in PGHOST, as for psql. The check "
                "makes only temporary tables there"
            )
        library, place = psycopg, "options=-csearch_path=pg_temp client_encoding=UTF8"
    try:
        with contextlib.closing(library.connect(place)) as connection:
            yield connection
    except library.Error as error:
        raise ValueError(f"{dialect.title} failed the check: {error}") from None


def _type_of(value: Any) -> str:
    found = next((own for kind, own in _SQL_TYPES if isinstance(value, kind)), "TEXT")
    if found == "BIGINT" and not -(2**63) <= value < 2**63:
        return "DECIMAL(38, 0)"
    return "TIMESTAMPTZ" if getattr(value, "tzinfo", None) else found


def _is_null(value: Any) -> bool:
    return plain_value(value) is None or (type(value) is float and math.isnan(value))


def _stored(dialect: Dialect, values: list[Any]) -> tuple[str, list[str]]:
    """The type that a table would give the column, and its literals."""
    types = {_type_of(value) for value in values if not _is_null(value)}
    if types == {"BIGINT", "DOUBLE PRECISION"}:
        types.remove("BIGINT")
    type_ = types.pop() if len(types) == 1 else "TEXT"
    is_sqlite = isinstance(dialect, SQLite)  # which has only integers, doubles and text

    def literal(value: Any) -> str:
        if _is_null(value):
            return "NULL"
        if type_ in ("REAL", "DOUBLE PRECISION"):
            return dialect.number(float(value))
        if is_sqlite and type_ in ("BOOLEAN", "BIGINT"):
            return str(int(value))
        text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        text = text.encode(errors="replace").decode()
        return dialect.string(text if dialect.holds(text) else text.replace("\0", ""))

    return "" if is_sqlite else type_, list(map(literal, values))


def run_sql(script: Script, columns: Columns) -> NDArray[np.float64]:
    rows, order = len(next(iter(columns.values()))), "row"
    while order in map(str.lower, [*columns, *script.outputs]):
        order += "_"
    stored = {own: _stored(script.dialect, values) for own, values in columns.items()}
    stored[order] = "BIGINT", list(map(str, range(rows)))
    statements = [
        f"CREATE TABLE checked ({', '.join(f'{name(a)} {b}' for a, (b, _) in stored.items())})",
        *inserts("checked", zip(*(literals for _, literals in stored.values()), strict=True)),
        *script.statements("checked", "encoded"),
    ]
    with _connection(script.dialect) as connection:
        for statement in statements:
            connection.execute(statement)
        outputs = ", ".join(map(name, script.outputs))
        found = connection.execute(f"SELECT {outputs} FROM encoded ORDER BY {name(order)}")
        return np.array(found.fetchall(), np.float64)


def shown(value: Any) -> str:
    """As it would be written, with no np.float64() around it."""
    return str(value) if isinstance(value, np.number | np.bool_) else repr(value)


def _integer(column: str, value: Any) -> int:
    with contextlib.suppress(ArithmeticError, ValueError):
        number = decimal.Decimal(int(value) if isinstance(value, bool | np.bool_) else str(value))
        if number == int(number) and -(2**63) <= number < 2**63:
            return int(number)
    held = "a missing key" if _is_null(value) or value == "" else shown(value)
    raise ValueError(
        f"column {quoted(column)} holds {held}, which an integer input cannot be given; leave "
        "the column as text, in which a missing key is the empty text"
    )


def run_onnx(graph: Any, columns: Columns) -> NDArray[np.float64]:
    """Text inputs get the values as they are, as they would from a frame."""
    with needing("onnx"):
        import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # the error is raised too
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    feeds = {}
    for own in session.get_inputs():
        values = columns[own.name]
        if own.type == "tensor(string)":
            feeds[own.name] = np.fromiter(values, object, len(values)).reshape(-1, 1)
        else:
            feeds[own.name] = np.array([[_integer(own.name, value)] for value in values], np.int64)
    try:
        return np.asarray(session.run(None, feeds)[0])
    except Exception as error:  # its classes share no other base
        # A graph complains in the name of the node that it makes fail.
        ours = re.search(r"Name:'catenc: (.*) \(\w+\)' Status", str(error))
        cause = f'{ours[1]}; a missing key must be given as ""' if ours else error
        raise ValueError(f"onnxruntime failed the check: {cause}") from None
