"""The general encoder."""

import copy
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

from catenc._batches import Role
from catenc._estimator import BaseEncoder, Plan
from catenc._folds import folds_of, is_count
from catenc._language import features_text, options_text
from catenc._sources import Table
from catenc._survey import candidates, choose, own_name
from catenc._tables import hold


class Encoder(BaseEncoder):
    """Turn categorical columns into numbers, as a scikit-learn transformer.

    Parameters
    ----------
    features : list of str, or "auto"
        Each is `kind(column[*column...][, option=value...])`. "auto" chooses them when fitting.
    columns : list of str, optional
        Those that "auto" chooses from; by default the text, boolean and categorical ones.
    remainder : {"drop", "passthrough"}
        With "passthrough", the columns that no feature reads follow the outputs. The target, the
        groups, the folds and the weights never do, nor does text that "auto" finds needless.
    m : float or "auto"
        For the target and woe features that give none.
    groups : str, optional
        A column of X. Rows with one value there share a fold, unless `fit` is given other folds.
    cv : int, splitter or list of (train, test), default 5
        The folds behind the training rows' target features. Each row must be tested once, with
        all the others to train on.
    random_state : int, default 0
        Seeds the folds and `order=random`.
    target_type : {"auto", "continuous", "binary", "multiclass"}
        With "auto", numbers are averaged and text is classes.
    positive : optional
        The positive class of a binary target.
    keys : {"canonical", "exact"}
        With "exact", text is not trimmed, and "7.0" is not 7.
    dtype : {"float64", "float32"}
        Of the outputs. NumPy's types will do too.
    sparse_output : bool, default False
        Give a SciPy CSR matrix.
    n_jobs : int, optional
        The most threads to use; by default, the CPUs allowed to the process.

    Attributes
    ----------
    model_ : Model
        The fitted map, for saving and serving.
    features_ : list of str
        The fitted features: with "auto", those that it chose.
    choices_ : list of dict
        With "auto", why each column was used or left out. Print it to read it.
    tally_ : Tally
        The sums that `partial_fit` adds to.

    Examples
    --------
    >>> import catenc
    >>> X = {"shop": ["A", "A", "A", "B"]}
    >>> encoder = catenc.Encoder(["count(shop)", "target(shop, m=1)"], cv=2)
    >>> encoder.fit_transform(X, [1, 1, 0, 0]).shape
    (4, 2)
    >>> encoder.transform({"shop": ["B", "new"]}).tolist()
    [[1.0, 0.25], [0.0, 0.5]]
    >>> list(encoder.get_feature_names_out())
    ['shop_count', 'shop_target']
    """

    __module__ = "catenc"
    m: float | str = "auto"  # which older pickles lack

    def __init__(
        self,
        features: str | Sequence[str],
        *,
        columns: Sequence[str] | None = None,
        cv: Any = 5,
        random_state: Any = 0,
        target_type: str = "auto",
        positive: Any = None,
        keys: str = "canonical",
        sparse_output: bool = False,
        n_jobs: int | None = None,
        remainder: str = "drop",
        dtype: Any = "float64",
        m: float | str = "auto",
        groups: str | None = None,
    ) -> None:
        self.features = features
        self.columns = columns
        self.cv = cv
        self.random_state = random_state
        self.target_type = target_type
        self.positive = positive
        self.keys = keys
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.remainder = remainder
        self.dtype = dtype
        self.m = m
        self.groups = groups

    def _is_auto(self) -> bool:
        return isinstance(self.features, str) and self.features == "auto"

    def _choose_features(self, table: Table, roles: dict[Role, Any]) -> Plan:
        if not self._is_auto():
            if self.columns is not None:
                raise ValueError('columns is for "auto"; a list of features names its own columns')
            return Plan(features_text(self.features), table)
        seed = self.random_state if isinstance(self.random_state, numbers.Integral) else 0
        options: dict[str, Any] = {"seed": seed, "keys": self.keys, "target_type": self.target_type}
        options |= {"positive": self.positive, "folds": self.cv if is_count(self.cv) else None}
        names = candidates(table, self.columns)
        table = hold(table, [*names, *roles.values()])
        groups, roles = own_name(table, roles[Role.groups]), self._with_split_folds(table, roles)
        if self.columns is None and isinstance(groups, str) and roles[Role.groups] is None:
            names = [name for name in names if name != groups]  # as any column with a role
        choices = choose(table, names, self.columns is not None, roles, options_text(options))
        return Plan([own["features"] for own in choices if own["features"]], table, choices)

    def _with_split_folds(self, table: Table, roles: dict[Role, Any]) -> dict[Role, Any]:
        """The fit asks `cv` again, so a copy is asked here, and an iterator is left alone."""
        is_repeatable = not is_count(self.cv) and not isinstance(self.cv, Iterator)
        if not is_repeatable or roles[Role.y] is None or roles[Role.folds] is not None:
            return roles
        assert table.rows is not None
        cv = copy.deepcopy(self.cv) if hasattr(self.cv, "split") else self.cv
        try:
            folds = folds_of(cv, table, table.rows, roles[Role.y], roles[Role.groups])
        except ValueError:  # `fit` says why, and `partial_fit` has no use for a splitter
            return roles
        return roles | {Role.groups: None, Role.folds: folds}
