"""Keys that would collide under a weak hash, against random ones of the same kind and size."""

import time
import warnings

import catenc
import numpy as np
import pyarrow as pa

from bench.data import Array
from bench.harness import report


def texts(numbers: Array, form: str) -> pa.Array:
    return pa.array([form.format(number) for number in numbers.tolist()])


def best_seconds(keys: pa.Array, repeat: int) -> float:
    seconds = []
    for _ in range(repeat):
        start = time.perf_counter()
        counts = catenc.Encoder(["count(key)"]).fit_transform({"key": keys})
        seconds.append(time.perf_counter() - start)
        assert (counts == 2).all()
    return min(seconds)


def run_awkward_keys(rows: int, repeat: int) -> None:
    warnings.simplefilter("ignore", catenc.CatencWarning)
    rng = np.random.default_rng(0)
    serial = rng.permutation(np.arange(rows) // 2)
    random = rng.choice(2**62, rows, replace=False)[serial]
    families = {
        "integers": {
            "random": pa.array(random),
            "serial": pa.array(serial),
            "multiples of 2^32": pa.array(serial << 32),
            "multiples of 2^43": pa.array(serial << 43),
            "equal halves": pa.array(serial << 32 | serial),
        },
        "texts of 208 bytes": {
            "random": texts(random, "{0:016x}" * 13),
            "one prefix": texts(serial, "p" * 200 + "{:08d}"),
            "one suffix": texts(serial, "{:08d}" + "s" * 200),
            "one prefix and suffix": texts(serial, "p" * 100 + "{:08d}" + "s" * 100),
            "a repeated block": texts(serial, "k{0:07d}" * 26),
        },
    }
    for family, forms in families.items():
        seconds = {name: best_seconds(keys, repeat) for name, keys in forms.items()}
        ratios = {name: round(own / seconds["random"], 2) for name, own in seconds.items()}
        report(workload="awkward", keys=family, rows=rows, times_random=ratios)
