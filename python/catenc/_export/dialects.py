"""What each database spells in its own way.

A script does not know its source's column types. So each expression here takes a column of any
type: it goes through text, and asks the type at run time. Every method takes and gives SQL.
"""

import functools
import math
import re
from collections.abc import Callable
from typing import ClassVar

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_BLANKS = " \t\n\v\f\r"
_ZERO_FRACTION = "'^-?(0|[1-9][0-9]*)[.]0+$'"
_ISO_DATE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


def name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _plain_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Dialect:
    """The part that DuckDB and PostgreSQL share."""

    title: ClassVar[str]
    double: ClassVar[str] = "DOUBLE PRECISION"
    value_type: ClassVar[str] = double
    opening: ClassVar[list[str]] = []
    most_columns: ClassVar[float] = math.inf
    most_joins: ClassVar[float] = math.inf
    longest_name: ClassVar[int | None] = None  # in bytes
    ignores_case: ClassVar[bool] = True
    # How `type_of` spells them.
    floats: ClassVar[list[str]]
    decimal: ClassVar[str]

    def string(self, text: str) -> str:
        """A literal. Control characters are spelt out, since a shell may drop or obey them."""
        raise NotImplementedError

    def holds(self, text: str) -> bool:
        return True

    def number(self, value: float) -> str:
        """A literal for a column of `value_type`, with the very bits. NaN is NULL."""
        if math.isnan(value):
            return "NULL"
        return _plain_string(repr(value).replace("inf", "Infinity"))

    def constant(self, value: float) -> str:
        return f"CAST({self.number(value)} AS {self.double})"

    def text(self, value: str) -> str:
        """The column's own collation might take "A" for "a"."""
        return f'(CAST({value} AS TEXT) COLLATE "C")'

    def trimmed(self, value: str) -> str:
        return f"trim({self.text(value)}, {self.string(_BLANKS)})"

    def type_of(self, value: str) -> str:
        raise NotImplementedError

    def matches(self, text: str, pattern: str) -> str:
        raise NotImplementedError

    def has_zero_fraction(self, text: str) -> str:
        """LIKE is far quicker than a pattern, and rules out most keys."""
        return f"{text} LIKE '%.%0' AND {self.matches(text, _ZERO_FRACTION)}"

    def typed_keys(self, value: str) -> list[tuple[str, str]]:
        """Conditions and keys, for the types whose text is not their key."""
        text, kind = self.text(value), self.type_of(value)
        cases = []
        for type_ in self.floats:
            number = f"CAST({text} AS {type_})"
            # A wide number prints small numbers and exponents as the core does.
            other = f"replace(CAST(CAST({text} AS {self.double}) AS TEXT), 'Infinity', 'inf')"
            key = (
                f"CASE WHEN {number} = 'NaN' THEN NULL WHEN {number} = trunc({number}) AND "
                f"abs({number}) < {self.constant(2.0**63)} "
                f"THEN CAST(CAST({number} AS BIGINT) AS TEXT) ELSE {other} END"
            )
            cases.append((f"{kind} = '{type_}'", key))
        shortened = f"rtrim(rtrim({self.decimal_text(text)}, '0'), '.')"
        cases.append((f"{kind} LIKE '{self.decimal}%' AND {text} LIKE '%.%'", shortened))
        return cases + self.time_keys(value)

    def decimal_text(self, text: str) -> str:
        return text

    def time_keys(self, value: str) -> list[tuple[str, str]]:
        raise NotImplementedError

    def prefix(self, text: str, length: int, complaint: str) -> str:
        return f"substr({text}, 1, {length})"

    def as_double(self, value: str, complaint: str) -> str:
        """NULL for a blank or NaN. The database's own error for other text is clear enough."""
        return f"nullif(CAST(nullif({self.trimmed(value)}, '') AS {self.double}), 'NaN')"

    def time_part(self, part: str, value: str, complaint: str) -> str:
        """In UTC. The fraction goes first, since a database may round it up to the next hour."""
        text = self.time_text(value)
        whole = f"regexp_replace({text}, '[.,][0-9]+', '')"
        has_zone = self.matches(text, "'^.{11}.*[-+ZzUG]'")
        field = "isodow" if part == "weekday" else part
        time = f"CASE WHEN {has_zone} THEN {self.in_utc(whole)} ELSE CAST({whole} AS TIMESTAMP) END"
        return (
            f"CASE WHEN {self.matches(text, f'{chr(39)}^{_ISO_DATE}{chr(39)}')} "
            f"THEN CAST(extract({field} FROM {time}) AS BIGINT) "
            f"WHEN {text} <> '' THEN {self.error(complaint, value, 'BIGINT')} END"
        )

    def time_text(self, value: str) -> str:
        return self.trimmed(value)

    def in_utc(self, text: str) -> str:
        raise NotImplementedError

    def error(self, complaint: str, value: str, type_: str) -> str:
        """Stops the query. The value in its message keeps a planner from doing so beforehand."""
        return self.raised(
            f"{self.string(complaint + ': ')} || coalesce({self.text(value)}, '')", type_
        )

    def raised(self, message: str, type_: str) -> str:
        raise NotImplementedError

    def chain(self, first: str, steps: list[Callable[[str], str]]) -> str:
        """Each step makes an expression of the one before.

        A step names its input many times, so it is given a variable. Given the input's own text,
        the whole would grow exponentially.
        """
        return functools.reduce(lambda value, step: self.bound(value, step("v")), steps, first)

    def bound(self, value: str, body: str) -> str:
        """The body, in which `v` is the value."""
        raise NotImplementedError

    def indexes(self, table: str, columns: list[str]) -> list[str]:
        return []


