"""`catenc.evaluate`: from its arguments to a report."""

import dataclasses
import re
import time as clock
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from tqdm.auto import tqdm

from catenc._audit import Audit
from catenc._batches import names_for_column
from catenc._estimator import BaseEncoder
from catenc._evaluation import arguments, scenarios, splits
from catenc._evaluation import columns as read
from catenc._evaluation.candidates import (
    BASELINE,
    Candidate,
    Offer,
    candidates_of,
    named_sets,
    usual_sets,
)
from catenc._evaluation.encoding import Encoding
from catenc._evaluation.findings import about_dates
from catenc._evaluation.leaks import Screen
from catenc._evaluation.report import Report
from catenc._evaluation.scores import Predictions, default_estimator, scorer_of
from catenc._evaluation.unseen import UnseenKey, shares_of, widest_key
from catenc._language import options_text, quote
from catenc._reports import warn
from catenc._sources import Table
from catenc._survey import namesake, own_name
from catenc._tables import hold, open_table
from catenc._text import quoted


def _names(given: str | Sequence[str] | None) -> list[str]:
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def _read(X: Any, y: Any, names: list[str], test: Any) -> tuple[pd.DataFrame, pd.Series, int]:
    """Rows of a given test follow the others. Returns how many those are."""
    frames, labels = [], []
    for table, target in [(X, y), *([test] if test is not None else [])]:
        opened = table if isinstance(table, pd.DataFrame) else open_table(table)
        if isinstance(opened, Table):
            opened.check_order([target])
        frames.append(
            read.frame_of(opened, [*names, *([target] if isinstance(target, str) else [])])
        )
        labels.append(read.beside(target, frames[-1], "y"))
    if test is None:
        return frames[0], labels[0], len(frames[0])
    if len(frames[1]) == 0:
        raise ValueError("test has no rows; give some, or leave it out to split X")
    # As objects, so that an id which is a float on one side does not round the other's.
    frame = pd.concat(
        [part[list(dict.fromkeys(names))].astype(object) for part in frames], ignore_index=True
    )
    return frame, pd.concat([part.astype(object) for part in labels]).rename("y"), len(frames[0])


def _split(
    frame: pd.DataFrame,
    target: read.Target,
    given_rows: int,
    time: str | None,
    groups: read.Indices | None,
    count: int,
    rng: np.random.Generator,
) -> tuple[list[splits.Split], str]:
    if given_rows < len(frame):
        test = np.arange(given_rows, len(frame))
        return [splits.Split(np.arange(given_rows), test)], "on the given test rows"
    if time is not None:
        return splits.by_time(read.time_ranks(frame[time]), count), f"by time in {quoted(time)}"
    if groups is not None:
        return splits.by_group(groups, count, rng), "by group"
    return splits.at_random(target.values * (target.kind != "continuous"), count, rng), "at random"


def _predict(
    encoding: Encoding,
    candidates: dict[str, Candidate],
    cuts: list[splits.Split],
    estimator: Any,
    bar: Any,
) -> tuple[dict[str, list[Predictions]], dict[str, Audit]]:
    predictions: dict[str, list[Predictions]] = {name: [] for name in candidates}
    audits, target = {}, encoding.target
    for name, candidate in candidates.items():
        for cut in cuts:
            try:
                train, test, model = encoding.matrices(candidate, cut)
                made = Predictions().fit(estimator, target, train, target.values[cut.train], test)
            except Exception as error:
                if type(error) is ValueError:  # its row is one of the split's, and not of X
                    error.args = (re.sub(r"^row \d+: ", "", str(error)),)
                error.add_note(f"This was in the set {quoted(name)}.")
                raise
            predictions[name].append(made)
            bar.update()
        if model is not None:
            audits[name] = model.audit(encoding.frame.iloc[cuts[-1].test])
    return predictions, audits


