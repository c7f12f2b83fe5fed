"""`catenc-evaluate`. The `catenc` program reads the files, so that they mean the same here."""

import argparse
import importlib
import io
import sys
from typing import Any

from catenc._command import FILE_FLAGS, check_outputs, exit_status, names, plain_table
from catenc._core import VERSION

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
    add("--csv", "FILE", "write every score as CSV")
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


def _run(given: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from catenc._evaluation.candidates import Offer, candidates_of
    from catenc._evaluation.evaluate import evaluate

    sets = {name: "auto" if words == ["auto"] else words for name, *words in given.set or []}
    sets |= {"features": given.feature} if given.feature else {}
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

    shares: Any = _shares(given.unseen_share)
    if shares is None and given.unseen_share:
        named = [given.unseen_column] if given.unseen_column else keys
        shares = _read(given.unseen_share, given, roles_of(named))
    options = {
        name: getattr(given, name) for name in _PASSED_ON if getattr(given, name) is not None
    }
    options |= {"columns": given.columns, "keep": given.keep, "unseen_share": shares}
    options["estimator"] = _estimator(given.estimator, given, table[given.target])
    with threadpool_limits(given.threads or None):
        report = evaluate(
            table, given.target, sets or None, progress=False if given.quiet else None, **options
        )
    if given.output:
        report.to_html(given.output)
    if given.csv:
        is_formula = report.table["features"].str.match(r"\s*[-+=@]")
        escaped = report.table["features"].mask(is_formula, "'" + report.table["features"])
        report.table.assign(features=escaped).to_csv(
            sys.stdout if given.csv == "-" else given.csv, index=False
        )
    if given.csv != "-":
        print(report, flush=True)


def main() -> int:
    parser = _parser()
    given = parser.parse_args()
    check_outputs(parser, [given.output, given.csv], [given.table])
    return exit_status(lambda: _run(given))