class DuckDB(Dialect):
    title = "DuckDB"
    floats: ClassVar[list[str]] = ["DOUBLE", "FLOAT"]
    decimal = "DECIMAL"

    def string(self, text: str) -> str:
        if _CONTROL.search(text):
            return f"decode(from_hex('{text.encode().hex()}'))"
        return _plain_string(text)

    def type_of(self, value: str) -> str:
        return f"typeof({value})"

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {pattern})"

    def decimal_text(self, text: str) -> str:
        """A DECIMAL(2, 2) prints as .50."""
        return rf"regexp_replace({text}, '^(-?)[.]', '\10.')"

    def time_keys(self, value: str) -> list[tuple[str, str]]:
        def key(text: str) -> str:
            return f"regexp_replace(replace({text}, ' ', 'T'), 'T00:00:00$', '')"

        text, kind = self.text(value), self.type_of(value)
        return [
            (f"{kind} = 'TIMESTAMP WITH TIME ZONE'", key(self.text(self.in_utc(text)))),
            (f"{kind} LIKE 'TIMESTAMP%'", key(text)),
        ]

    def in_utc(self, text: str) -> str:
        return f"make_timestamp(epoch_us(CAST({text} AS TIMESTAMPTZ)))"

    def raised(self, message: str, type_: str) -> str:
        return f"error({message})"

    def bound(self, value: str, body: str) -> str:
        """DuckDB allows no subquery in the condition of an outer join."""
        return f"([{body} FOR v IN [{value}]])[1]"


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    opening: ClassVar[list[str]] = ["SET LOCAL client_encoding = 'UTF8'"]
    most_columns = 1600
    longest_name = 63
    ignores_case = False
    floats: ClassVar[list[str]] = ["double precision", "real"]
    decimal = "numeric"

    def string(self, text: str) -> str:
        """An E string means the same under any standard_conforming_strings."""
        if "\\" not in text and not _CONTROL.search(text):
            return _plain_string(text)
        escaped = _CONTROL.sub(lambda c: f"\\x{ord(c[0]):02x}", text.replace("\\", "\\\\"))
        return "E" + _plain_string(escaped)

    def holds(self, text: str) -> bool:
        return "\0" not in text

    def trimmed(self, value: str) -> str:
        return "b" + super().trimmed(value)

    def type_of(self, value: str) -> str:
        return f"CAST(pg_typeof({value}) AS TEXT)"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {pattern}"

    def time_text(self, value: str) -> str:
        """JSON has ISO 8601 under any DateStyle."""
        return f"btrim(to_json({value}) #>> '{{}}', {self.string(_BLANKS)})"

    def time_keys(self, value: str) -> list[tuple[str, str]]:
        def key(time: str) -> str:
            return f"regexp_replace({self.time_text(time)}, 'T00:00:00$', '')"

        kind = self.type_of(value)
        return [
            (f"{kind} = 'timestamp with time zone'", key(self.in_utc(self.time_text(value)))),
            (f"{kind} IN ('timestamp without time zone', 'date')", key(value)),
        ]

    def in_utc(self, text: str) -> str:
        return f"(CAST({text} AS TIMESTAMPTZ) AT TIME ZONE 'UTC')"

    def raised(self, message: str, type_: str) -> str:
        """Plain SQL cannot raise, but a failed cast shows its text."""
        return f"CAST({message} AS {type_})"

    def bound(self, value: str, body: str) -> str:
        """OFFSET keeps the planner from writing the value into the body after all."""
        return f"(SELECT {body} FROM (SELECT {value} AS v OFFSET 0) AS step)"

    def indexes(self, table: str, columns: list[str]) -> list[str]:
        """A B-tree refuses a key of more than 2,700 bytes."""
        method = "hash" if len(columns) == 1 else "btree"
        index = f"CREATE INDEX ON {name(table)} USING {method} ({', '.join(columns)})"
        return [index, f"ANALYZE {name(table)}"]


