"""The names of a model's outputs, had its columns been called something else."""

import re
from collections.abc import Mapping

from catenc import _core
from catenc._language import quote
from catenc._model import Model
from catenc._reports import Topic
from catenc._tally import Tally


def _renamed(feature: str, name: str, columns: Mapping[str, str]) -> str:
    """The feature on the new columns, with only what decides its name."""
    kind, key = re.split(r"[(,)]", feature)[:2]
    parts = [part.strip('"') for part in key.split("*")]
    if name != f"{'_x_'.join(parts)}_{kind}" or not all(part in columns for part in parts):
        return f"count(x, name={quote(name)})"
    needed = ", buckets=2" if kind == "hash" else ""
    return f"{kind}({'*'.join(quote(columns[part]) for part in parts)}{needed})"


def outputs_for(model: Model, columns: Mapping[str, str]) -> list[str]:
    """An output is its feature's name and then perhaps a key. The core names the features anew."""
    old = dict(_core.model_report(model._handle, Topic.FEATURES))
    features = zip(old["feature"], old["name"], strict=True)
    tally = Tally([_renamed(feature, name, columns) for feature, name in features])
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
