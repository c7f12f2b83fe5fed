"""What all of the scikit-learn encoders share."""

import importlib
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from catenc import _core
from catenc._batches import Role, thread_count
from catenc._bins import bin_survey
from catenc._folds import folds_of, is_count, seed_of
from catenc._groups import unseen_in_new_groups
from catenc._language import features_text
from catenc._leaks import warn_of_named_target
from catenc._memory import in_memory
from catenc._model import Model
from catenc._names import outputs_for
from catenc._remainder import not_numbers, remainder_of, with_remainder
from catenc._reports import warn
from catenc._sources import Table, have_moved
from catenc._survey import namesake, needless
from catenc._tables import hold, open_table
from catenc._tally import Tally
from catenc._text import quoted
from catenc._turns import lock_of

# By whether the fitted table had names, and whether the new one has none.
_MISMATCHES = {
    (True, True): "no column names, but the encoder was fitted with them",
    (True, False): "other column names than the encoder was fitted with",
    (False, False): "column names, but the encoder was fitted without them",
}
_NARROW = ("float32", np.float32)


class Plan(NamedTuple):
    features: Any
    table: Table  # to read in place of the one given, which may have been a stream
    choices: list[dict[str, Any]] | None = None


class BaseEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass says which features to make.

    Parameters that it lacks, or that an older pickle lacks, keep the defaults here.
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    __metadata_request__partial_fit: ClassVar[dict[str, bool]] = {"groups": True}

    cv: Any = 5
    random_state: Any = 0
    target_type: str = "auto"
    positive: Any = None
    keys: str = "canonical"
    sparse_output: bool = False
    n_jobs: int | None = None
    remainder: str = "drop"
    dtype: Any = "float64"
    m: Any = None
    groups: str | None = None
    _model: Model | None
    _passed: list[str] | None = None  # the columns of the remainder
    _written: str | None = None  # the features, before the core named them
    _labels: list[str] | None = None  # of a frame that had no names
    _new_groups: Sequence[tuple[str, float]] = ()  # each column's share of unseen keys in them

    def _is_auto(self) -> bool:
        return False

    def _choose_features(self, table: Table, roles: dict[Role, Any]) -> Plan:
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        folds: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn the map from X, which may be a stream larger than memory.

        `y`, `groups`, `folds` and `sample_weight` are each a column, or the name of one in X.
        To encode these same rows use `fit_transform`, not `transform`.
        """
        self._fit(X, _roles(y, groups, folds, sample_weight), encodes=False)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        folds: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        """Fit, and encode the training rows. A row's target features come from the other folds."""
        return self._fit(X, _roles(y, groups, folds, sample_weight), encodes=True)

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        folds: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Add rows to those fitted so far. A call that fails changes nothing."""
        roles = self._all_roles(_roles(y, groups, folds, sample_weight))
        columns = {role.name: values for role, values in roles.items()}
        with lock_of(self):  # the first call has no tally to take turns at
            if self.__sklearn_is_fitted__():
                self._add(X, columns)
                return self
            whole = self._open_for_fit(X, roles, encodes=False)
            plan, tally, passed = self._prepare(whole, roles, encodes=False, is_part=True)
            tally.add(plan.table, **columns, n_jobs=self.n_jobs)
            self._adopt(whole, plan, passed, tally, None, roles[Role.groups])
        return self

    def _add(self, X: Any, columns: dict[str, Any]) -> None:
        with self.tally_._lock:
            # Ctrl-C may arrive after the rows are in, so only an error brings the model back.
            # One that the stream itself asks for meanwhile is not kept.
            model, self._model, kept = self._model, None, None
            try:
                self.tally_.add(self._open(X), **columns, n_jobs=self.n_jobs)
            except Exception:
                kept = model
                raise
            finally:
                self._model = kept

    def transform(self, X: Any) -> Any:
        """Encode new rows: a column for each output, and then any remainder."""
        model = self.model_
        table = self._open(in_memory(X) if self._passed else X)
        values, _ = model._transform(
            table, self.sparse_output, self.n_jobs, _float(self.dtype), self._new_groups
        )
        return with_remainder(self, values, X, table, self._passed) if self._passed else values

    @property
    def model_(self) -> Model:
        """The fitted model, for saving and serving."""
        if not self.__sklearn_is_fitted__():  # its own check would take longer than a small frame
            check_is_fitted(self)
        model = self._model
        if model is None:  # put off by partial_fit, so that many calls stay cheap
            with self.tally_._lock:
                model = self._model = self._model or self.tally_.freeze(self.n_jobs)
        return model

    @property
    def features_(self) -> list[str]:
        """The fitted features."""
        return self.model_.features

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The output columns' names. `input_features` names the columns of an array."""
        outputs, passed = self.model_.outputs, self._passed or []
        if input_features is None:
            return _names_out(outputs, passed)
        given = checked_names(self, input_features)
        if not hasattr(self, "feature_names_in_"):
            places = range(len(given))
            known = [*map(str, self._labels or places), *(f"x{i}" for i in places)]
            names = dict(zip(known, map(str, given * 2), strict=True))
            written = self._written or features_text(self.features_)
            outputs = outputs_for(self.model_, written, names, keys=self.keys, m=self.m)
            passed = [names[name] for name in passed]
        return _names_out(outputs, passed)

    def _new_tally(self, features: Any, **options: Any) -> Tally:
        return Tally(
            features,
            cv=self.cv if is_count(self.cv) else 5,
            random_state=seed_of(self.random_state),
            positive=self.positive,
            keys=self.keys,
            m=self.m,
            **({"target_type": self.target_type} | options),
        )

    def _plan(self, whole: Table, roles: dict[Role, Any], encodes: bool) -> Plan:
        """To choose features may read a query, after which its rows seem to have an order."""
        if encodes:
            whole.check_order(gives_rows=True)
        plan = self._choose_features(whole, roles)
        if plan.table is not whole:
            whole.check_order(roles.values())
        return plan

    def _all_roles(self, roles: dict[Role, Any]) -> dict[Role, Any]:
        if not isinstance(self.groups, str | None):
            raise TypeError(
                f"groups must name a column of X, not be a {type(self.groups).__name__}; give the "
                "values themselves to fit"
            )
        if roles[Role.groups] is None and roles[Role.folds] is None:
            roles = roles | {Role.groups: self.groups}
        if self.remainder == "passthrough":  # which reads them twice
            roles = {role: list(v) if isinstance(v, Iterator) else v for role, v in roles.items()}
        return roles

    def _prepare(
        self, whole: Table, roles: dict[Role, Any], encodes: bool, is_part: bool = False
    ) -> tuple[Plan, Tally, list[str] | None]:
        """The plan, its empty tally, and the columns to pass through."""
        plan, y = self._plan(whole, roles, encodes), roles[Role.y]
        if not is_part and (survey := bin_survey(plan.features, self.keys)):
            if isinstance(roles[Role.sample_weight], Iterator):  # the fit reads them again
                roles[Role.sample_weight] = list(roles[Role.sample_weight])
            table = hold(plan.table, [*survey.inputs, *roles.values()])
            survey.add(table, roles[Role.sample_weight])
            plan = plan._replace(features=survey.features(), table=table)
        tally = self._new_tally(
            plan.features, target=y if isinstance(y, str) else namesake(whole, y)
        )
        if plan.choices is None:
            warn_of_named_target(plan.table, tally, y)
        if self.remainder == "drop":
            return plan, tally, None
        said = [own["column"] for own in plan.choices or () if "target" in own["reason"]]
        read = [*tally.inputs, self.groups, *not_numbers(whole, needless(plan.choices or ()))]
        return plan, tally, remainder_of(whole, read, roles, said)

    def _fit(self, X: Any, roles: dict[Role, Any], encodes: bool) -> Any:
        roles = self._all_roles(roles)
        whole = self._open_for_fit(X, roles, encodes)
        plan, tally, passed = self._prepare(whole, roles, encodes)
        table, groups = plan.table, roles[Role.groups]
        if tally._needs_folds and not is_count(self.cv) and roles[Role.folds] is None:
            whole.check_order([None if hasattr(self.cv, "split") else self.cv])
            table = hold(table, [*tally.inputs, *roles.values()])
            assert table.rows is not None
            given = folds_of(self.cv, table, table.rows, roles[Role.y], roles[Role.groups])
            roles = roles | {Role.groups: None, Role.folds: given}

        kept = []
        for batch in tally._batches(table, roles, remember=encodes):
            _core.tally_add(tally._handle, batch.handle, thread_count(self.n_jobs))
            if encodes:
                kept.append(batch)
        model, training = tally._freeze(self.n_jobs, wants_training=encodes)
        values = None
        if encodes:
            encoder, rows = _core.encoder_create(model._handle), sum(batch.rows for batch in kept)
            # Each batch, with its ids, is freed as soon as it is encoded.
            kept.reverse()
            parts = (kept.pop() for _ in range(len(kept)))
            values = model._encode(
                encoder, training, parts, rows, self.sparse_output, self.n_jobs, _float(self.dtype)
            )
            if passed:
                values = with_remainder(self, values, X, whole, passed)
        self._adopt(whole, plan._replace(table=table), passed, tally, model, groups)
        return values

    def _adopt(
        self,
        table: Table,
        plan: Plan,
        passed: list[str] | None,
        tally: Tally,
        model: Model | None,
        groups: Any,
    ) -> None:
        self._new_groups = list(unseen_in_new_groups(plan.table, tally, groups, self.keys).items())
        self._passed = passed
        self._written = features_text(plan.features) if table.positional else None
        if plan.choices is not None:
            self.choices_ = plan.choices
        elif hasattr(self, "choices_"):
            del self.choices_
        self._labels = table.labels
        note_columns(self, table)
        self._model, self.tally_ = model, tally  # last, since a tally means that it is fitted

    def _open_for_fit(self, X: Any, roles: dict[Role, Any], encodes: bool) -> Table:
        _float(self.dtype)
        if self.remainder not in ("drop", "passthrough"):
            raise ValueError(f'remainder must be "drop" or "passthrough", not {self.remainder!r}')
        is_beside = any(not isinstance(values, str | None) for values in roles.values())
        if self.remainder == "passthrough" and (encodes or is_beside or self._is_auto()):
            table = in_memory(X, roles.values(), gives_rows=encodes)
        else:
            table = open_table(X)
        if not table.names and table.rows == 0:
            raise ValueError("the pool is empty: there are no rows to fit; give at least one")
        if not table.names:
            raise ValueError(
                f"Found a table with 0 feature(s) (shape=({table.rows or 0}, 0)) while a minimum "
                "of 1 is required; give it a column"
            )
        return table

    def _open(self, X: Any) -> Table:
        """Columns are found by name. Where one side has no names, they go by position."""
        table = open_table(X)
        had_names = hasattr(self, "feature_names_in_")
        by_name = had_names or all(name in table for name in self.tally_._served)
        if table.may_go_by_position and had_names and len(table.names) == self.n_features_in_:
            found = all(name in table for name in self.tally_._served)
            by_name = found or have_moved(self.feature_names_in_.tolist(), table.names)
        if not table.positional and (by_name or not table.names):
            return table
        if len(table.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if had_names or not table.positional:
            warn(f"X has {_MISMATCHES[had_names, table.positional]}; columns are taken by position")
            positions = [f"x{i}" for i in range(self.n_features_in_)]
            table.rename(list(self.feature_names_in_) if had_names else positions)
        elif table.labels != self._labels:
            table.align(table.names, self._labels)
        return table

    # skl2onnx looks for these three on a class that is not its own, so nothing has to register.

    def onnx_parser(self) -> Any:
        """For skl2onnx."""
        return importlib.import_module("catenc._export.skl2onnx").declare_output

    def onnx_shape_calculator(self) -> Any:
        """For skl2onnx."""
        return importlib.import_module("catenc._export.skl2onnx").set_shape

    def onnx_converter(self) -> Any:
        """For skl2onnx."""
        return importlib.import_module("catenc._export.skl2onnx").convert

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tally_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32" if self.dtype in _NARROW else "float64"]
        return tags


def note_columns(estimator: Any, table: Table) -> None:
    estimator.n_features_in_ = len(table.names)
    if not table.positional:
        estimator.feature_names_in_ = np.array(table.names, dtype=object)
    elif hasattr(estimator, "feature_names_in_"):
        del estimator.feature_names_in_


def checked_names(estimator: Any, input_features: Any) -> list[Any]:
    given = list(input_features)
    if hasattr(estimator, "feature_names_in_") and given != list(estimator.feature_names_in_):
        raise ValueError("input_features is not equal to feature_names_in_")
    if len(given) != estimator.n_features_in_:
        raise ValueError(
            "input_features should have length equal to number of features "
            f"({estimator.n_features_in_}), got {len(given)}"
        )
    return given


def _float(dtype: Any) -> type:
    if dtype in _NARROW:
        return np.float32
    if dtype in ("float64", np.float64, float, None):
        return np.float64
    raise ValueError(f"dtype must be float64 or float32, not {dtype!r}")


def _names_out(outputs: list[str], passed: list[str]) -> NDArray[np.object_]:
    if passed and (shared := set(passed).intersection(outputs)):
        raise ValueError(
            f"column {quoted(min(shared))} is passed through, but an output has its name; drop the "
            "column, or give the feature another name="
        )
    return np.array(outputs + passed, dtype=object)


def _roles(y: Any, groups: Any, folds: Any, sample_weight: Any) -> dict[Role, Any]:
    return {Role.y: y, Role.groups: groups, Role.folds: folds, Role.sample_weight: sample_weight}
