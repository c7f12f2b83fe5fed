"""A model as an SQL script: a table for each vocabulary, and a view that joins them to a source.

A table has one row for each spelling of a key, so a join never repeats a row. An unseen key finds
no row, and the view holds its values. Users' text appears only in quoted names and literals.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from catenc import _core
from catenc._export.dialects import Dialect, name
from catenc._export.lookups import Feature, Lookups, Term, Vocabulary, lookups_of
from catenc._export.sql_keys import FUNCTIONS, listed_key, listed_text, source_column
from catenc._reports import warn
from catenc._text import quoted

_NAME_PART = r'"(?:[^"]|"")+"|[^\s".]+'
_ROWS_A_STATEMENT = 500
_TABLE_SUFFIX = "_catenc_"


def _parts_of(source: str) -> list[str]:
    """sales.orders has a schema. Text that is no such path is one name, as it stands."""
    if not isinstance(source, str) or not source or "\0" in source:
        raise ValueError(f"the source must be the name of a table or view, not {source!r}")
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", source):
        return [source]
    parts = re.findall(_NAME_PART, source)
    return [part[1:-1].replace('""', '"') if part[0] == '"' else part for part in parts]


def inserts(table: str, rows: Iterable[Sequence[str]]) -> Iterator[str]:
    lines = (f"({', '.join(row)})" for row in rows)
    while some := list(itertools.islice(lines, _ROWS_A_STATEMENT)):
        yield f"INSERT INTO {name(table)} VALUES\n" + ",\n".join(some)


class Script:
    def __init__(self, model: _core.Handle, dialect: Dialect) -> None:
        self.dialect = dialect
        self.model: Lookups = lookups_of(model, dialect.title, FUNCTIONS)
        self._aliases = {own: f"k{i}" for i, own in enumerate(self.model.vocabularies, 1)}
        self._features: dict[Vocabulary, list[Feature]] = {own: [] for own in self._aliases}
        self._columns: dict[Feature, list[str]] = {}
        for number, feature in enumerate(self.model.features, 1):
            self._features[feature.vocabulary].append(feature)
            self._columns[feature] = [f"f{number}_{i}" for i in range(feature.values.shape[1])]
        self._check_size()
        self.outputs = self._name_outputs()

    def _check_size(self) -> None:
        dialect, model = self.dialect, self.model
        columns = len(model.inputs) + sum(len(feature.outputs) for feature in model.features)
        if columns > dialect.most_columns:
            widest = max(model.features, key=lambda feature: len(feature.outputs))
            raise ValueError(
                f"the view would have {columns:,} columns, and {dialect.title} allows "
                f"{dialect.most_columns:,}; use fewer features, or max_categories= on a one-hot "
                f"one: {quoted(widest.name)} has {len(widest.outputs):,}"
            )
        if len(model.vocabularies) > dialect.most_joins:
            raise ValueError(
                f"the view would join {len(model.vocabularies)} tables, one for each key, and "
                f"{dialect.title} allows {dialect.most_joins}; split the features between models"
            )

    def _as_stored(self, text: str) -> bytes:
        """What the database compares, of a name. Only ASCII loses its case."""
        stored = text.encode(errors="replace")[: self.dialect.longest_name]
        return stored.lower() if self.dialect.ignores_case else stored

    def _name_outputs(self) -> list[str]:
        """A database would shorten or rename some columns in silence, so that is done here."""
        taken: dict[bytes, str] = {}
        for column in self.model.inputs:
            if (other := taken.setdefault(self._as_stored(column), column)) != column:
                raise ValueError(
                    f"{self.dialect.title} cannot tell column {quoted(other)} from "
                    f"{quoted(column)}; rename one, and fit again"
                )
        wanted = [output for feature in self.model.features for output in feature.outputs]
        limit, reserved, names = self.dialect.longest_name, set(map(self._as_stored, wanted)), []
        for output in wanted:
            for suffix in itertools.chain([""], (f"_{n}" for n in itertools.count(2))):
                kept = output.encode(errors="replace")[: limit and limit - len(suffix)]
                chosen = kept.decode(errors="ignore") + suffix
                stored = self._as_stored(chosen)
                if stored not in taken and not (suffix and stored in reserved):
                    break
            taken[stored] = chosen
            names.append(chosen)
        changed = [(old, new) for old, new in zip(wanted, names, strict=True) if old != new]
        if changed:
            why = f"allows a name {limit} bytes" if limit else "ignores the case of a name"
            shown = ", ".join(f"{quoted(old)} is {quoted(new)}" for old, new in changed[:5])
            warn(
                f"the view renames {len(changed)} of the outputs, since its columns must differ "
                f"and {self.dialect.title} {why}: {shown}"
            )
        return names

    def _table(self, table: str, vocabulary: Vocabulary) -> Iterator[str]:
        dialect, features = self.dialect, self._features[vocabulary]
        rows: Iterable[tuple[list[str], int]]
        if isinstance(vocabulary, Term):
            keys, key_type = ["spelling"], 'TEXT COLLATE "C"' * (not dialect.ignores_case) or "TEXT"
            ids = {listed_text(self.model, text): id_ for text, id_ in vocabulary.ids.items()}
            ids[listed_text(self.model, None)] = vocabulary.missing_id
            rows = (([dialect.string(text)], ids[text]) for text in filter(dialect.holds, ids))
        else:
            keys, key_type = [f"part{i}" for i in range(len(vocabulary.parts))], "BIGINT"
            tuples = enumerate(vocabulary.tuples.tolist())
            rows = ((list(map(str, parts)), id_) for id_, parts in tuples)
        columns = [f"{key} {key_type} NOT NULL" for key in keys] + ["id BIGINT NOT NULL"]
        for feature in features:
            columns += [f"{own} {dialect.value_type}".strip() for own in self._columns[feature]]
        yield f"DROP TABLE IF EXISTS {name(table)}"
        yield f"CREATE TABLE {name(table)} ({', '.join(columns)})"

        def values(id_: int) -> Iterator[str]:
            return (dialect.number(x) for own in features for x in own.values[id_].tolist())

        yield from inserts(table, ([*key, str(id_), *values(id_)] for key, id_ in rows))
        yield from dialect.indexes(table, keys)

    def _join(self, table: str, vocabulary: Vocabulary) -> str:
        alias = self._aliases[vocabulary]
        if isinstance(vocabulary, Term):
            tests = [f"{alias}.spelling = {listed_key(self.dialect, self.model, vocabulary)}"]
        else:
            parts = enumerate(vocabulary.parts)
            tests = [f"{alias}.part{i} = {self._aliases[part]}.id" for i, part in parts]
        return f"LEFT JOIN {name(table)} AS {alias} ON {' AND '.join(tests)}"

    def _value(self, feature: Feature, place: int) -> str:
        dialect, vocabulary = self.dialect, feature.vocabulary
        alias = self._aliases[vocabulary]
        gaps = (f"{self._aliases[part]}.id = {part.missing_id}" for part in vocabulary.parts)
        is_missing = f"({' OR '.join(gaps)})"
        unseen, unseen_missing = map(dialect.constant, feature.values[-2:, place].tolist())

        def error(rule: str) -> str:
            shown = (
                source_column(feature.columns[0]) if len(feature.columns) == 1 else f"{alias}.id"
            )
            return dialect.error(feature.complaint(rule), shown, dialect.double)

        cases = [(is_missing, error("missing"))] if feature.stops_missing else []
        cases.append(
            (f"{alias}.id < {vocabulary.size}", f"{alias}.{self._columns[feature][place]}")
        )
        unseen = error("unknown") if feature.stops_unseen else unseen
        unseen_missing = error("unknown") if feature.stops_unseen_missing else unseen_missing
        if unseen_missing != unseen:
            cases.append((is_missing, unseen_missing))
        return f"CASE {''.join(f'WHEN {a} THEN {b} ' for a, b in cases)}ELSE {unseen} END"

    def _values(self, feature: Feature) -> Iterator[str]:
        if feature.marks is None:
            yield from (self._value(feature, place) for place in range(len(feature.outputs)))
            return
        constant, code = self.dialect.constant, self._value(feature, 0)
        fills = "".join(f"WHEN {mark} THEN {constant(n)} " for mark, n in feature.marks.items())
        for place in range(len(feature.outputs)):
            yield f"CASE {code} WHEN {place} THEN {constant(1.0)} {fills}ELSE {constant(0.0)} END"

    def statements(self, source: str, view: str) -> Iterator[str]:
        """They replace an earlier export of the same view."""
        parts = _parts_of(source)
        room = (self.dialect.longest_name or 1000) - len(_TABLE_SUFFIX) - len("10000")
        if not isinstance(view, str) or not 0 < len(view.encode()) <= room or "\0" in view:
            raise ValueError(f"the view needs a name of 1 to {room} bytes, not {view!r}")
        if self._as_stored(parts[-1]) == self._as_stored(view):
            raise ValueError(f"the source and the view are both {quoted(view)}; rename the view")
        tables = {own: f"{view}{_TABLE_SUFFIX}{i}" for i, own in enumerate(self._aliases, 1)}
        yield f"DROP VIEW IF EXISTS {name(view)}"
        for vocabulary, table in tables.items():
            yield from self._table(table, vocabulary)
        values = itertools.chain.from_iterable(map(self._values, self.model.features))
        columns = [f"{a} AS {name(b)}" for a, b in zip(values, self.outputs, strict=True)]
        yield "\n".join(
            [
                f"CREATE VIEW {name(view)} AS SELECT",
                ",\n".join(f"  {column}" for column in ["s.*", *columns]),
                f"FROM {'.'.join(map(name, parts))} AS s",
                *(self._join(table, vocabulary) for vocabulary, table in tables.items()),
            ]
        )

    def text(self, source: str, view: str) -> str:
        opening = f"-- A model from catenc {_core.VERSION}, for {self.dialect.title}.\nBEGIN"
        statements = [opening, *self.dialect.opening, *self.statements(source, view), "COMMIT"]
        return "".join(f"{statement};\n" for statement in statements)
