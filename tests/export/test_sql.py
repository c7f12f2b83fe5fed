"""Each script runs on its real database, and must give the bits of `transform`."""

import datetime
import decimal
import math
import random
import uuid

import catenc
import numpy as np
import pandas as pd
import pytest
from random_models import BINS, SQL_TERMS, assert_same_bits, expected, fitted, random_model, written


def encode(database, model, columns, type_="TEXT", source="t"):
    names = ", ".join(f"{written(name)} {type_}" for name in columns)
    database.run(f"DROP VIEW IF EXISTS encoded; DROP TABLE IF EXISTS {written(source)}")
    database.run(f"CREATE TABLE {written(source)} (place INTEGER, {names})")
    rows = [(i, *row) for i, row in enumerate(zip(*columns.values(), strict=True))]
    database.insert(written(source), rows)
    database.run(model.to_sql(database.dialect, source))
    names, rows = database.query("SELECT * FROM encoded ORDER BY place")
    assert names[: 1 + len(columns)] == ["place", *columns]
    return np.array([row[1 + len(columns) :] for row in rows], np.float64)


@pytest.mark.filterwarnings("ignore:the view renames")
@pytest.mark.parametrize("seed", range(6))
def test_random_models_give_the_same_bits(database, seed):
    left_out = {"postgres": ["a\0b", "abcd\0e"], "sqlite": ["a\0b"]}.get(database.dialect, [])
    model, columns = random_model(seed, [BINS, *SQL_TERMS], left_out)
    found = encode(database, model, columns, source="my 'table\"; --")
    assert_same_bits(found, expected(model, columns))


def test_a_key_of_many_steps_and_edges(database):
    columns = {"ts": ["2024-03-01", "1999-01-01", "NA"], "x": ["0.5", "700", "NA"]}
    edges = list(range(999))
    features = [f"label(bin(prefix(bin(x, {edges}), 2), [5]), name=a)"]
    features += [f"label(prefix(bin(prefix(year(ts), 3), {edges}), 2), name=b)"]
    model = fitted(features, columns, missing=["NA"])
    assert len(model.to_sql(database.dialect, "t")) < 500_000
    assert_same_bits(encode(database, model, columns), expected(model, columns))


def test_every_double_arrives_whole(database):
    bits = np.random.default_rng(0).integers(0, 2**64, 3000, np.uint64).view(np.float64)
    numbers = [*bits[np.abs(bits) < 1e90], 5e-324, 2.0**53 + 2, 1e15, 1e22, 1e23]
    columns = {"k": list(map(str, range(len(numbers))))}
    features = ["max(k, of=x, unknown=-0.0)", "count(k, unknown=1.7976931348623157e308)"]
    model = fitted(features, columns | {"x": numbers})
    columns["k"].append("new")
    assert_same_bits(encode(database, model, columns), expected(model, columns))


NOON = datetime.datetime(2024, 3, 1, 12, 30, 0, 250000)
TYPED = {
    "BIGINT": [7, -(2**63), 0],
    "DOUBLE PRECISION": [7.0, 0.1, 1e-5, 1 / 3, 0.1 + 0.2, 1e16, -0.0, 1e300, math.inf, math.nan],
    "REAL": [np.float32(x).item() for x in (1.5, 7, 2**24 + 2, 1.1e10, 1234567.5)],
    "BOOLEAN": [True, False],
    "DECIMAL(9, 2)": [decimal.Decimal(x) for x in ("7.00", "1.10", "100.00", "-0.05")],
    "DECIMAL(2, 2)": [decimal.Decimal(x) for x in ("0.50", "-0.25", "0.00")],
    "DATE": [NOON.date()],
    "TIMESTAMP": [NOON, NOON.replace(microsecond=0), datetime.datetime(2024, 3, 2)],
    "TIMESTAMPTZ": [
        NOON.replace(tzinfo=datetime.UTC),
        datetime.datetime(2024, 3, 2, tzinfo=datetime.UTC),
    ],
    "UUID": [uuid.UUID(int=255)],
}


