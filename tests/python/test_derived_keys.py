"""Parts of times and bins equal columns made by pandas, through every container and front end."""

import datetime
import io
import pickle

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from toolchain import BUILD, run

pytestmark = pytest.mark.filterwarnings("ignore::catenc.CatencWarning")

EDGES = [-0.7, 0.1, 0.3, 1]
TERMS = {
    "hour": "hour(ts)",
    "weekday": "weekday(ts)",
    "day": "day(ts)",
    "month": "month(ts)",
    "year": "year(ts)",
    "bin": f"bin(x, {EDGES})",
}
FEATURES = [
    "target(shop*{hour})",
    "label({weekday}*{bin})",
    "count({day}, unit={month})",
    "onehot({year}, missing=nan)",
    "frequency({month}, min_count=45)",
]
WINDOWS = [
    "count(shop*{hour}, window=90d)",
    "count(shop, unit={day}, window=30d)",
    "target({bin}*{weekday}, prior=0)",
]


def derived(features):
    return [feature.format(**TERMS) for feature in features]


def premade(features):
    return [feature.format(**{name: name for name in TERMS}) for feature in features]


def table_of(rows=600, has_gaps=True):
    """With each term also as a column that pandas has made."""
    rng = np.random.default_rng(rows)
    ts = pd.Series(pd.to_datetime(rng.integers(-(10**11), 10**11, rows), unit="ms", utc=True))
    x = pd.Series(rng.normal(size=rows).round(1)).mask(rng.random(rows) < 0.1)
    ts = ts.mask(rng.random(rows) < 0.1 * has_gaps)
    table = pd.DataFrame({"shop": rng.choice(["A", "B"], rows), "y": rng.integers(0, 2, rows)})
    table = table.assign(ts=ts.dt.tz_convert("Asia/Kolkata"), x=x.astype("float32"))
    table = table.assign(hour=ts.dt.hour, weekday=ts.dt.day_of_week + 1, day=ts.dt.day)
    bins = pd.Series(np.searchsorted(EDGES, x)).mask(x.isna())
    return table.assign(month=ts.dt.month, year=ts.dt.year, bin=bins)


def program(*arguments, delimiter=","):
    printed = run(BUILD / "catenc", *arguments, "--features-only", "--quiet")
    return np.genfromtxt(io.StringIO(printed), delimiter=delimiter, skip_header=1)


def in_chunks(table):
    return pa.concat_tables(pa.table(table.iloc[at : at + 77]) for at in range(0, len(table), 77))


