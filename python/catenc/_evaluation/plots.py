"""The report's figures: each set's difference from the baseline, with the range that judges it.

The scores themselves move with the mix of rows, and their intervals are far wider than those of the
paired differences, so a plot of them would hide what the findings say.
"""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from catenc._evaluation.candidates import BASELINE
from catenc._evaluation.findings import Scenario, bounds, percent
from catenc._evaluation.scenarios import SLICES
from catenc._text import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv"
_BASELINE_STYLE: dict[str, Any] = {"color": "#555555", "linestyle": "--", "linewidth": 1}
_PANEL_INCHES = 5.6, 4.2
_LEGEND_LETTERS = 62  # that fit under one panel


@dataclass(frozen=True)
class Panel:
    title: str
    caption: str
    places: list[tuple[str, Scenario, str]]  # along the axis: a label, a mix and a slice of it
    is_curve: bool


def _short(name: str) -> str:
    shown = printable(name)
    return shown if len(shown) <= 40 else shown[:39] + "…"


def panels_of(scenarios: list[Scenario], main: Scenario, unseen_key: str) -> list[Panel]:
    key = f'"{_short(unseen_key)}"'
    by_share = Panel(
        "By unseen share",
        f"test rows whose {key} was not in training",
        [(percent(own.reached), own, "all") for own in scenarios],
        is_curve=True,
    )
    by_slice = Panel(
        f"By slice, at {main.title}",
        f"test rows, by their {key} in training",
        [(part, main, part) for part in SLICES],
        is_curve=False,
    )
    return [by_share, by_slice] if len(scenarios) > 1 else [by_slice]


def _draw_panel(axes: Any, panel: Panel, names: list[str]) -> list[Any]:
    """The sets stand side by side at each place, so that no range hides another."""
    handles = [axes.axhline(0, **_BASELINE_STYLE)]
    for number, name in enumerate(names):
        points = np.full((len(panel.places), 3), np.nan)
        for place, (_, scenario, part) in enumerate(panel.places):
            if part in scenario.scores:
                gap = scenario.difference(name, part)
                points[place] = gap.value, *bounds(gap)
        values, low, high = points.T
        across = np.arange(len(values)) + min(0.7, 0.14 * len(names)) * (
            (number + 0.5) / len(names) - 0.5
        )
        colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
        if panel.is_curve:
            axes.plot(across, values, color=colour, linewidth=1, alpha=0.45)
        axes.vlines(across, low, high, color=colour, linewidth=1.5)
        handles += axes.plot(across, values, marker, color=colour, markersize=5)
    labels = [
        f"{label}\n{scenario.rows[part]:,} rows" + "\nno score" * bool(scenario.reasons[part])
        for label, scenario, part in panel.places
    ]
    axes.set_xticks(range(len(labels)), labels, fontsize=min(9, 45 / len(labels)))
    axes.set(
        title=panel.title, xlabel=textwrap.fill(panel.caption, 55), xlim=(-0.5, len(labels) - 0.5)
    )
    axes.grid(axis="y", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return handles


def draw(figure: Any, panels: list[Panel], names: list[str], score_name: str) -> Any:
    """`names` are those of the sets, without the baseline."""
    import matplotlib

    labels = [f" {_short(name)}" for name in (BASELINE, *names)]  # a leading _ would hide one
    columns = min(max(_LEGEND_LETTERS * len(panels) // (max(map(len, labels)) + 5), 1), len(labels))
    width, height = _PANEL_INCHES
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):
        size = width * len(panels), height + 0.22 * -(-len(labels) // columns)
        figure.set(size_inches=size, layout_engine="constrained")
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            handles = _draw_panel(axes, panel, names)
            axes.set_ylabel(textwrap.fill(f"gain in {_short(score_name)} over {BASELINE}", 40))
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure
