"""`catenc-evaluate`. The `catenc` program reads the files, so that they mean the same here."""

import argparse
import importlib
import io
import re
import sys
from pathlib import Path
from typing import Any

from catenc._command import FILE_FLAGS, check_outputs, exit_status, names, plain_table, write_output
from catenc._core import VERSION
from catenc._text import printable, quoted

_EXAMPLES = """examples:
  catenc evaluate train.csv --target returned --columns shop,city -o report.html
  catenc evaluate train.csv --target returned --keep amount --unseen-share 0,0.25,0.5 \\
      --set codes 'label(shop)' --set means 'target(shop)' 'count(shop)'
  catenc evaluate orders.csv --target returned --time ts -f 'count(shop, window=7d)'
"""
_PASSED_ON = ["scoring", "unseen_column", "hold_out", "time", "n_splits", "frequent"]
_PASSED_ON += ["target_type", "positive", "time_unit", "label_time", "random_state", "groups"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "catenc evaluate",
        usage="%(prog)s TRAIN.csv --target COLUMN [OPTION...]",
        description="Scores sets of features against having none, on seen, rare and unseen keys.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )

    def add(flags: str, value: str, purpose: str, **options: Any) -> None:
        parser.add_argument(*flags.split(), metavar=value, help=purpose, **options)

    add("table", "TRAIN.csv", "the labelled rows; - is standard input")
    add("--target", "COLUMN", "the column to predict", required=True)
    add("-o --output --html", "FILE", "write the report as one HTML page")
    add("--csv", "FILE", "write every score as CSV, or as Parquet to a .parquet file")
    add("--columns", "A,B", "compare the usual encodings of these (default: the text)", type=names)
    add("--set", "WORD", "a name, then its features; may be repeated", nargs="+", action="append")
    add("-f --feature", "FEATURE", "the features of one set", nargs="+", action="extend")
    add("--keep", "A,B", "numeric columns that every model gets", type=names, default=[])
    add("--estimator", "NAME", "trees (default), linear, or a class as package.module.Class")
    add("--scoring", "NAME", "a scikit-learn scorer (default: roc_auc, neg_log_loss or r2)")
    add("--unseen-share", "SHARES", "such as 0,0.25,50%%; or a file of new rows to read one from")
    add("--unseen-column", "COLUMN", "what makes a row unseen (default: that with most keys)")
    add("--hold-out", "WHICH", "rare (default) or any categories", choices=["rare", "any"])
    add("--group", "COLUMN", "split by group", dest="groups")
    add("--time", "COLUMN", "split by time, which windowed features need")
    add("--splits", "K", "how many splits (default: 4)", type=int, dest="n_splits")
    add("--frequent", "N", "the training rows that make a key frequent (default: 10)", type=int)
    add(
        "--seed",
        "N",
        "the seed of the splits and models (default: 0)",
        type=int,
        dest="random_state",
    )
    for name in ("target_type", "positive", "time_unit", "label_time", *FILE_FLAGS):
        add(f"--{name.replace('_', '-')}", "VALUE", "as in catenc fit and catenc history")
    add(
        "--missing", "TEXT", "text that means missing; may be repeated", action="append", default=[]
    )
    parser.add_argument(
        "--skip-unlabelled", action="store_true", help="leave out rows with no target"
    )
    parser.add_argument("--no-header", action="store_true", help="as in catenc fit")
    add("--threads", "N", "the most threads to use (default: one for each CPU)", type=int)
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress or summary")
    parser.add_argument("--version", action="version", version=f"catenc {VERSION}")
    return parser


def _read(path: str, given: argparse.Namespace, roles: list[tuple[str, str | None]]) -> Any:
    """Every column, as text. Those with a role are found and named as the user spelt them."""
    import pandas as pd

    text = io.BytesIO(plain_table(path, given, roles))
    return pd.read_csv(text, dtype="category", na_filter=False, skip_blank_lines=False)


def _estimator(name: str | None, given: argparse.Namespace, y: Any) -> Any:
    from catenc._evaluation.columns import target_of
    from catenc._evaluation.scores import linear_estimator

    if name in (None, "trees"):
        return None
    if name == "linear":
        return linear_estimator(target_of(y, given.target_type or "auto", given.positive, False))
    module, _, attribute = str(name).rpartition(".")
    try:
        return getattr(importlib.import_module(module), attribute)()
    except (ImportError, AttributeError, ValueError):
        raise ValueError(
            f"there is no estimator {name!r}; give trees, linear or a class's full name"
        ) from None


def _shares(text: str | None) -> list[float] | None:
    """None if the text is no list of shares."""
    try:
        words = names(text or "")
        return [float(w.removesuffix("%")) / (100 if w.endswith("%") else 1) for w in words] or None
    except ValueError:
        return None


def _in_the_file(error: ValueError, path: str, table: Any) -> ValueError:
    """An error about a row, with its place and the flags that help."""
    if not (found := re.fullmatch(r"row (\d+): (.*)", str(error), re.DOTALL)):
        return error
    row, said = table.index[int(found[1])] + 1, found[2]
    if "the target" in said and "is missing" in said:
        said += "; --skip-unlabelled leaves such rows out"
    elif "not a number" in said or "kept as a number" in said:
        said += "; if that text means no value, name it with --missing"
    return ValueError(f"{printable(path)}, row {row} of the data: {said}")


def _scores_file(scores: Any, path: str) -> bytes:
    if Path(path).suffix.lower() == ".parquet":
        return bytes(scores.to_parquet(index=False))
    is_formula = scores["features"].str.match(r"\s*[-+=@]")
    escaped = scores["features"].mask(is_formula, "'" + scores["features"])
    return str(scores.assign(features=escaped).to_csv(index=False)).encode()


def _sets(parser: argparse.ArgumentParser, given: argparse.Namespace) -> dict[str, Any]:
    sets: dict[str, Any] = {}
    for name, *words in [
        *(given.set or []),
        *([["features", *given.feature]] if given.feature else []),
    ]:
        if not words:
            parser.error("--set takes a name and then features, as in --set means 'target(shop)'")
        if name in sets:
            parser.error(f"two sets are named {quoted(name)}; give each its own name")
        sets[name] = "auto" if words == ["auto"] else words
    return sets


def _run(given: argparse.Namespace, sets: dict[str, Any]) -> None:
    from threadpoolctl import threadpool_limits

    from catenc._evaluation.candidates import Offer, candidates_of
    from catenc._evaluation.evaluate import evaluate

    tried = candidates_of(sets, Offer(time=given.time)).values() if sets else []
    keys = [*(given.columns or []), *(name for candidate in tried for name in candidate.columns)]
    numbers = [own["column"] for one in tried for own in one.reads if own["read_as"] == "number"]

    def roles_of(own: list[Any]) -> list[tuple[str, str | None]]:
        return [("number" if name in numbers else "key", name) for name in dict.fromkeys(own)]

    roles = roles_of([*keys, given.groups, given.unseen_column, *numbers])
    roles += [("number", name) for name in given.keep]
    for name in ("target", "target_type", "positive", "time", "label_time", "time_unit"):
        roles.append((name.replace("_", "-"), getattr(given, name)))
    table = _read(given.table, given, roles)
    if given.skip_unlabelled:
        is_labelled = table[given.target].str.strip() != ""
        table = table[is_labelled]
        if not given.quiet:
            print(f"Rows left out for having no target: {(~is_labelled).sum()}.", file=sys.stderr)

    shares: Any = _shares(given.unseen_share)
    if shares is None and given.unseen_share:
        named = [given.unseen_column] if given.unseen_column else keys
        shares = _read(given.unseen_share, given, roles_of(named))
    options = {
        name: getattr(given, name) for name in _PASSED_ON if getattr(given, name) is not None
    }
    options |= {"columns": given.columns, "keep": given.keep, "unseen_share": shares}
    options["progress"] = False if given.quiet else None
    try:
        options["estimator"] = _estimator(given.estimator, given, table[given.target])
        with threadpool_limits(given.threads or None):
            report = evaluate(table, given.target, sets or None, **options)
    except ValueError as error:
        raise _in_the_file(error, given.table, table) from None
    made = {given.output: report.to_html().encode()} if given.output else {}
    made |= {given.csv: _scores_file(report.table, given.csv)} if given.csv else {}
    for path, content in made.items():
        write_output(path, content)
    if "-" not in made:
        print(report, flush=True)


def main() -> int:
    parser = _parser()
    given = parser.parse_args()
    sets = _sets(parser, given)
    if given.output and given.csv and Path(given.output).resolve() == Path(given.csv).resolve():
        parser.error("the page and the scores have one file; give each its own")
    check_outputs(parser, [given.output, given.csv], [given.table, given.unseen_share])
    return exit_status(lambda: _run(given, sets))
