"""A fitted model."""

import functools
import math
import os
from collections.abc import Iterable
from numbers import Real
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from catenc import _core, _matrices
from catenc._audit import Audit
from catenc._batches import Batch, Cutter, batches, thread_count
from catenc._reports import Counts, Report, Topic, counts, facts, records, warn
from catenc._rows import row_values as row_values
from catenc._scalars import plain_cell, plain_value, unreadable
from catenc._sources import Table
from catenc._tables import open_table
from catenc._text import printable, quoted

FilePath = str | os.PathLike[str]

_VALUES_A_COLUMN = 24  # to add a column to a batch takes as long as to list so many values


def _key_width(table: Report) -> int:
    """The keys are text or missing, and the counts follow them."""
    return next(place for place, (_, cells) in enumerate(table) if isinstance(cells[0], float))


class _Rows(_core.RowEncoder):
    """encode_row with counters of its own."""

    def _row_key(self, place: int, value: Any) -> object:
        return plain_value(value)


class Model(_core.RowEncoder):
    """A frozen map from keys to values, which threads may share.

    Get one from `catenc.load`, an encoder's `model_`, or `Tally.freeze`.

    Examples
    --------
    >>> import catenc
    >>> model = catenc.Encoder(["count(shop)"]).fit({"shop": [7, 7, 8]}).model_
    >>> model.encode_row({"shop": "7"})
    [2.0]
    >>> model.categories("shop")
    ['7', '8']
    """

    __module__ = "catenc"

    def __init__(self, handle: _core.Handle) -> None:
        inputs, self._output_count, usual_width = _core.model_shape(handle)
        row_encoder = _core.encoder_create(handle)
        super().__init__(row_encoder, tuple(inputs))
        self._handle, self._inputs, self._row_encoder = handle, inputs, row_encoder
        self._cutter = Cutter(inputs, usual_width)

    @property
    def inputs(self) -> list[str]:
        """The columns that the model reads."""
        return list(self._inputs)

    @property
    def outputs(self) -> list[str]:
        """The name of each output column."""
        return list(self._outputs)

    @functools.cached_property
    def _outputs(self) -> list[str]:
        return dict(_core.model_report(self._handle, Topic.OUTPUTS))["name"]

    @property
    def features(self) -> list[str]:
        """The features, as they could be written again."""
        return [row["feature"] for row in self.summary()]

    def summary(self) -> list[dict[str, Any]]:
        """For each feature: its categories, the share seen once, m, the prior and its rules."""
        return records(_core.model_report(self._handle, Topic.FEATURES))

    @property
    def facts(self) -> dict[str, Any]:
        """The rows and options of the fit, the kind of target, and its positive class."""
        return facts(_core.model_report(self._handle, Topic.FACTS))

    @property
    def row_counts(self) -> Counts:
        """For each feature, the rows that `encode_row` has met: all, unseen and missing."""
        return counts(_core.encoder_report(self._row_encoder, Topic.COUNTERS))

    def categories(self, column: str) -> list[Any]:
        """A column's keys in sorted order, with None for missing. Those of "a*b" are tuples."""
        table = _core.model_categories(self._handle, column)
        keys = [cells for _, cells in table[: _key_width(table)]]
        return keys[0] if len(keys) == 1 else list(zip(*keys, strict=True))

    def table(self, column: str) -> dict[str, list[Any]]:
        """The keys of a column, cross or derived key, with their counts and each feature's values.

        Examples
        --------
        >>> import catenc
        >>> model = catenc.Encoder(["frequency(shop)"]).fit({"shop": list("AAAB")}).model_
        >>> model.table("shop")
        {'shop': ['A', 'B'], 'count': [3.0, 1.0], 'shop_frequency': [0.75, 0.25]}
        """
        table = _core.model_categories(self._handle, column)
        width, names = _key_width(table), [name for name, _ in table]
        columns: dict[str, list[Any]] = {}
        for place, (name, cells) in enumerate(table):
            while name in columns or (place == width and name in names[place + 1 :]):
                name += "_"
            columns[name] = (
                cells if place < width else [math.nan if c is None else c for c in cells]
            )
        return columns

    def embedding(self, column: str, feature: str | None = None) -> tuple[list[Any], Any]:
        """The keys of a column of `affinity`, as in `categories`, and an array of their vectors.

        `feature` is the name of that feature, and is needed where several have the column.

        Examples
        --------
        >>> import catenc
        >>> rows = {"user": list("aabbc"), "item": [1, 2, 1, 2, 1]}
        >>> encoder = catenc.Encoder(["affinity(user*item, rank=2)"]).fit(rows, [5, 1, 1, 5, 4])
        >>> keys, vectors = encoder.model_.embedding("user")
        >>> keys, vectors.shape
        (['a', 'b', 'c'], (3, 2))
        """
        keys, *factors = (
            cells for _, cells in _core.model_embedding(self._handle, column, feature)
        )
        return keys, np.column_stack(factors)

    @overload
    def transform(
        self,
        X: Any,
        return_counts: Literal[False] = False,
        *,
        sparse_output: bool = False,
        n_jobs: int | None = None,
    ) -> Any: ...
    @overload
    def transform(
        self,
        X: Any,
        return_counts: Literal[True],
        *,
        sparse_output: bool = False,
        n_jobs: int | None = None,
    ) -> tuple[Any, Counts]: ...
    def transform(
        self,
        X: Any,
        return_counts: bool = False,
        *,
        sparse_output: bool = False,
        n_jobs: int | None = None,
    ) -> Any:
        """Encode new rows as a float64 array, or as a SciPy CSR matrix, with a column an output.

        With `return_counts`, also return each feature's counts of rows, unseen and missing.
        """
        values, encoder = self._transform(open_table(X), sparse_output, n_jobs)
        if return_counts:
            return values, counts(_core.encoder_report(encoder, Topic.COUNTERS))
        return values

    def _transform(
        self,
        table: Table,
        sparse_output: bool,
        n_jobs: int | None,
        dtype: Any = np.float64,
        unseen_in_new_groups: Iterable[tuple[str, float]] = (),
    ) -> tuple[Any, _core.Handle]:
        if table.rows is None:
            table.check_order(gives_rows=True)
        is_plain = not sparse_output and dtype is np.float64
        if (done := self._by_rows(table) if is_plain else None) is not None:
            thread_count(n_jobs)  # a bad one is refused however few the rows
            encoder, values = done
        else:
            encoder, parts = _core.encoder_create(self._handle), self._cutter.cut(table)
            values = self._encode(encoder, None, parts, table.rows, sparse_output, n_jobs, dtype)
        for column, share in unseen_in_new_groups:
            _core.encoder_expect_new_groups(encoder, column.encode(errors="surrogateescape"), share)
        for message in _core.encoder_warnings(encoder):
            warn(message)
        return values, encoder

    def audit(self, X: Any = None, *, max_unseen: float | None = None) -> Audit:
        """Find where the features may mislead and, given new rows, how those differ from the pool.

        The result has not `passed` if a column's share of unseen rows is above `max_unseen`.

        Examples
        --------
        >>> import catenc
        >>> model = catenc.Encoder(["count(city)"]).fit({"city": ["Paris", "paris"]}).model_
        >>> [found["check"] for found in model.audit() if found["level"] == "warning"]
        ['twins', 'collisions']
        """
        if max_unseen is not None and not (
            isinstance(max_unseen, Real) and 0 <= float(max_unseen) <= 1
        ):
            raise ValueError(
                f"max_unseen must be a share from 0 to 1, such as 0.05: {max_unseen!r}"
            )
        audit = _core.audit_create(self._handle)
        for batch in batches(open_table(X), self._inputs) if X is not None else ():
            _core.audit_add(audit, batch.handle)
        shares, results = _core.audit_report(audit, math.nan if max_unseen is None else max_unseen)
        return Audit(records(results), records(shares))

    def save(self, path: FilePath) -> None:
        """Write the file that every front end reads. A failure leaves an older file as it was."""
        _core.model_save(self._handle, os.fsencode(path))

    def to_sql(self, dialect: str, source: str, *, view: str = "encoded", check: Any = None) -> str:
        """A script that makes lookup tables, and a view of the source's columns and the features.

        `dialect` is "duckdb", "postgres" or "sqlite", and `source` is a table's or a view's name.
        The rows of `check` are run on that database, and a ValueError lists any that differ.

        Examples
        --------
        >>> import catenc, sqlite3
        >>> model = catenc.Encoder(["count(shop)"]).fit({"shop": ["A", "A", "B"]}).model_
        >>> database = sqlite3.connect(":memory:")
        >>> _ = database.execute("CREATE TABLE orders AS SELECT 'A' AS shop")
        >>> _ = database.executescript(model.to_sql("sqlite", "orders"))
        >>> database.execute("SELECT * FROM encoded").fetchall()
        [('A', 2.0)]
        >>> database.close()
        """
        from catenc._export.targets import to_sql

        return to_sql(self._handle, dialect, source, view, check, self._quiet_transform)

    def to_onnx(self, *, integers: Iterable[str] = (), check: Any = None) -> Any:
        """An `onnx.ModelProto` of standard operators, whose output is the matrix of `transform`.

        Each column is an input of shape (rows, 1): int64 if it is in `integers`, and otherwise
        text, in which "" is missing. The rows of `check` are run on onnxruntime, and a ValueError
        lists any that differ.

        Examples
        --------
        >>> import catenc
        >>> model = catenc.Encoder(["count(shop)"]).fit({"shop": ["A", "A", "B"]}).model_
        >>> [given.name for given in model.to_onnx(check={"shop": [" A", "new", ""]}).graph.input]
        ['shop']
        """
        from catenc._export.targets import to_onnx

        return to_onnx(self._handle, integers, check, self._quiet_transform)

    def _quiet_transform(self, table: Table) -> Any:
        """With no warnings, since the training rows are as good a check as any."""
        encoder, parts = _core.encoder_create(self._handle), self._cutter.cut(table)
        return self._encode(encoder, None, parts, table.rows, False, None)

    @functools.cached_property
    def _codes(self) -> list[tuple[int, Any, list[float]]]:
        """For a model of labels, each one's first code, its codes' ids, and its rules' codes."""
        found = []
        for place, row in enumerate(self.summary()):
            start, ids = _core.model_label_ids(self._handle, place)
            rules = row["unseen"].replace("rare", "-1"), row["missing"]
            numbers = [float(rule) for rule in rules if rule not in ("error", "category")]
            found.append((start, np.frombuffer(ids, np.uint32), numbers))
        return found

    def _keys_of(self, place: int, codes: Any) -> Any:
        start, ids, of_rules = self._codes[place]
        met, positions = np.unique(codes, return_inverse=True)
        is_own = (met >= start) & (met < start + len(ids)) & (met == np.floor(met))
        for code in met[~is_own]:
            if code not in of_rules and not math.isnan(code):
                raise ValueError(f"{code:g} is not a code of column {quoted(self._inputs[place])}")
        keys, own = np.empty(len(met), object), ids[(met[is_own] - start).astype(np.intp)]
        keys[is_own] = _core.model_label_keys(self._handle, place, own.tobytes())
        return keys[positions]

    def _by_rows(self, table: Table) -> tuple[_core.Handle, Any] | None:
        """Encodes a few rows as encode_row does, if that is quicker than to make columns of them.

        An error is left for the columns to meet again, since they can name its row.
        """
        most = _VALUES_A_COLUMN * len(self._inputs) // (self._output_count or 1)
        if not table.rows or table.rows > most:
            return None
        try:
            if (rows := table.listed_rows(self._inputs)) is None:
                return None
            encoder = _core.encoder_create(self._handle)
            values = list(map(_Rows(encoder, tuple(self._inputs)).encode_row, rows))
        except (TypeError, ValueError):
            return None
        return encoder, np.array(values, np.float64, order="F")

    def _encode(
        self,
        encoder: _core.Handle,
        training: _core.Handle | None,
        parts: Iterable[Batch],
        rows: int | None,
        sparse_output: bool,
        n_jobs: int | None,
        dtype: Any = np.float64,
    ) -> Any:
        threads = thread_count(n_jobs)

        def write(batch: Batch, matrix: Any) -> None:
            _core.encoder_transform(encoder, training, batch.handle, threads, matrix)

        if sparse_output and dtype is not np.float64:
            # The core's sparse rows are float64, so it judges the codes on no dense ones.
            try:
                write(Batch(_core.batch_of_nothing(), 0), np.empty((0, self._output_count), dtype))
            except ValueError as error:
                if "float32" in str(error):
                    raise
            return self._encode(encoder, training, parts, rows, True, n_jobs).astype(dtype)
        if sparse_output:
            encode = functools.partial(_core.encoder_transform_sparse, encoder, training)
            blocks = (encode(batch.handle, threads) for batch in parts)
            return _matrices.sparse(blocks, self._output_count)
        if self._output_count > _core.MAX_DENSE_OUTPUTS:  # refused before any room is taken
            write(Batch(_core.batch_of_nothing(), 0), np.empty((0, self._output_count)))
        return _matrices.dense(parts, rows, self._output_count, write, dtype)

    def _row_values(self, row: Any) -> tuple[Any, ...]:
        return row_values(row, self._inputs)

    @functools.cached_property
    def _takes_lists(self) -> list[bool]:
        uses = records(_core.model_report(self._handle, Topic.INPUTS))
        single = {u["column"] for u in uses if u["role"] == "key" and u["read_as"] != "list"}
        return [name not in single for name in self._inputs]

    def _row_key(self, place: int, value: Any) -> object:
        try:
            return (plain_cell if self._takes_lists[place] else plain_value)(value)
        except TypeError as error:
            raise unreadable(self._inputs[place], error) from None

    def __getstate__(self) -> bytes:
        return _core.model_save(self._handle, None)

    def __setstate__(self, state: bytes) -> None:
        Model.__init__(self, _core.model_from_bytes(state))

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """The older protocols would try to copy the C base class. They can hold this form too."""
        return super().__reduce_ex__(2)

    def __repr__(self) -> str:
        features = self.features
        shown = ", ".join(features[:5]) + (f" and {len(features) - 5} more" * (len(features) > 5))
        return f"<catenc.Model of {self.facts['rows']:,} rows: {printable(shown)}>"