@pytest.mark.parametrize("type_", TYPED)
def test_a_typed_column_finds_its_keys(database, type_):
    values = TYPED[type_]
    if database.dialect == "sqlite" and not isinstance(values[0], int | float):
        type_, values = "TEXT", list(map(str, values))  # which is how it holds them
    features = ["label(k, missing=-5)"]
    if isinstance(TYPED.get(type_, [0])[0], datetime.date):
        features += ["label(hour(k)*day(k))"]
    elif type_ not in ("BOOLEAN", "UUID", "TEXT"):
        features += ["label(bin(k, [0, 0.1, 1.5, 7]))"]
    columns = {"k": [*values, None]}
    model = fitted(features, columns)
    names = f"place INTEGER, k {type_}"
    database.run(f"CREATE TABLE t ({names})")
    database.insert("t", list(enumerate(columns["k"])))
    database.run(model.to_sql(database.dialect, "t"))
    _, found = database.query(f"SELECT {', '.join(model.outputs)} FROM encoded ORDER BY place")
    assert_same_bits(found, expected(model, columns))
    assert -1 not in expected(model, columns)


@pytest.mark.parametrize(
    ("train", "new"),
    [
        ([True, False, True], ["1", "0", "true", "2"]),
        ([1, 0, 1], ["True", "false", "1.0"]),
        (np.float32([1.6, 0.1, 1.6]), ["1.600000023841858", "1.6", "1.6000001"]),
        ([1.600000023841858, 2.5], ["1.6", "2.5"]),
    ],
)
def test_a_widened_key_gets_its_second_chance(database, train, new):
    model = fitted(["count(k)"], {"k": train})
    assert_same_bits(encode(database, model, {"k": new}), expected(model, {"k": new}))


def test_a_columns_collation_does_not_fold_keys(database):
    collation = "NOCASE"
    if database.dialect == "postgres":
        rules = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        database.run(f"CREATE COLLATION nocase ({rules})")
    model, columns = fitted(["count(k)"], {"k": ["A", "a", "a"]}), {"k": ["A", "a", "7.0"]}
    assert encode(database, model, columns, f"TEXT COLLATE {collation}").tolist() == [[1], [2], [0]]


@pytest.mark.parametrize(
    ("feature", "good", "bad", "message"),
    [
        ("count(k, unknown=error)", "A", "new", "unknown=error: new"),
        ("count(k, unknown=error)", "A", None, "unknown=error"),
        ("onehot(k*j, unknown=error)", "A", "new", "unknown=error"),
        ("count(k*j, missing=error)", "A", " ", "missing=error"),
        ("count(hour(k))", "2024-03-01", "03/01/2024", "hour cannot read"),
        ("count(hour(k))", "2024-03-01", "2460000", "hour cannot read"),
        ("count(bin(k, [1]))", "1.5", "1,5", "1,5"),
    ],
)
def test_what_stops_a_transform_stops_the_query(database, feature, good, bad, message):
    model = fitted([feature], {"k": [good], "j": ["x"]})
    assert encode(database, model, {"k": [good], "j": ["x"]}).tolist() == [[1]]
    with pytest.raises(ValueError):
        model.transform({"k": [bad], "j": ["x"]})
    with pytest.raises(database.error, match=message):
        encode(database, model, {"k": [good, bad], "j": ["x", "x"]})


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_sqlite_stops_at_a_prefix_that_holds_a_nul(database):
    columns = {"k": ["a\0b"]}
    with pytest.raises(database.error, match="prefix cannot read"):
        encode(database, fitted(["count(prefix(k, 2))"], columns), columns)


def test_a_script_replaces_its_own_view_and_no_other(database):
    database.run("CREATE TABLE t AS SELECT 'A' AS k")
    schema = "public" if database.dialect == "postgres" else "main"
    for view, rows in [("encoded", 1), ("other", 2), ("encoded", 3)]:
        model = fitted(["count(k)"], {"k": ["A"] * rows})
        database.run(model.to_sql(database.dialect, f'{schema}."t"', view=view))
    assert database.query("SELECT * FROM encoded") == (["k", "k_count"], [("A", 3)])
    assert database.query("SELECT * FROM other")[1] == [("A", 2)]


