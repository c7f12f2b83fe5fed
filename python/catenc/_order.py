"""Whether a query's plan fixes the order of its rows.

Joins and groupings give their rows in whatever order the threads finish, so a second run of the
query matches no earlier one. A sort is taken as the user's own choice of order. A plan that cannot
be read promises nothing. No row of the query is computed here: its source may be good for one read.
"""

import json
import re
import sys
from typing import Any

_DUCKDB_SORTS = {"ORDER_BY", "TOP_N", "UNGROUPED_AGGREGATE"}
_DUCKDB_SHUFFLES = re.compile(
    r"(?<!POSITIONAL_)JOIN|CROSS_PRODUCT|GROUP_BY|AGGREGATE|(?<!STREAMING_)WINDOW|SAMPLE|REC_CTE"
)


def _polars_shuffles(plan: Any, expression: Any) -> bool:
    match getattr(plan.view_expression(expression.node), "function_data", ()):
        case ("unique", False) | ("value_counts", False, *_):
            return True
    return False


def _polars_leaders(plan: Any) -> list[int] | None:
    """The inputs whose order the current step keeps, or None if it has no order to give."""
    inputs: list[int] = plan.get_inputs()
    try:
        step = plan.view_current_node()
        match type(step).__name__:
            case "Sort":
                return []
            case "Join":
                how, kept = step.options[0], step.options[5]
                sides = ["left"] if how[0] == "AsOf" else kept.split("_")
                return None if sides == ["none"] else [inputs[side == "right"] for side in sides]
            case "Distinct":
                return inputs if step.options[2] else None
            case "Select" if any(_polars_shuffles(plan, column) for column in step.expr):
                return None
    except NotImplementedError:  # the user's own function, which is given its rows in order
        return inputs
    return inputs if getattr(step, "maintain_order", True) else None


def polars_has_order(query: Any) -> bool:
    """By the view of a plan that polars gives other engines: its text omits a join's options."""
    try:
        plan = query._ldf.visit()
        waiting = [plan.get_node()]
        met = set(waiting)
        while waiting:
            plan.set_node(waiting.pop())
            if (leaders := _polars_leaders(plan)) is None:
                return False
            waiting += set(leaders) - met
            met.update(leaders)
    except (AttributeError, LookupError):
        return False
    return True


def duckdb_has_order(relation: Any) -> bool:
    try:
        waiting = json.loads(relation.explain(format="json"))
    except (TypeError, ValueError, sys.modules["duckdb"].Error):
        return False
    scans = False
    while waiting:
        step = waiting.pop()
        if step["name"] in _DUCKDB_SORTS:
            continue
        if _DUCKDB_SHUFFLES.search(step["name"]):
            return False
        waiting += step["children"]
        scans = scans or not step["children"]
    # A relation does not tell its connection, so the setting is asked for over none of its rows.
    setting = "current_setting('preserve_insertion_order'), count(*)"
    return not scans or bool(relation.filter("false").aggregate(setting).fetchall()[0][0])