def evaluate(
    X: Any,
    y: Any,
    features: Any = None,
    *,
    columns: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    estimator: Any = None,
    scoring: Any = None,
    unseen_share: Any = None,
    unseen_column: str | None = None,
    hold_out: str = "rare",
    groups: Any = None,
    time: str | None = None,
    test: tuple[Any, Any] | None = None,
    n_splits: int = 4,
    frequent: int = 10,
    target_type: str = "auto",
    positive: Any = None,
    time_unit: str | None = None,
    label_time: str | None = None,
    random_state: int = 0,
    progress: bool | None = None,
) -> Report:
    """Score sets of features against having none, on seen, rare and unseen categories.

    Parameters
    ----------
    X, y
        A table, and its target as a column or the name of one.
    features : dict, optional
        Named sets, each a list of features, "auto" or any transformer, of which each split fits a
        clone. By default, the usual ones.
    columns : list of str, optional
        For the sets that name none. By default those of text or, with none, of whole numbers.
    keep : list of str, optional
        Numeric columns that every model gets, the baseline too.
    estimator, scoring : optional
        Any of scikit-learn's. By default boosted trees, and AUC, log loss or R².
    unseen_share : float, list of float or table, optional
        The shares of unseen test rows to score at, or new rows to read the share from.
    unseen_column : str, optional
        The column by which a row is seen or unseen. By default, the one with most categories.
    hold_out : {"rare", "any"}
        Which categories are taken out of training to reach a share.
    groups, time, test : optional
        Split by a column of groups, by a time column, or against `(X_test, y_test)`; not at random.
    n_splits : int, default 4
    frequent : int, default 10
        The training rows from which a category is frequent.
    target_type, positive, time_unit, label_time, random_state
        As in `Encoder` and `History`.
    progress : bool, optional
        Show a progress bar. By default, only on a terminal or in a notebook.
    """
    started = clock.perf_counter()
    if hasattr(type(X), "fit"):
        raise TypeError(
            "the table comes first, as in evaluate(X, y, encoder); a predictor goes in estimator="
        )
    arguments.check_names(time=time, label_time=label_time, unseen_column=unseen_column)
    arguments.check_splits(n_splits, groups, time, test)
    arguments.check_options(estimator, hold_out, frequent)
    random_state = random_state or 0
    roles = [name for name in (groups, time, label_time) if isinstance(name, str)]
    keep, target_name = _names(keep), [y] if isinstance(y, str) else []
    given_sets = None if features is None else named_sets(features)

    offer = Offer(random_state, time, time is not None or test is not None, *target_name)

    # What the given sets name by themselves, before any columns are offered to them.
    named = list(candidates_of(given_sets, offer).values()) if given_sets is not None else []
    wants_whole = any(own.wants.whole for own in named)
    needs_columns = given_sets is None or wants_whole or any(own.wants.usual for own in named)
    listed = _names(columns) + [name for own in named for name in own.columns] + roles + keep
    if target_name and y in listed:
        raise ValueError(f"{quoted(y)} is the target, so it cannot also be an input; leave it out")
    table, picks = open_table(X), needs_columns and columns is None
    table.check_order([y, groups, time, label_time])
    for argument, values in (("y", y), ("groups", groups)):
        if (error := names_for_column(argument, values, table)) and len(values) != table.rows:
            raise error
    fitted = [name for own in named for name in own.inputs]
    is_derived = unseen_column not in table.names and any(
        unseen_column in own.terms for own in named
    )
    unseen_names = [] if is_derived else _names(unseen_column)
    table = hold(table, table.names if picks else [*listed, *fitted, y, *unseen_names])
    is_pandas = isinstance(X, pd.DataFrame)
    X, given_y = X if is_pandas else table, y
    y = y if target_name else read.frame_of({"y": y}, ["y"])["y"]

    screen = Screen(table, y, options_text({"target_type": target_type, "positive": positive}))
    taken = {own_name(table, name) for name in roles + keep + target_name}
    keep, usual, sorts = screen.without_target(keep), _names(columns), {}
    if picks:
        whole = screen.without_target([name for name in table.names if name not in taken], given_y)
        sorts = read.sorts_of(read.frame_of(X, whole))
        usual = read.categories_in(sorts)
        if not usual:
            raise ValueError(
                "the table has no column of text or whole numbers; name some in columns"
            )
    elif not (whole := screen.without_target(usual) if needs_columns else usual) and needs_columns:
        raise ValueError("columns holds no column but the target; name those to encode")
    offer = dataclasses.replace(offer, usual=usual if picks else whole, whole=whole)
    candidates = candidates_of(usual_sets(offer.usual) if given_sets is None else given_sets, offer)
    used = list(dict.fromkeys(name for own in candidates.values() for name in own.columns))
    screen.inspect(used + keep)
    named_as = y if isinstance(y, str) else namesake(table, given_y)
    reads = [own for candidate in candidates.values() for own in candidate.reads]
    screen.inspect_measures([own["column"] for own in reads if own["role"] == "measure"], named_as)
    for message in screen.said.values():
        warn(message)
    roles += keep + fitted
    frame, labels, given_rows = _read(X, y, used + roles + unseen_names, test)

    if (
        target_type == "auto"
        and positive is None
        and estimator is not None
        and is_regressor(estimator)
    ):
        target_type = "continuous"
    target = read.target_of(
        labels, target_type, positive, estimator is not None and is_classifier(estimator)
    )
    estimator = default_estimator(target, random_state) if estimator is None else estimator
    score_name, scorer = scorer_of(scoring, target)
    if unseen_column is None:
        key = widest_key(frame, candidates.values())
    else:
        key = UnseenKey.of(frame, unseen_column if is_derived else quote(unseen_column))
    keys, shares = key.codes, shares_of(unseen_share, key)

    rng, group_codes = np.random.default_rng(random_state), None
    if groups is not None:
        group_codes = read.coded({"groups": read.beside(groups, frame, "groups")}, "groups")[0]
    cuts, way = _split(frame, target, given_rows, time, group_codes, n_splits, rng)
    if shares:
        rare_below = frequent if hold_out == "rare" else None
        cuts = [splits.hold_out(cut, keys, shares[-1], rare_below, rng) for cut in cuts]

    kept = np.column_stack(
        [np.empty((len(frame), 0)), *(read.numbers(frame[n]) for n in _names(keep))]
    )
    history_options = {"time": time, "time_unit": time_unit, "label_time": label_time}
    foreign = [
        own for own in candidates.values() if not isinstance(own.transformer, BaseEncoder | None)
    ]
    typed = frame[list(dict.fromkeys(name for own in foreign for name in own.inputs))]
    typed = typed.infer_objects() if is_pandas else read.with_plain_types(typed, offer.usual)
    takes_sparse = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
    encoding = Encoding(
        frame, typed, target, kept, history_options, group_codes, named_as, takes_sparse
    )
    tests = [
        scenarios.tested_rows(cut, keys, target.values, group_codes, random_state) for cut in cuts
    ]
    mixes = [np.nan] if test and not shares else scenarios.shares_to_score(shares, tests)
    steps, hidden = (
        len(candidates) * len(cuts) + len(mixes),
        None if progress is None else not progress,
    )
    with tqdm(total=steps, desc="Evaluating", disable=hidden, leave=False) as bar:
        predictions, audits = _predict(encoding, candidates, cuts, estimator, bar)
        scoring_all, scored = scenarios.Scoring(tests, predictions, scorer, target, frequent), []
        for share in mixes:
            scored.append(scoring_all.scenario(share))
            bar.update()

    setup = {
        "Rows": f"{len(frame):,}",
        "Target": f"{quoted(labels.name)}, {target.description}",
        "Encoded": ", ".join(used),
        **{
            f"Left out as {sort}": ", ".join(n for n in sorts if sorts[n] == sort and n not in used)
            for sort in ("dates", "numbers")
        },
        "Also in every model": ", ".join(_names(keep))
        or f'nothing, so "{BASELINE}" predicts the mean',
        "Model": type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__,
        "Score": f"{score_name}; higher is better",
        "Split": way + (f", {len(cuts)} times" if len(cuts) > 1 else ""),
        "Unseen by": f"{quoted(key.name)}; frequent from {frequent} training rows",
    }
    setup = {name: value for name, value in setup.items() if value}
    seconds = {"encoding": encoding.seconds, "total": clock.perf_counter() - started}
    report = Report(scored, list(candidates), score_name, setup, audits, seconds, key.name)
    report.findings[:0] = [f"{said[0].upper()}{said[1:]}." for said in screen.said.values()]
    terms = {term for own in candidates.values() for term in own.terms}
    report.findings += [
        about_dates(name) for name in used if quote(name) in terms and read.holds_dates(frame[name])
    ]
    return report
