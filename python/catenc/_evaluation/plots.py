"""The report's figure."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from catenc._evaluation.candidates import BASELINE
from catenc._evaluation.findings import Scenario
from catenc._evaluation.scenarios import SLICES
from catenc._text import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv"


def _style(place: int, name: str) -> dict[str, Any]:
    if name == BASELINE:
        return {"color": "#777777", "marker": "x", "linestyle": "--"}
    colour, marker = _COLOURS[(place - 1) % len(_COLOURS)], _MARKERS[(place - 1) % len(_MARKERS)]
    return {"color": colour, "marker": marker, "linestyle": "-"}


def _by_share(axes: Any, scenarios: list[Scenario], names: list[str]) -> None:
    scored = [scenario for scenario in scenarios if "all" in scenario.scores]
    shares = np.array([scenario.reached for scenario in scored])
    for place, name in enumerate(names):
        scores = [scenario.scores["all"][name] for scenario in scored]
        values, margins = (
            np.array([[score.value, score.margin()] for score in scores]).reshape(-1, 2).T
        )
        style = _style(place, name)
        axes.plot(shares, values, markersize=5, **style)
        axes.fill_between(
            shares, values - margins, values + margins, color=style["color"], alpha=0.1, linewidth=0
        )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title="Score against unseen share", xlabel="test rows whose key was not in training")
    if len(scored) < 2:
        axes.set(xlim=(-0.02, max(0.5, *shares, 0) + 0.02))
        hint = "Ask for unseen shares to see a curve."
        axes.text(0.97, 0.5, hint, ha="right", color="#555555", transform=axes.transAxes)


def _by_slice(axes: Any, scenario: Scenario, names: list[str]) -> None:
    for place, name in enumerate(names):
        style = _style(place, name) | {"linestyle": "none", "markersize": 5}
        for column, part in enumerate(SLICES):
            if part in scenario.scores:
                score = scenario.scores[part][name]
                across = column + 0.7 * ((place + 0.5) / len(names) - 0.5)
                axes.errorbar(across, score.value, np.nan_to_num(score.margin()), **style)
    labels = [
        f"{part}\n{scenario.rows[part]:,} rows" + ("\nno score" if scenario.reasons[part] else "")
        for part in SLICES
    ]
    axes.set_xticks(range(len(SLICES)), labels, fontsize=9)
    axes.set(title=f"Score by slice, at {scenario.title}", xlim=(-0.5, len(SLICES) - 0.5))


def draw(
    figure: Any, scenarios: list[Scenario], main: Scenario, names: list[str], score_name: str
) -> Any:
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):
        figure.set(size_inches=(11, 4.6), layout_engine="constrained")
        left, right = figure.subplots(1, 2)
        _by_share(left, scenarios, names)
        _by_slice(right, main, names)
        for axes in (left, right):
            axes.set_ylabel(score_name)
            axes.grid(axis="y", alpha=0.25)
            axes.spines[["top", "right"]].set_visible(False)
        handles = [Line2D([], [], **_style(place, name)) for place, name in enumerate(names)]
        labels = [f" {printable(name)[:40]}" for name in names]  # a leading _ would hide one
        figure.legend(
            handles, labels, loc="outside lower center", ncols=min(len(names), 6), frameon=False
        )
    return figure
