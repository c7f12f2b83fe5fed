"""The notes in an input's footer that its output keeps.

A note often holds types that Parquet lacks, but lists the columns too, so that a plain copy could
hide the features or mistype them. Each that is known is fitted to the output, and others are left.
"""

import contextlib
import json
from typing import Any

import pyarrow as pa

_SPARK_TYPES = {pa.int64(): "long", pa.float64(): "double", pa.date32(): "date"}


def _for_pandas(note: Any, copied: set[str], _: pa.Schema) -> Any:
    """pandas casts every name to the type of the old ones, which may be numbers or tuples."""
    levels = note["column_indexes"]
    are_text = len(levels) == 1 and levels[0]["pandas_type"] in ("unicode", "object")
    columns = [own for own in note["columns"] if own["field_name"] in copied]
    return note | {
        "columns": columns,
        "column_indexes": levels if are_text else [],
        "index_columns": [
            own for own in note["index_columns"] if isinstance(own, dict) or own in copied
        ],
    }


def _for_spark(note: Any, copied: set[str], output: pa.Schema) -> Any:
    """Only here are its vectors and intervals told from structs and integers."""
    known = {own["name"]: own for own in note["fields"]}

    def described(field: pa.Field) -> Any:
        if field.name in copied:
            return known[field.name]
        kind = _SPARK_TYPES.get(field.type, "string")
        return {"name": field.name, "type": kind, "nullable": True, "metadata": {}}

    return note | {"fields": list(map(described, output))}


def _for_shapes(note: Any, copied: set[str], _: pa.Schema) -> Any:
    return note if note["columns"].keys() <= copied else None


_FITTERS = {
    b"pandas": _for_pandas,
    b"org.apache.spark.sql.parquet.row.metadata": _for_spark,
    b"geo": _for_shapes,
}


def carried(notes: dict[bytes, bytes], copied: set[str], output: pa.Schema) -> dict[bytes, bytes]:
    """`copied` names the columns that came out of the input's files, and not from its folders."""
    kept = {}
    for name, note in notes.items():
        if name in _FITTERS:
            with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
                if fitted := _FITTERS[name](json.loads(note), copied, output):
                    kept[name] = json.dumps(fitted).encode()
        elif name.startswith(b"org.apache.spark."):  # these say which calendar the dates are in
            kept[name] = note
    return kept
