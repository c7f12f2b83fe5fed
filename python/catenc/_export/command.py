"""`catenc export`."""

import argparse
import csv
import io
import sys
from pathlib import Path
from typing import Any

from catenc import _core
from catenc._command import FILE_FLAGS, check_outputs, exit_status, names, plain_table, write_output
from catenc._files import load
from catenc._model import Model
from catenc._text import quoted

_EXAMPLES = """examples:
  catenc export shop.catenc --sql postgres --source orders | psql -v ON_ERROR_STOP=1
  catenc export shop.catenc --sql duckdb --source sales.orders -o shop.sql --check new.csv
  catenc export shop.catenc --onnx shop.onnx --integers user_id --check new.parquet
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "catenc export",
        usage="%(prog)s MODEL (--sql DIALECT --source TABLE | --onnx FILE) [OPTION...]",
        description="Writes a model as an SQL script or an ONNX graph, which give the same values.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from catenc fit")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--sql", metavar="DIALECT", help="duckdb, postgres or sqlite")
    target.add_argument("--onnx", metavar="FILE", help="write a graph to this file")
    add("--source", metavar="TABLE", help="the table or view that the script's view encodes")
    add("--view", metavar="NAME", help="the name of that view (default: encoded)")
    add("-o", "--output", metavar="FILE", help="write the script here (default: standard output)")
    add("--integers", metavar="A,B", type=names, help="the graph's inputs that are not text")
    add("--check", metavar="FILE", help="write nothing unless these rows get the model's values")
    for name in FILE_FLAGS[:3]:
        add(f"--{name.replace('_', '-')}", metavar="VALUE", help="for --check; as in catenc fit")
    add("--no-header", action="store_true", help="for --check; as in catenc fit")
    add("-q", "--quiet", action="store_true", help="do not say that the check passed")
    add("--version", action="version", version=f"catenc {_core.VERSION}")
    return parser


def _rows(path: str, given: argparse.Namespace, inputs: list[str]) -> Any:
    """Parquet keeps its types, since they decide what a target makes of a value."""
    text = plain_table(path, given, [("key", name) for name in inputs], "--parquet-places")
    if not text.startswith(b'"'):
        from catenc._parquet.reading import read_columns

        table = read_columns(Path(path), list(map(int, text.split())))
        return table.rename_columns(inputs).to_pydict()
    csv.field_size_limit(2**30)
    lines = csv.reader(io.StringIO(text.decode(errors="surrogateescape"), newline=""))
    next(lines)  # the inputs come first
    rows = [[field or None for field in line[: len(inputs)]] for line in lines]
    return {name: [row[place] for row in rows] for place, name in enumerate(inputs)}


def _run(given: argparse.Namespace) -> None:
    model = load(given.model)
    if not isinstance(model, Model):
        kind = type(model).__name__.lower()
        remedy = "catenc merge makes one of it" if kind == "tally" else "its values keep changing"
        raise ValueError(
            f"{quoted(given.model)} is a {kind}, and only a model is exported; {remedy}"
        )
    rows = _rows(given.check, given, model.inputs) if given.check else None
    if given.sql:
        view = "encoded" if given.view is None else given.view
        made = model.to_sql(given.sql, given.source, view=view, check=rows).encode()
    else:
        if rows is not None:  # a file's gap reaches a graph as the empty text
            rows = {name: ["" if x is None else x for x in own] for name, own in rows.items()}
        made = model.to_onnx(integers=given.integers or (), check=rows).SerializeToString()
    write_output(given.onnx or given.output or "-", made)
    if given.check and not given.quiet:
        print(
            f"catenc: every row of {quoted(given.check)} gets the model's values", file=sys.stderr
        )


def main() -> int:
    parser = _parser()
    given = parser.parse_args()
    if given.sql is not None and not given.source:
        parser.error("--sql needs --source, the table that holds the rows to encode")
    other, flags = ("onnx", ["integers"]) if given.sql else ("sql", ["source", "view", "output"])
    for flag in flags:
        if getattr(given, flag) is not None:
            parser.error(f"--{flag} goes with --{other}")
    check_outputs(parser, [given.onnx, given.output], [given.model, given.check])
    return exit_status(lambda: _run(given))
