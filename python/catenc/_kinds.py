"""Encoders that apply one kind of feature to every column, with its options as parameters."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import ClassifierTags, Tags

from catenc._batches import Role
from catenc._estimator import BaseEncoder, Plan
from catenc._language import feature_text, features_text
from catenc._sources import Table
from catenc._survey import own_name
from catenc._tally import Tally

_FEATURE_OPTIONS = (
    *("log", "unit", "exclude_self", "order", "start", "m", "drop", "buckets", "signed", "output"),
    *("unknown", "missing", "min_count", "min_frequency", "max_categories"),
)


class _OneKind(BaseEncoder):
    _kind: ClassVar[str]

    def _store(self, parameters: dict[str, Any]) -> None:
        """Sets the attributes that scikit-learn expects, from a constructor's locals()."""
        for name, value in parameters.items():
            if name != "self":
                setattr(self, name, value)

    def _choose_features(self, table: Table, roles: dict[Role, Any]) -> Plan:
        options = {name: getattr(self, name, None) for name in _FEATURE_OPTIONS}
        named = (*roles.values(), options.get("unit"))
        others = {own_name(table, name) for name in named if isinstance(name, str)}
        columns = [name for name in table.names if name not in others]
        for name in columns:
            table.place(name)
        features = features_text(feature_text(self._kind, name, options) for name in columns)
        return Plan(features, table)


class _Supervised(_OneKind):
    def __init__(
        self,
        *,
        m: float | str = "auto",
        unknown: float | str | None = None,
        missing: float | str = "category",
        min_count: float | None = None,
        min_frequency: float | None = None,
        max_categories: int | None = None,
        cv: Any = 5,
        random_state: Any = 0,
        target_type: str = "auto",
        positive: Any = None,
        keys: str = "canonical",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class TargetEncoder(_Supervised):
    """Each category's mean target, shrunk toward the overall mean; out of fold in `fit_transform`.

    An unseen key gets the overall mean unless `unknown` says otherwise.

    Examples
    --------
    >>> import catenc
    >>> encoder = catenc.TargetEncoder(m=1).fit([["A"], ["A"], ["A"], ["B"]], [1, 1, 0, 0])
    >>> encoder.transform([["B"], ["new"]]).tolist()
    [[0.25], [0.5]]
    """

    __module__ = "catenc"
    _kind = "target"


class WOEEncoder(_Supervised):
    """Weight of evidence for a binary target: a category's log odds less the overall log odds.

    An unseen key gets 0 unless `unknown` says otherwise.

    Examples
    --------
    >>> import catenc
    >>> encoder = catenc.WOEEncoder(m=1).fit([["A"], ["A"], ["A"], ["B"]], [1, 1, 0, 0])
    >>> encoder.transform([["B"], ["new"]]).round(2).tolist()
    [[-1.1], [0.0]]
    """

    __module__ = "catenc"
    _kind = "woe"

    def _new_tally(self, features: Any, **options: Any) -> Tally:
        """Any two values will do as the classes, such as 1 and 2."""
        chosen = "binary" if self.target_type == "auto" else self.target_type
        return super()._new_tally(features, target_type=chosen, **options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)  # how a binary target is declared
        return tags


class CountEncoder(_OneKind):
    """Each category's number of training rows, or of distinct values of the column `unit`.

    Examples
    --------
    >>> import catenc
    >>> catenc.CountEncoder().fit([["A"], ["A"], ["B"]]).transform([["A"], ["new"]]).tolist()
    [[2.0], [0.0]]
    """

    __module__ = "catenc"
    _kind = "count"

    def __init__(
        self,
        *,
        log: bool = False,
        unit: str | None = None,
        exclude_self: bool = False,
        unknown: float | str = 0,
        missing: float | str = "category",
        min_count: float | None = None,
        min_frequency: float | None = None,
        max_categories: int | None = None,
        keys: str = "canonical",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class FrequencyEncoder(_OneKind):
    """Each category's share of the training rows.

    Examples
    --------
    >>> import catenc
    >>> catenc.FrequencyEncoder().fit_transform([["A"], ["A"], ["A"], ["B"]])[:, 0].tolist()
    [0.75, 0.75, 0.75, 0.25]
    """

    __module__ = "catenc"
    _kind = "frequency"

    def __init__(
        self,
        *,
        unit: str | None = None,
        exclude_self: bool = False,
        unknown: float | str = 0,
        missing: float | str = "category",
        min_count: float | None = None,
        min_frequency: float | None = None,
        max_categories: int | None = None,
        keys: str = "canonical",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class OrdinalEncoder(_OneKind):
    """A whole-number code for each category. `order` may also be the list of keys.

    Examples
    --------
    >>> import catenc
    >>> encoder = catenc.OrdinalEncoder(order=["low", "high"]).fit([["high"], ["low"]])
    >>> encoder.transform([["high"], ["new"]]).tolist()
    [[1.0], [-1.0]]
    >>> encoder.inverse_transform([[1], [-1]]).tolist()
    [['high'], [None]]
    """

    __module__ = "catenc"
    _kind = "label"

    def __init__(
        self,
        *,
        order: Any = "sorted",
        start: int = 0,
        unknown: float | str = -1,
        missing: float | str = "category",
        min_count: float | None = None,
        min_frequency: float | None = None,
        max_categories: int | None = None,
        random_state: Any = 0,
        keys: str = "canonical",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def inverse_transform(self, X: Any) -> NDArray[np.object_]:
        """Each code's key, as text; None for missing, unseen, and a code that rare keys share."""
        model = self.model_
        try:
            codes = np.asarray(X, dtype=np.float64)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"X must hold the codes that transform gives: {error}") from None
        if codes.ndim != 2 or codes.shape[1] != len(model.inputs):
            raise ValueError(f"X must have {len(model.inputs)} columns, not shape {codes.shape}")
        keys = np.empty(codes.shape, dtype=object)
        for place in range(codes.shape[1]):
            keys[:, place] = model._keys_of(place, codes[:, place])
        return keys


class OneHotEncoder(_OneKind):
    """A column for each category, in sorted order or as `order` lists them.

    An unseen key gives all zeros. `drop` may be "first" or "if_binary".

    Examples
    --------
    >>> import catenc
    >>> catenc.OneHotEncoder().fit([["A"], ["B"]]).transform([["B"], ["new"]]).tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """

    __module__ = "catenc"
    _kind = "onehot"
    order: Any = None  # which older pickles lack

    def __init__(
        self,
        *,
        order: Any = None,
        drop: str | None = None,
        unknown: float | str = 0,
        missing: float | str = "category",
        min_count: float | None = None,
        min_frequency: float | None = None,
        max_categories: int | None = None,
        sparse_output: bool = False,
        keys: str = "canonical",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class HashingEncoder(_OneKind):
    """`buckets` columns for each input, chosen by a hash of the key. No vocabulary is kept.

    Examples
    --------
    >>> import catenc
    >>> catenc.HashingEncoder(buckets=5).fit_transform({"shop": ["A"]}).tolist()
    [[0.0, 0.0, 0.0, 0.0, -1.0]]
    """

    __module__ = "catenc"
    _kind = "hash"

    def __init__(
        self,
        buckets: int = 256,
        *,
        signed: bool = True,
        output: str = "onehot",
        sparse_output: bool = False,
        keys: str = "canonical",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