class SQLite(Dialect):
    title = "SQLite"
    double = "REAL"
    value_type = ""  # a REAL column would turn -0 into 0
    most_columns = 2000
    most_joins = 63
    _TIME_PARTS: ClassVar[dict[str, str]] = {
        "hour": "%H", "weekday": "%w", "day": "%d", "month": "%m", "year": "%Y",
    }  # fmt: skip

    def string(self, text: str) -> str:
        if _CONTROL.search(text):
            return f"CAST(x'{text.encode().hex()}' AS TEXT)"
        return _plain_string(text)

    def number(self, value: float) -> str:
        """SQLite may misread a decimal's last bit. An integer times powers of two is exact."""
        if math.isnan(value):
            return "NULL"
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        if value.is_integer() and abs(value) < 1e15:
            return repr(value)
        fraction, exponent = math.frexp(value)
        sign, shift = ("*", exponent - 53) if exponent > 53 else ("/", 53 - exponent)
        powers = [62] * (shift // 62) + [shift % 62]
        return f"({int(fraction * 2**53)} * 1.0" + "".join(f" {sign} {2**p}" for p in powers) + ")"

    def constant(self, value: float) -> str:
        return self.number(value)

    def text(self, value: str) -> str:
        return f"(CAST({value} AS TEXT) COLLATE BINARY)"

    def has_zero_fraction(self, text: str) -> str:
        return (
            f"{text} GLOB '*[0-9].*0' AND ltrim(rtrim({text}, '0'), '-0123456789') = '.' AND "
            f"{text} NOT GLOB '?*-*' AND ltrim({text}, '-') NOT GLOB '0[0-9]*'"
        )

    def typed_keys(self, value: str) -> list[tuple[str, str]]:
        whole = f"CAST({value} AS INTEGER)"
        spellings = [f"printf('%!.{digits}g', {value})" for digits in (15, 16, 17)]
        shortest = "".join(f"WHEN CAST({s} AS REAL) = {value} THEN {s} " for s in spellings[:2])
        other = f"lower(replace(CASE {shortest}ELSE {spellings[2]} END, '.0e', 'e'))"
        key = f"CASE WHEN {value} = {whole} THEN CAST({whole} AS TEXT) ELSE {other} END"
        return [(f"typeof({value}) = 'real'", key)]

    def prefix(self, text: str, length: int, complaint: str) -> str:
        """SQLite counts characters only up to a NUL, so it cannot cut after one."""
        is_cut_short = f"length({text}) < {length} AND instr({text}, char(0))"
        return (
            f"CASE WHEN {is_cut_short} THEN {self.error(complaint, text, '')} "
            f"ELSE {super().prefix(text, length, complaint)} END"
        )

    def as_double(self, value: str, complaint: str) -> str:
        """A cast reads any text as a number. A comparison with one converts only what is one."""
        text = self.trimmed(value)
        return (
            f"CASE WHEN typeof({value}) <> 'text' THEN {value} "
            f"WHEN CAST({text} AS NUMERIC) = {text} THEN CAST({text} AS REAL) "
            f"WHEN lower({text}) NOT IN ('', 'nan') THEN {self.error(complaint, value, '')} END"
        )

    def time_part(self, part: str, value: str, complaint: str) -> str:
        text = self.trimmed(value)
        whole = f"substr({text}, 1, 19) || ltrim(substr({text}, 20), '.0123456789')"
        # The modifier makes 24:00 the next day.
        number = f"CAST(strftime('{self._TIME_PARTS[part]}', {whole}, '+0 days') AS INTEGER)"
        if part == "weekday":
            number = f"({number} + 6) % 7 + 1"
        return (
            f"CASE WHEN {text} GLOB '{_ISO_DATE}*' AND date({whole}) NOT NULL THEN {number} "
            f"WHEN {text} <> '' THEN {self.error(complaint, value, '')} END"
        )

    def raised(self, message: str, type_: str) -> str:
        """A view cannot raise, but the error for a bad JSON path shows its text."""
        return f"json_extract('{{}}', {message})"

    def chain(self, first: str, steps: list[Callable[[str], str]]) -> str:
        """Side by side, since SQLite's parser may have a stack of only 100 entries.

        OFFSET keeps the planner from writing each step into the next.
        """
        if not steps:
            return first
        fence = "LIMIT 1 OFFSET 0"
        tables = [f"step0(v) AS (SELECT {first} {fence})"]
        tables += [
            f"step{i + 1}(v) AS (SELECT {step('v')} FROM step{i} {fence})"
            for i, step in enumerate(steps)
        ]
        return f"(WITH {', '.join(tables)} SELECT v FROM step{len(steps)})"

    def indexes(self, table: str, columns: list[str]) -> list[str]:
        return [
            f"CREATE UNIQUE INDEX {name(table + '_key')} ON {name(table)} ({', '.join(columns)})"
        ]


DIALECTS: dict[str, Dialect] = {"duckdb": DuckDB(), "postgres": PostgreSQL(), "sqlite": SQLite()}


def dialect_of(asked: str) -> Dialect:
    spelt = {"postgresql": "postgres", "sqlite3": "sqlite"}.get(
        str(asked).lower(), str(asked).lower()
    )
    if spelt not in DIALECTS:
        raise ValueError(f"there is no dialect {asked!r}; use duckdb, postgres or sqlite")
    return DIALECTS[spelt]
