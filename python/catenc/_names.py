"""The names of a model's outputs, had its columns been called something else."""

from collections.abc import Mapping
from typing import Any

from catenc import _core
from catenc._language import quote, tokens_of, unquote
from catenc._model import Model
from catenc._reports import Topic
from catenc._tally import Tally


def _renamed(features: str, columns: Mapping[str, str]) -> str:
    """A column follows an opening bracket, a * or the = of `of` or `unit`, and opens no bracket."""
    tokens = ["", "", *tokens_of(features), ""]
    for place in range(2, len(tokens) - 1):
        option, mark, word, following = tokens[place - 2 : place + 2]
        is_named = mark == "=" and option.strip('"') in ("of", "unit")
        if (mark in ("(", "*") or is_named) and following != "(":
            name = unquote(word)
            tokens[place] = quote(columns.get(name, name))
    return "".join(tokens)


def outputs_for(
    model: Model, written: str, columns: Mapping[str, str], **options: Any
) -> list[str]:
    """An output is its feature's name and then perhaps a key. The core names the features anew."""
    old = dict(_core.model_report(model._handle, Topic.FEATURES))
    tally = Tally(_renamed(written, columns), **options)
    new = dict(_core.tally_report(tally._handle, Topic.FEATURES))
    stems = dict(zip(old["name"], new["name"], strict=True))
    outputs = dict(_core.model_report(model._handle, Topic.OUTPUTS))
    names, taken = [], set(new["name"])
    for output, feature in zip(outputs["name"], outputs["feature"], strict=True):
        name = wanted = stems[feature] + output[len(feature) :]
        number = 1
        while output != feature and name in taken:  # a key that spells another feature's name
            number += 1
            name = f"{wanted}_{number}"
        names.append(name)
        taken.add(name)
    return names
