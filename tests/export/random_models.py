"""Seeded models of every kind that can be exported, and new rows that are spelt carelessly."""

import random
import warnings

import catenc
import numpy as np
from catenc import _core
from catenc._language import features_text, options_text

COLUMNS = ["shop", 'it\'s "b"; --\\', "città 100%", "id"]
KEYS = [
    "A", "a", "B", "O'Brien", '"', "''", "\\", "\\'", "'); DROP TABLE t; --", "$$", "/*", "%s",
    "?", ":x", "a b", "a\tb", "a\r\nb", "\\x41", "é", "e\u0301", "日本", "🙂", "\u00a0A", "\x1b[0m",
    "7", "-7", "0", "007", "7.5", "7.50", "+7", "1e3", "7.", ".0", "7.0.0", "7-1.0", "07.0",
    "true", "false", "None", "nan", "NULL", "NA", "=", "=A", "9223372036854775808", "x" * 3000,
    "a\0b", "abcd\0e",
]  # fmt: skip
RESPELT = [
    " A", "A ", "\t\n a \r\n\v\f", " " * 21 + "a b" + " " * 19, "a\tb\t", "7.0", " -7.000 ", "-0",
    "-0.0", "0.0", "True", " TRUE", "False", "FALSE", "tRUE", "9223372036854775808.0", " NA ",
    "", " ", "\t", None, "never seen", "8.0", "1", "--7.0",
]  # fmt: skip
TIMES = [
    "2024-03-03", "2024-02-29 23:59:59.9999999", "2024-12-31T23:30:00-02:00", " 1969-07-20T20:17Z",
    "2023-01-01T00:10:00+05:30", "2024-03-04 24:00:00", "2025-06-07 08:09:10", "", None,
]  # fmt: skip
NUMBERS = [
    "-3", "0", "0.1", "0.10000000149011612", "0.1000001", " 18 ", "18.5", "1e3", "", None, "nan",
]  # fmt: skip
BINS = "bin(x, [0, 0.1, 18, 65])"
SQL_TERMS = [f"{part}(ts)" for part in ("hour", "weekday", "day", "month", "year")]
SQL_TERMS += ["prefix(shop, 2)", "prefix(id, 3)", "bin(hour(ts), [5, 11])", "prefix(year(ts), 3)"]
KINDS = {
    "count": ["", "log=true", "unit=id"],
    "frequency": [""],
    "label": ["", "order=count", "order=random", "start=1"],
    "target": ["", "m=3"],
    "woe": ["m=2"],
    "onehot": ["", "drop=first"],
    **{kind: ["of=amount"] for kind in ("sum", "mean", "std", "min", "max", "median")},
    "quantile": ["of=amount, q=0.3"],
}


def written(name):
    return '"' + name.replace('"', '""') + '"'


def _feature(chance, kind, terms, number):
    parts = chance.sample(terms, chance.choice([1, 1, 2, 3]))
    unknown = chance.choice(["", "unknown=nan", "unknown=-2.5", "unknown=rare"])
    missing = chance.choice(["", "", "missing=nan", "missing=-9"])
    pooling = chance.choice(["", "min_count=3", "max_categories=5"])
    pooling = "max_categories=6" if kind == "onehot" and len(parts) > 1 else pooling
    options = [chance.choice(KINDS[kind]), unknown, missing, pooling, f"name=f{number}"]
    return f"{kind}({', '.join(['*'.join(parts), *filter(None, options)])})"


def random_model(seed, terms=(), left_out=()):
    """A model, and columns of text or None for it. Seeds 0 to 5 meet each option of the fit."""
    chance = random.Random(seed)
    is_exact, is_multiclass, has_gaps = seed % 3 == 1, seed % 4 == 3, seed % 2 == 0

    def rows(count, keys, times, numbers):
        keys = [key for key in keys if key not in left_out]
        columns = {name: chance.choices(keys, k=count) for name in COLUMNS}
        columns["id"] = chance.choices(["1", "2", "-3", "1234", "1239", *keys[-3:]], k=count)
        columns["shop"][: len(keys)] = keys
        return columns | {
            "ts": chance.choices(times, k=count),
            "x": chance.choices(numbers, k=count),
        }

    pool = [*KEYS, "", "7.0", " A"] if has_gaps or is_exact else KEYS
    train = rows(200, pool + [None] * has_gaps, TIMES[2 : 9 if has_gaps else 6], NUMBERS[:8])
    train["amount"] = [chance.gauss(0, 1) * 10.0 ** chance.randint(-320, 80) for _ in range(200)]
    y = chance.choices(["no", "yes", "it's"][: 2 + is_multiclass], k=200)
    terms = [*map(written, COLUMNS), *terms]
    kinds = [kind for kind in KINDS if not (is_multiclass and kind == "woe")]
    features = [_feature(chance, kind, terms, i) for i, kind in enumerate(kinds)]
    features += [f"count({term}, name=t{i})" for i, term in enumerate(terms)]
    features += ["text(shop, unknown=prior)"]
    options = {"keys": "exact" if is_exact else "canonical"}
    options |= {"missing": ["NA", "-3"]} if seed % 6 in (2, 5) else {}
    model = fitted(features, train, y, **options)
    new = rows(120, [*KEYS, *RESPELT], TIMES, NUMBERS)
    return model, {name: new[name] + train[name][:60] for name in model.inputs}


def expected(model, columns):
    with warnings.catch_warnings(action="ignore", category=catenc.CatencWarning):
        return model.transform(columns)


def assert_same_bits(found, wanted):
    found = np.asarray(found, np.float64)
    np.testing.assert_array_equal(found, wanted, strict=True)
    np.testing.assert_array_equal(*(np.signbit(own) & (own == 0) for own in (found, wanted)))


def fitted(features, columns, y=None, **options):
    """The options are the core's, since only the command line and C have missing=."""
    with warnings.catch_warnings(action="ignore", category=catenc.CatencWarning):
        tally = catenc.Tally.__new__(catenc.Tally)
        tally._adopt(_core.tally_create(features_text(features), options_text(options)))
        return tally.add(columns, y).freeze()
