"""How many keys will be unseen in rows from new groups.

A model expects as many unseen keys as its pool has keys seen once. An encoder that was given groups
knows better: it may be tested on other groups, as under `GroupKFold`, and there every key that lies
in one group is unseen. This only decides whether a transform warns, and never changes a value.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from catenc import _core
from catenc._batches import Role, head_of
from catenc._language import feature_text
from catenc._sources import Table
from catenc._survey import namesake, own_name
from catenc._tally import Tally

_SAMPLED_ROWS = 20_000  # so that a large fit pays next to nothing
_FEWEST_GROUPS = 5  # in a sample; with fewer, any key seems to keep to its group
_NOTABLE_SHARE = 0.05  # beyond the keys seen once, which the model expects already


def unseen_in_new_groups(table: Table, tally: Tally, groups: Any, keys: str) -> dict[str, float]:
    """By column, the share of rows whose key lies in one group, where that is notable."""
    if groups is None:
        return {}
    own = own_name(table, groups) if isinstance(groups, str) else namesake(table, groups)
    reads = [read for read in tally._reads if read["role"] == "key" and read["read_as"] == "key"]
    columns = list(dict.fromkeys(read["column"] for read in reads))
    shares = {name: 1.0 for name in columns if own_name(table, name) == own}
    columns = [name for name in columns if name not in shares]
    if not columns or table.rows is None or isinstance(groups, Iterator):  # read once already
        return shares

    head, unit = head_of(table, columns, Role.groups, groups, _SAMPLED_ROWS)
    features = [feature_text("count", name, {"unit": unit}) for name in columns]
    sample = Tally([*features, feature_text("count", unit, {})], keys=keys)
    _core.tally_add(sample._handle, head.handle, 1)
    model, _ = _core.tally_freeze(sample._handle, 1, False)
    if head.rows < table.rows and len(_core.model_categories(model, unit)[0][1]) < _FEWEST_GROUPS:
        return shares
    for name in columns:
        rows, spread = (np.array(cells) for _, cells in _core.model_categories(model, name)[1:3])
        is_confined = spread == 1
        if rows[is_confined & (rows > 1)].sum() > _NOTABLE_SHARE * head.rows:
            shares[name] = float(rows[is_confined].sum() / head.rows)
    return shares
