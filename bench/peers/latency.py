"""W5: encode the first row of a frame of ten columns."""

from __future__ import annotations

import polars as pl

from bench.data import Job, M


def target_maps(frame: pl.DataFrame) -> tuple[dict[str, pl.DataFrame], float]:
    mu = float(frame["y"].to_numpy().mean())
    e = (pl.col("y").sum() + M * mu) / (pl.len() + M)
    return {c: frame.group_by(c).agg(e=e) for c in frame.drop("y").columns}, mu


def w5_python_dict(frame: pl.DataFrame) -> Job:
    maps, mu = target_maps(frame)
    dicts, row = [dict(m.iter_rows()) for m in maps.values()], frame.drop("y").row(0)
    return lambda: [m.get(key, mu) for m, key in zip(dicts, row)]  # noqa: B905 (a check would slow it)


def w5_polars_replace(frame: pl.DataFrame) -> Job:
    maps, mu = target_maps(frame)
    lookups = [pl.col(c).replace_strict(m[c], m["e"], default=mu) for c, m in maps.items()]
    row = frame.head(1)
    return lambda: row.select(lookups)


def w5_sklearn_target(frame: pl.DataFrame) -> Job:
    from sklearn.preprocessing import TargetEncoder

    x = frame.drop("y").to_numpy()
    fitted = TargetEncoder(smooth=M).fit(x, frame["y"].to_numpy())
    return lambda: fitted.transform(x[:1])


def w5_ce_mestimate(frame: pl.DataFrame) -> Job:
    from category_encoders import MEstimateEncoder

    x = frame.drop("y").to_pandas()
    fitted, row = MEstimateEncoder(cols=list(x), m=M).fit(x, frame["y"].to_numpy()), x.head(1)
    return lambda: fitted.transform(row)
