"""Draws the ratios of W1 to W4 from the benchmark's output.

python -m bench W1 W2 W3 W4 --rows 4000000 --runs 3 | python -m bench.chart docs/performance.svg
"""

import json
import sys

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from bench.harness import SLOW_ROWS

TITLES = {"W1": "count", "W2": "lookup", "W3": "out-of-fold mean", "W4": "rolling count"}


def draw(ratios: dict[tuple[str, int], dict[str, float]]) -> Figure:
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    sizes = sorted({rows for _, rows in ratios})
    width = 0.8 / len(sizes)
    panels = figure.subplots(1, len(TITLES), sharey=True)
    for panel, (workload, title) in zip(panels, TITLES.items(), strict=True):
        for place, rows in enumerate(sizes):
            own = ratios[workload, rows]
            at = np.arange(len(own)) + (place - (len(sizes) - 1) / 2) * width
            bars = panel.bar(at, list(own.values()), width, label=f"{rows / 1e6:g}M rows")
            panel.bar_label(bars, fmt="%.1f", fontsize=7)
            panel.set_xticks(range(len(own)), list(own))
        panel.axhline(1, color="black", linewidth=0.6)
        panel.set(title=f"{workload} {title}", xlabel="key shape")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("times as fast as\nthe fastest peer")
    panels[0].legend(frameon=False)
    return figure


if __name__ == "__main__":
    found: dict[tuple[str, int], dict[str, float]] = {}
    for result in map(json.loads, sys.stdin):
        if result["workload"] in TITLES and result["rows"] > SLOW_ROWS:
            shapes = found.setdefault((result["workload"], result["rows"]), {})
            shapes[result["shape"]] = result["times_as_fast"]["catenc"]
    mpl.rcParams["svg.fonttype"] = "none"
    draw(found).savefig(sys.argv[1])
