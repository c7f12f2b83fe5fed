"""The result of `evaluate`, as a table, as text, as plots and as a page."""

import base64
import io
import os
import textwrap
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from catenc._audit import Audit
from catenc._evaluation.candidates import BASELINE
from catenc._evaluation.findings import Scenario, findings_of, signed, span, verdict
from catenc._evaluation.plots import Panel, draw, panels_of
from catenc._evaluation.scenarios import SLICES
from catenc._text import aligned, printable

_COLUMNS = ["features", "asked_share", "unseen_share", "slice", "rows", "score", "low", "high"]
_COLUMNS += ["difference", "difference_low", "difference_high", "verdict", "note"]
_MARKS = {"better": " +", "worse": " -"}
_LEGEND = (
    "± is a score's 95% interval. + and - mark a set that is clearly better or worse than the "
    f'baseline, "{BASELINE}".'
)


def _interval(names: tuple[str, str, str], value: float, margin: float) -> dict[str, float]:
    return dict(zip(names, (value, value - margin, value + margin), strict=True))


def _record(scenario: Scenario, part: str, name: str) -> dict[str, Any]:
    record = {"features": name, "asked_share": scenario.asked, "unseen_share": scenario.reached}
    record |= {"slice": part, "rows": scenario.rows[part], "verdict": ""}
    record["note"] = scenario.reasons[part]
    if part not in scenario.scores:
        return record
    score, gap = scenario.scores[part][name], scenario.difference(name, part)
    record |= _interval(("score", "low", "high"), score.value, score.margin())
    record |= _interval(
        ("difference", "difference_low", "difference_high"), gap.value, gap.margin()
    )
    if np.isnan(score.margin()):
        record["note"] = "too few categories or groups for an interval"
    elif verdict(gap) == "unclear" and gap.value > gap.margin():
        record["note"] = "above the baseline at 95%, but a gain must be so at 99.8%"
    return record | {"verdict": "" if name == BASELINE else verdict(gap)}


def _cell(scenario: Scenario, part: str, name: str) -> dict[str, str]:
    cell = dict.fromkeys(("score", "difference", "range", "verdict"), "")
    if part not in scenario.scores:
        return cell
    score, gap = scenario.scores[part][name], scenario.difference(name, part)
    cell["score"] = f"{score.value:.3f}" + (
        "" if np.isnan(score.margin()) else f" ± {score.margin():.3f}"
    )
    if name == BASELINE:
        return cell
    return cell | {"difference": signed(gap.value), "range": span(gap), "verdict": verdict(gap)}


class Report:
    """Scores for each set of features, unseen share and slice of rows. Print it to read it.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each of those, with 95% intervals and the paired difference from the baseline.
    findings : list of str
    audits : dict of Audit
        Each set's last model, against that split's test rows.
    seconds : dict
        The time spent in `encoding`, and in `total`.
    """

    __module__ = "catenc"
    _unseen_key = "key"  # which older pickles lack

    def __init__(
        self,
        scenarios: list[Scenario],
        names: list[str],
        score_name: str,
        setup: dict[str, str],
        audits: dict[str, Audit],
        seconds: dict[str, float],
        unseen_key: str,
    ) -> None:
        self._unseen_key = unseen_key
        self._scenarios = sorted(scenarios, key=lambda scenario: scenario.reached)
        # The splits' own mix where it was scored, and else the hardest that was asked for.
        self._main = scenarios[0] if np.isnan(scenarios[0].asked) else self._scenarios[-1]
        self._names, self._score_name, self._setup = names, score_name, setup
        self.audits, self.seconds = audits, seconds
        self.findings = findings_of(self._scenarios, self._main)
        records = [
            _record(own, part, name) for own in self._scenarios for part in SLICES for name in names
        ]
        self.table = pd.DataFrame(records, columns=_COLUMNS)

    def plot(self) -> Any:
        """A matplotlib figure of each set's difference from the baseline, by share and by slice."""
        from matplotlib import pyplot

        return self._draw(pyplot.figure(), self._panels())

    def _panels(self) -> list[Panel]:
        return panels_of(self._scenarios, self._main, self._unseen_key)

    def _draw(self, figure: Any, panels: list[Panel]) -> Any:
        return draw(figure, panels, self._names[1:], self._score_name)

    def _grids(self) -> dict[str, list[dict[str, Any]]]:
        """By title, the columns of each table that people read."""

        def column(title: str, scenario: Scenario, part: str) -> dict[str, Any]:
            cells = [_cell(scenario, part, name) for name in self._names]
            rows, reason = f"{scenario.rows[part]:,} rows", scenario.reasons[part]
            return {"title": title, "rows": rows, "reason": reason, "cells": cells}

        by_share = [column(own.title, own, "all") for own in self._scenarios]
        by_slice = [column(part, self._main, part) for part in SLICES]
        grids = {"By unseen share": by_share} if len(by_share) > 1 else {}
        return grids | {f"By slice, at {self._main.title}": by_slice}

    def _html(self, is_page: bool) -> str:
        from matplotlib.figure import Figure

        def picture(panel: Panel) -> dict[str, str]:
            image = io.BytesIO()
            self._draw(Figure(), [panel]).savefig(image, format="png", dpi=180)
            return {"title": panel.title, "data": base64.b64encode(image.getvalue()).decode()}

        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("catenc._evaluation", "."),
            autoescape=True,
            trim_blocks=True,
            finalize=lambda value: printable(str(value)),  # every value, before it is escaped
        )
        return templates.get_template("report.html").render(
            is_page=is_page,
            setup=self._setup,
            findings=self.findings,
            names=self._names,
            grids=self._grids(),
            audits=self.audits,
            pictures=[picture(panel) for panel in self._panels()],
            score_name=self._score_name,
            unseen_key=self._unseen_key,
        )

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, with the audit. Returns it, and writes it to any `path`."""
        page = self._html(is_page=True)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def _repr_html_(self) -> str:
        return self._html(is_page=False)

    def __repr__(self) -> str:
        lines = [printable(f"{name}: {value}") for name, value in self._setup.items()]
        for title, columns in self._grids().items():
            records = [{"": ""} | {column["title"]: column["rows"] for column in columns}]
            for place, name in enumerate(self._names):
                cells = {column["title"]: column["cells"][place] for column in columns}
                shown = {key: c["score"] + _MARKS.get(c["verdict"], "") for key, c in cells.items()}
                records.append({"": name} | shown)
            lines += ["", title, aligned(records)]
            lines += [f"No score for {c['title']}: {c['reason']}." for c in columns if c["reason"]]
        lines += ["", *textwrap.wrap(_LEGEND, 100), ""]
        for finding in self.findings:
            lines += textwrap.wrap(
                printable(finding), 100, initial_indent="* ", subsequent_indent="  "
            )
        return "\n".join(lines)