FORMS = {
    "pandas": lambda table: table,
    "polars": pl.from_pandas,
    "chunks": in_chunks,
    "categories": lambda table: table.astype({"ts": "category", "x": "category"}),
    "chunks of levels": lambda table: pa.table(
        {
            name: own.dictionary_encode()
            for name, own in zip(table, in_chunks(table).columns, strict=True)
        }
    ),
    "objects": lambda table: table.astype(object),
    "numpy": lambda table: {**table, "ts": table.ts.dt.tz_convert(None).to_numpy("datetime64[ns]")},
    "text": lambda table: pd.read_csv(io.StringIO(table.to_csv()), dtype=str),
    "records": lambda table: pa.table(table).to_pylist(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_they_equal_columns_made_beforehand(form):
    table = table_of()
    oracle, encoder = catenc.Encoder(premade(FEATURES)), catenc.Encoder(derived(FEATURES))
    np.testing.assert_array_equal(
        encoder.fit_transform(form(table), table.y), oracle.fit_transform(table, table.y)
    )
    np.testing.assert_array_equal(encoder.transform(form(table)), oracle.transform(table))


def test_a_saved_model_serves_rows_and_files(tmp_path):
    table = table_of()
    features = [*derived(FEATURES), "hash(shop*hour(ts), buckets=64, output=index)"]
    encoder = catenc.Encoder([*features, "label(bin(x, 6))"]).fit(table, "y")
    expected = encoder.transform(table)
    table.to_csv(tmp_path / "rows.csv", index=False)
    encoder.model_.save(tmp_path / "python")
    model = catenc.load(tmp_path / "python")
    assert model.outputs[:2] == ["shop_x_ts_hour_target", "ts_weekday_x_x_bin_label"]
    for rows in (table.to_dict("records"), pl.from_pandas(table).to_dicts()):
        np.testing.assert_array_equal([model.encode_row(row) for row in rows], expected)
    run(
        BUILD / "catenc",
        "fit",
        tmp_path / "rows.csv",
        "-f",
        *encoder.features,
        "--target",
        "y",
        "-o",
        tmp_path / "cli",
    )
    assert catenc.load(tmp_path / "cli").features == encoder.features_
    for name in ("python", "cli"):
        served = program("transform", tmp_path / name, tmp_path / "rows.csv")
        np.testing.assert_array_equal(served, expected)


def test_a_history_replays_and_serves_them(tmp_path):
    table = table_of(300, has_gaps=False).sort_values("ts")
    expected = catenc.History(premade(WINDOWS), "ts").replay(table, "y")
    np.testing.assert_array_equal(
        catenc.History(derived(WINDOWS), "ts").replay(table, "y"), expected
    )
    history = catenc.History(derived(WINDOWS), "ts")
    assert history.inputs == ["shop", "x", "ts"]
    assert history.encode_row(["A", 0.5, "2024-03-01"]) == [0, 0, 0]
    for number, row in enumerate(table.to_dict("records")):
        history = pickle.loads(pickle.dumps(history)) if number == 150 else history
        assert history.encode_row(row) == expected[number].tolist()
        history.record(row, row["y"])
    table.to_csv(tmp_path / "rows.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S.%f %z")
    flags = ["--time", "ts", "--target", "y", "-f", *derived(WINDOWS)]
    values = program("history", tmp_path / "rows.csv", *flags, delimiter=";")
    np.testing.assert_array_equal(values, expected)


def test_dates_and_naive_times_are_read_as_they_stand():
    model = catenc.Tally(["label(day(ts), order=[1, 2])"]).add({"ts": ["2024-03-01"]}).freeze()
    times = [
        datetime.date(1900, 1, 2),
        datetime.datetime(2024, 5, 2, 23),
        np.datetime64("2024-05-02"),
    ]
    assert [model.encode_row([time]) for time in times] == [[1.0]] * 3
    with pytest.raises(ValueError, match=r'row 1: day cannot read "7" in column "ts".* convert'):
        model.transform({"ts": [None, 7]})


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
def test_a_count_gives_even_bins_in_any_order_or_form(dtype):
    x = np.sort(np.random.default_rng(0).lognormal(12, 1, 40_000)).astype(dtype)
    encoder = catenc.Encoder(["label(bin(x, 10))"])
    sizes = np.bincount(encoder.fit_transform({"x": x})[:, 0].astype(int))
    assert len(sizes) == 10 and abs(sizes - 4000).max() < 10
    stream = ({"x": part.astype(str)} for part in np.array_split(x[::-1], 7))
    assert catenc.Encoder(encoder.features).fit(stream).features_ == encoder.features_


def test_rows_of_no_weight_choose_no_edge():
    encoder = catenc.Encoder(["count(bin(x, 2))"])
    encoder.fit({"x": [1, 2, 3, 4, 5, 6]}, sample_weight=iter([1, 9, 0, 0, 0, 0]))
    assert encoder.features_ == ["count(bin(x, [1]))"]
    assert encoder.partial_fit({"x": [0]}).transform({"x": [1]}).tolist() == [[2.0]]


@pytest.mark.parametrize(
    "start",
    [
        catenc.Tally,
        lambda features: catenc.History(features, "t"),
        lambda features: catenc.Encoder(features).partial_fit({"x": [1, 2]}),
    ],
)
def test_without_the_whole_table_edges_are_asked_for(start):
    with pytest.raises(ValueError, match="give the edges"):
        start(["count(bin(x, 10))"])
