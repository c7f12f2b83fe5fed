"""catenc export, through the real program."""

import datetime
import subprocess
from pathlib import Path

import catenc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from random_models import fitted
from toolchain import BUILD

NOON = datetime.datetime(2024, 3, 1, 12)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = fitted(
        ["count(shop)", "count(id*ts)"], {"shop": ["é", None], "id": [1, 2], "ts": [NOON] * 2}
    )
    made.save("model")
    return made


def export(*words, status=0):
    done = subprocess.run([BUILD / "catenc", "export", *words], capture_output=True)
    assert done.returncode == status, done.stderr.decode()
    return done.stdout if status == 0 else done.stderr.decode()


def test_the_program_writes_what_python_makes(model):
    Path("new.csv").write_text("Orders\n\nid;Shop;ts\n1; é ;2024-03-01T12:00:00\n2.0;;\n")
    script = export(
        "model", "--sql", "sqlite", "--source", "t", "--view", "v", "--check", "new.csv"
    )
    assert script.decode() == model.to_sql("sqlite", "t", view="v")
    export("model", "--onnx", "graph", "--integers", "id", "--check", "new.csv")
    assert Path("graph").read_bytes() == model.to_onnx(integers=["id"]).SerializeToString()


def test_a_null_in_parquet_reaches_a_graph_as_missing(model):
    table = pa.table({"shop": ["é", None], "id": [1, 2], "ts": [NOON.isoformat(), None]})
    pq.write_table(table, "new.parquet")
    export("model", "--onnx", "graph", "--check", "new.parquet")
    assert Path("graph").read_bytes() == model.to_onnx().SerializeToString()


def test_a_check_reads_parquet_as_the_other_commands_do(model):
    Path("rows/id=1").mkdir(parents=True)
    Path("rows/_SUCCESS").touch()
    pq.write_table(pa.table({"TS": [NOON], "Shop": ["é"]}), "rows/id=1/part")
    words = ["model", "--source", "t", "--sql", "sqlite", "--check"]
    assert 'where "id" is 1 and "ts" is datetime' in export(*words, "rows", status=1)
    assert 'no column "id"' in export(*words, "rows/id=1/part", status=1)


def test_a_failed_check_leaves_the_old_file(model):
    pq.write_table(pa.table({"shop": ["é"], "id": [1], "ts": [NOON]}), "new.parquet")
    Path("old.sql").write_text("old")
    words = ["model", "--source", "t", "--check", "new.parquet", "-o", "old.sql"]
    assert 'row 0: where "id" is 1 and "ts" is' in export(*words, "--sql", "sqlite", status=1)
    assert Path("old.sql").read_text() == "old"


def test_mistakes_name_the_remedy(model):
    assert "--sql needs --source" in export("model", "--sql", "duckdb", status=2)
    assert "is also the input" in export("model", "--onnx", "model", status=2)
    catenc.Tally(["count(k)"]).add({"k": [1]}).save("part")
    assert "catenc merge" in export("part", "--onnx", "graph", status=1)
    assert 'error: cannot open "absent": No such' in export("absent", "--onnx", "graph", status=1)
