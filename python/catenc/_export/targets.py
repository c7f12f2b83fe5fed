"""What `Model.to_sql` and `Model.to_onnx` do: make the export, and then check it."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from catenc import _core
from catenc._export import needing
from catenc._export.check import compare
from catenc._export.dialects import dialect_of
from catenc._export.engines import run_onnx, run_sql
from catenc._export.sql import Script
from catenc._sources import Table

Transform = Callable[[Table], Any]


def to_sql(
    model: _core.Handle, dialect: str, source: str, view: str, rows: Any, transform: Transform
) -> str:
    script = Script(model, dialect_of(dialect))
    text = script.text(source, view)
    if rows is not None:
        remedy = "give it such a column as text, spelt as in model.categories"
        run = functools.partial(run_sql, script)
        compare(script.model, rows, transform, run, script.dialect.title, remedy)
    return text


def to_onnx(model: _core.Handle, integers: Iterable[str], rows: Any, transform: Transform) -> Any:
    with needing("onnx"):
        from catenc._export.onnx import onnx_lookups, onnx_model
    lookups = onnx_lookups(model)
    graph = onnx_model(lookups, integers)
    if rows is not None:
        remedy = 'give it "" for a missing key, and other keys spelt as in model.categories'
        run = functools.partial(run_onnx, graph)
        compare(lookups, rows, transform, run, "the ONNX graph", remedy)
    return graph
