"""What the scores come to, in plain words."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from catenc._evaluation.candidates import BASELINE
from catenc._evaluation.scores import Estimate
from catenc._language import quote
from catenc._text import printable, quoted

# Many sets and slices are compared, so a gain must be clearer than a loss.
GAIN_CONFIDENCE = 0.998
NEAR_ENOUGH = 0.01  # to the share that was asked for
NOTABLE_FALL = 0.3  # of a gain; any feature says a little less about unseen rows


@dataclass
class Scenario:
    """One mix of seen and unseen test rows."""

    asked: float  # NaN for the mix that the split gives by itself
    reached: float
    rows: dict[str, int]  # by slice, like the next two
    reasons: dict[str, str]
    scores: dict[str, dict[str, Estimate]]

    @property
    def title(self) -> str:
        return f"{percent(self.reached)} unseen"

    def difference(self, name: str, part: str = "all") -> Estimate:
        return self.scores[part][name] - self.scores[part][BASELINE]


def percent(share: float) -> str:
    """A share that is not all or none is never shown as that."""
    nearest = min(share, 1 - share)
    places = 1 if 0 < share < 0.0995 else 0
    while nearest > 0 and round(100 * nearest, places) == 0:
        places += 1
    return f"{share:.{places}%}"


def bounds(difference: Estimate) -> tuple[float, float]:
    """The range that decides a verdict, and so the one that people are shown."""
    return difference.value - difference.margin(
        GAIN_CONFIDENCE
    ), difference.value + difference.margin()


def verdict(difference: Estimate) -> str:
    low, high = bounds(difference)
    return "better" if low > 0 else "worse" if high < 0 else "unclear"


def signed(number: float) -> str:
    """A sign decides, so a small number is not rounded to zero."""
    is_small = 0 < abs(number) < 0.0005
    places = -math.floor(math.log10(abs(number))) if is_small else 3
    return f"{number:+.{places}f}" if places <= 6 else f"{number:+.0e}"


def span(difference: Estimate) -> str:
    low, high = bounds(difference)
    return "" if np.isnan(low) else f"{signed(low)} to {signed(high)}"


def _amount(difference: Estimate) -> str:
    within = f"range {span(difference)}" if span(difference) else "with too few groups for a range"
    return f"{signed(difference.value)}, {within}"


def _crossing(name: str, scenarios: list[Scenario]) -> str:
    for low, high in reversed(list(itertools.pairwise(scenarios))):
        above, below = low.difference(name).value, high.difference(name).value
        if above > 0 >= below:
            share = low.reached + (high.reached - low.reached) * above / (above - below)
            return f"; it crosses the baseline at about {percent(share)} unseen"
    return ""


def _about_set(name: str, scenarios: list[Scenario], main: Scenario) -> list[str]:
    verdicts = [verdict(scenario.difference(name)) for scenario in scenarios]
    found = []
    if "worse" in verdicts:
        place = verdicts.index("worse")
        found.append(
            f'At {scenarios[place].title}, "{name}" is worse than the baseline '
            f"({_amount(scenarios[place].difference(name))})"
            f"{_crossing(name, scenarios[: place + 1])}."
        )
    elif "better" not in verdicts:
        found.append(
            f'At {main.title}, "{name}" is no clear gain over the baseline '
            f"({_amount(main.difference(name))})."
        )
    first, last = scenarios[0].difference(name), scenarios[-1].difference(name)
    least_fall = max(np.hypot(first.margin(), last.margin()), NOTABLE_FALL * abs(first.value))
    if first.value - last.value > least_fall:
        found.append(
            f'"{name}" gets worse as the unseen share grows: against the baseline it goes from '
            f"{first.value:+.3f} at {scenarios[0].title} to {last.value:+.3f} at "
            f"{percent(scenarios[-1].reached)}."
        )
    if "unseen" in main.scores and verdict(main.difference(name, "unseen")) == "worse":
        found.append(
            f'On unseen rows, "{name}" is worse than the baseline '
            f"({_amount(main.difference(name, 'unseen'))}); try another unknown= rule, or "
            "dropout=0.03."
        )
    return found


def _about_best(scenario: Scenario, names: list[str]) -> list[str]:
    scores = scenario.scores["all"]
    best = max(names, key=lambda name: scores[name].value)
    if verdict(scenario.difference(best)) != "better":
        return []
    if len(names) == 1:
        return [
            f'At {scenario.title}, "{best}" is better than the baseline '
            f"({_amount(scenario.difference(best))})."
        ]
    gaps = {name: scores[name] - scores[best] for name in names if name != best}
    behind = [
        f'"{name}" by {-gap.value:.3f}' for name, gap in gaps.items() if verdict(gap) == "worse"
    ]
    level = [f'"{name}"' for name, gap in gaps.items() if verdict(gap) != "worse"]
    return [
        f'At {scenario.title}, "{best}" is best, at {scores[best].value:.3f} '
        f"(against the baseline {_amount(scenario.difference(best))})."
        + (f" It beats {', '.join(behind)}." if behind else "")
        + (f" Within noise of it: {', '.join(level)}." if level else "")
    ]


def about_dates(name: str) -> str:
    return (
        f"Column {quoted(name)} holds dates, and each is a key of its own, so every later date "
        f"will be unseen; try a part that recurs, as in weekday({printable(quote(name))})."
    )


def findings_of(scenarios: list[Scenario], main: Scenario) -> list[str]:
    found = [
        f"An unseen share of {percent(scenario.asked)} could not be reached; the nearest was "
        f"{percent(scenario.reached)}."
        for scenario in scenarios
        if abs(scenario.asked - scenario.reached) > NEAR_ENOUGH
    ]
    if "all" not in main.scores:
        return [*found, f"Nothing could be scored: the test has {main.reasons['all']}."]
    scored = [scenario for scenario in scenarios if "all" in scenario.scores]
    names = [name for name in main.scores["all"] if name != BASELINE]
    found += _about_best(main, names)
    if scored[-1] is not main:
        found += _about_best(scored[-1], names)
    return found + [line for name in names for line in _about_set(name, scored, main)]
