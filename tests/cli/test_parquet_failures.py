"""Parquet that cannot be read, flags that cannot apply, and runs that are cut short."""

import resource
import signal
import subprocess
import time
import venv
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import PROGRAM, catenc, write

ROWS = pa.table({"shop": ["A", "B"] * 500, "city": [f"city {i}" for i in range(1000)]})


@pytest.fixture(autouse=True)
def parts(scratch):
    Path("t").mkdir()
    for name in ("t/0.parquet", "t/1.parquet"):
        pq.write_table(ROWS, name, write_page_checksum=True)
    write("out.parquet", "old")


def assert_nothing_was_written():
    assert Path("out.parquet").read_bytes() == b"old"
    assert not list(Path().rglob(".catenc*"))


def refusal(*words, status=1, **options):
    messages = catenc(*words, "-o", "out.parquet", status=status, **options).messages
    assert messages.startswith("catenc: error: ") and messages.count("\n") == 1, messages
    assert_nothing_was_written()
    return messages


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: b"", lambda data: data[:900] + b"\0\1" + data[902:]],
    ids=["cut", "empty", "page"],
)
def test_a_damaged_part_is_named(model, damage):
    write("t/1.parquet", damage(Path("t/1.parquet").read_bytes()))
    assert "error: t/1.parquet: this Parquet file is damaged" in refusal("transform", model, "t")


@pytest.mark.parametrize("plaintext_footer", [False, True])
def test_an_encrypted_file(model, plaintext_footer):
    from pyarrow.parquet import encryption

    class Keys(encryption.KmsClient):
        def wrap_key(self, key, _):
            return key.hex()

    properties = encryption.CryptoFactory(lambda _: Keys()).file_encryption_properties(
        encryption.KmsConnectionConfig(),
        encryption.EncryptionConfiguration(
            "footer", column_keys={"column": ["city"]}, plaintext_footer=plaintext_footer
        ),
    )
    pq.write_table(ROWS, "t/1.parquet", encryption_properties=properties)
    assert "t/1.parquet: this Parquet file is encrypted" in refusal("transform", model, "t")
    Path("t/1.parquet").rename("no-suffix")
    assert "this Parquet file is encrypted" in refusal("transform", model, "no-suffix")


@pytest.mark.parametrize(
    ("table", "how"),
    [
        (ROWS.drop_columns("city"), 'it lacks the column "city"'),
        (ROWS.append_column("n", ROWS["shop"]), 'it has a further column "n"'),
        (pa.table({"shop": [1], "city": ["a"]}), 'column "shop" is int64, not string'),
    ],
)
def test_parts_whose_schemas_differ(model, table, how):
    pq.write_table(table, "t/1.parquet")
    wanted = f"t/1.parquet: its schema differs from that of t/0.parquet: {how};"
    assert wanted in refusal("transform", model, "t")


def test_folders_that_are_no_table(model):
    Path("t/_delta_log").mkdir()
    assert "Delta" in refusal("transform", model, "t")
    assert "holds no Parquet file" in refusal("transform", model, "t/_delta_log")


def test_csv_is_not_called_damaged(model):
    write("t/1.csv", "shop,city\nA,Lyon\n")
    assert "1.csv: this file is not Parquet, and a folder" in refusal("transform", model, "t")
    Path("t/1.csv").rename("rows.parquet")
    assert "not Parquet, despite its name" in refusal("transform", model, "rows.parquet")
    catenc("transform", model, write("pare", "PARENT,shop,city\n1,A,COMPARE"))


@pytest.mark.parametrize("kind", ["INTERVAL", "VARIANT"])
def test_a_type_that_would_become_bare_bytes_is_not_copied(model, kind):
    duckdb.sql(f"select 'A' shop, 'Lyon' city, '3 days'::{kind} \"a b\"").write_parquet(
        "in.parquet"
    )
    assert f'column "a b" has the type {kind}, ' in refusal("transform", model, "in.parquet")
    catenc("transform", model, "in.parquet", "--keep", "shop")


def test_a_value_that_has_no_text_names_its_column(model):
    far = pa.array([[2**30]], pa.list_(pa.date32()))
    pq.write_table(ROWS.slice(0, 1).append_column("far", far), "in.parquet")
    messages = catenc("transform", model, "in.parquet", status=1).messages
    assert 'in.parquet: column "far" cannot be written as text' in messages


def test_csv_is_not_written_under_a_name_for_parquet(model):
    Path("t/0.parquet").rename("rows")
    for output in ("rows", "out.PQ", "out.parquet.gzip"):
        messages = catenc("transform", model, "rows", "-o", output, status=2).messages
        assert f'"{output}" would be written as CSV' in messages


def test_a_bad_value_names_its_part_and_row():
    pq.write_table(pa.table({"shop": ["A", None], "city": ["a", "b"]}), "t/1.parquet")
    messages = refusal("fit", "t", "-f", "count(shop, missing=error)")
    assert "error: t/1.parquet, data row 2: " in messages
    messages = refusal("fit", "t", "-f", "count(weather)")
    assert messages.endswith('t: there is no column "weather"; the table has "shop", "city"\n')