def test_names_that_a_database_would_merge_are_kept_apart(database):
    keys = ["A", "a", "a_2", "é" * 40 + "1", "é" * 40 + "2"]
    model = fitted(["onehot(k)"], {"k": keys})
    with pytest.warns(catenc.CatencWarning, match="the view renames"):
        assert encode(database, model, {"k": keys}).tolist() == np.eye(5).tolist()
    names = database.query("SELECT * FROM encoded")[0][2:]
    if database.dialect == "postgres":
        assert names[3:] == ["k_onehot_" + "é" * 27, "k_onehot_" + "é" * 26 + "_2"]
    else:
        assert names[:3] == ["k_onehot_A", "k_onehot_a_3", "k_onehot_a_2"]


def test_a_check_passes_a_typed_frame_and_leaves_nothing(database):
    frame = pd.DataFrame(
        {
            "k": ["A", " A", None, "7.0"],
            "row": [1.0, 2.5, math.nan, 1.0],
            "ts": pd.to_datetime(
                ["2024-03-01 23:30", "2024-03-02 00:00", None, "2025-01-01 05:00"]
            ),
            "b": [True, False, True, True],
        }
    )
    model = fitted(["count(k*row)", "label(weekday(ts))", "count(b)"], frame)
    checked = model.to_sql(database.dialect, "t", check=frame)
    assert checked == model.to_sql(database.dialect, "t")
    with pytest.raises(database.error):
        database.query("SELECT * FROM checked")


def test_a_check_reports_each_key_that_differs():
    """SQLite holds a timestamp as text, with a blank where its key has a T."""
    times = [NOON, NOON, NOON.replace(hour=1), None]
    model = fitted(["count(ts)", "frequency(ts)"], {"ts": times})
    with pytest.raises(ValueError, match=r"SQLite does not give .* for 2 keys") as raised:
        model.to_sql("sqlite", "t", check={"ts": times})
    _, first, second = str(raised.value).splitlines()
    assert first == f'  row 0: where "ts" is {NOON!r}, "ts_count" is 0.0, not 2.0'
    assert second.startswith("  row 2:")


def test_a_check_for_postgres_asks_for_a_server(monkeypatch):
    monkeypatch.delenv("PGHOST", raising=False)
    monkeypatch.delenv("PGSERVICE", raising=False)
    with pytest.raises(ValueError, match="name one in PGHOST"):
        fitted(["count(k)"], {"k": [1]}).to_sql("postgres", "t", check={"k": [1]})


@pytest.mark.parametrize(
    ("feature", "reason"),
    [
        ("hash(k, buckets=8, name=f)", "it hashes"),
        ("text(k, name=f)", "unknown=prior"),
        ("affinity(k*j, name=f)", "computes each row"),
        ("count(words(k), name=f)", "several keys"),
        ("count(j*folded(k), name=f)", r"folded\(\)"),
        ("count(bin(j, [1e17]), name=f)", r"2\^53"),
    ],
)
def test_what_is_no_lookup_is_refused_by_name(feature, reason):
    model = fitted(["count(k)", feature], {"k": ["a", "b"], "j": [1, 2]}, [0, 1])
    with pytest.raises(ValueError, match=f'feature "f" cannot be exported to DuckDB: .*{reason}'):
        model.to_sql("duckdb", "t")
    with pytest.raises(ValueError, match=f'feature "f" cannot be exported to ONNX: .*{reason}'):
        model.to_onnx()


def test_what_a_database_cannot_hold_is_refused():
    wide = fitted(["onehot(k)"], {"k": range(1600)})
    with pytest.raises(ValueError, match=r'1,601 columns, and PostgreSQL allows 1,600.*"k_onehot"'):
        wide.to_sql("postgres", "t")
    columns = {f"c{i}": [random.Random(i).random()] for i in range(64)}
    with pytest.raises(ValueError, match="join 64 tables"):
        fitted([f"count({name})" for name in columns], columns).to_sql("sqlite", "t")
    with pytest.raises(ValueError, match='cannot tell column "k" from "K"'):
        fitted(["count(k)", "count(K)"], {"k": [1], "K": [1]}).to_sql("duckdb", "t")
    with pytest.raises(ValueError, match="rename the view"):
        wide.to_sql("duckdb", "Encoded")
    with pytest.raises(ValueError, match="use duckdb, postgres or sqlite"):
        wide.to_sql("mysql", "t")