@pytest.mark.parametrize(
    "flag", ["--delimiter=;", "--skip-rows=1", "--no-header", "--encoding=utf-16", "--totals=drop"]
)
def test_a_flag_for_csv_is_refused(model, flag):
    wanted = f'{flag.partition("=")[0]} is for CSV, but "t" is Parquet'
    assert wanted in refusal("transform", model, "t", flag, status=2)


def test_the_delimiter_is_that_of_a_csv_output(model):
    Path("t/0.parquet").rename("no-suffix")
    text = catenc("transform", model, "no-suffix", "--delimiter", ";", "--keep", "shop").text
    assert text.startswith("shop;shop_count;city_target\nA;4;")


def test_no_output_may_replace_or_join_the_parts(model):
    for output in ("t/1.parquet", "t/../t/new.parquet"):
        result = catenc("transform", model, "t", "-o", output, status=2)
        assert "whose files are the input's parts" in result.messages


def test_names_that_parquet_cannot_repeat(model):
    write("twice.csv", "shop,city,x,x\nA,Lyon,1,2\n")
    assert '2 columns named "x"' in refusal("transform", model, "twice.csv")
    pq.write_table(ROWS.append_column("shop_count", ROWS["shop"]), "clash.parquet")
    assert 'already has a column "shop_count"' in refusal("transform", model, "clash.parquet")


def test_a_full_disk(model):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    messages = refusal("transform", model, "t", preexec_fn=limit)
    assert 'error: cannot write "out.parquet": File too large' in messages


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_half_written(model, number):
    """The pipe stays open, so the run cannot end before the signal comes."""
    command = [PROGRAM, "transform", model, "-", "-o", "out.parquet"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        run.stdin.write(b"shop,city\n" + b"A,Lyon\n" * 100_000)
        run.stdin.flush()
        while not list(Path().glob(".catenc*")) and run.poll() is None:
            time.sleep(0.01)
        run.send_signal(number)
        assert run.wait(60) == -number
        assert run.stderr.read() == b""
    assert_nothing_was_written()


@pytest.mark.parametrize("module", ["sitecustomize", "numpy"])
def test_ctrl_c_while_python_starts_prints_nothing(model, module):
    write(f"{module}.py", "import os, signal; os.kill(os.getpid(), signal.SIGINT)")
    result = catenc(
        *["transform", model, "t", "-o", "out.parquet"],
        status=-signal.SIGINT,
        env={"PYTHONPATH": str(Path.cwd())},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert result.messages == ""
    assert_nothing_was_written()


def test_a_part_that_changes_is_noticed():
    from catenc._parquet.reading import ParquetTable

    table = ParquetTable(Path("t"))
    assert not table.has_changed()
    pq.write_table(ROWS, "t/2.parquet")
    assert table.has_changed()


def test_what_to_install(model):
    venv.create("bare")
    bare = {"CATENC_PYTHON": "bare/bin/python", "PYTHONPATH": ""}
    wanted = 'pip install "catenc[parquet]"'
    assert wanted in refusal("transform", model, "t", status=2, env=bare)
    write("pyarrow.py", "raise ImportError('No module named pyarrow')")
    hidden = {"PYTHONPATH": str(Path.cwd())}
    assert wanted in refusal("transform", model, "t", status=2, env=hidden)
    write("pyarrow.py", "__version__ = '20.0.0'")
    assert "pyarrow 21 or later" in refusal("transform", model, "t", status=2, env=hidden)
    catenc("transform", model, "train.csv", env=bare)
    wrong = refusal("transform", model, "t", status=2, env={"CATENC_PYTHON": "./absent"})
    assert 'CATENC_PYTHON is "./absent", which cannot be run' in wrong


def test_no_slow_library_is_loaded(model):
    Path("t/k=1").mkdir()
    for part in Path("t").glob("*.parquet"):
        part.rename(Path("t/k=1", part.name))
    loaded = catenc("transform", model, "t", env={"PYTHONVERBOSE": "1"}).messages
    assert "import 'pyarrow.parquet'" in loaded
    for name in ("pandas", "sklearn", "scipy", "pyarrow.dataset"):
        assert f"import '{name}'" not in loaded


def test_memory_follows_a_batch_and_not_a_row_group(model):
    def peak(rows):
        noise = np.random.default_rng(0).random((4, rows))
        keys = ROWS.take(np.arange(rows) % 1000)
        table = pa.table([*keys.columns, *noise], [*keys.column_names, *"abcd"])
        pq.write_table(table, "big.parquet", row_group_size=rows, compression="none")
        command = ["time", "-f", "%M", PROGRAM, "transform", model, "big.parquet", "--threads=1"]
        done = subprocess.run([*command, "-qo", "out.parquet"], capture_output=True, check=True)
        return int(done.stderr) * 1024, Path("big.parquet").stat().st_size

    (small, small_file), (large, large_file) = peak(400_000), peak(2_400_000)
    assert large - small < (large_file - small_file) / 2
