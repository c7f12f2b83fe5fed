import importlib.util
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
import polars as pl
import pytest
from catenc import _evaluate_command
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ.get("CATENC_PROGRAM", ROOT / "build/catenc")
QUICK = {"estimator": LogisticRegression(), "n_splits": 2}


def orders(rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    shop = rng.zipf(1.3, rows) % 400
    x = rng.normal(size=rows)
    y = rng.random(rows) < 1 / (1 + np.exp(-x - np.where(shop % 2, 1.5, -1.5)))
    table = {"shop": [f"s{s}" for s in shop], "x": x, "t": rng.integers(0, 100, rows)}
    return pd.DataFrame(table | {"row": np.arange(rows), "y": y.astype(int)})


def cell(report, name, part="all", share=None):
    table = report.table
    is_mix = table["asked_share"].isna() if share is None else table["asked_share"] == share
    (record,) = table[(table["features"] == name) & (table["slice"] == part) & is_mix].to_dict(
        "records"
    )
    return record


@pytest.fixture(scope="module")
def report():
    sets = {"<b>$means$": ["target(shop)"], "_count": ["count(shop)"]}
    return catenc.evaluate(orders(), "y", sets, keep=["x"], unseen_share=[0, 0.25, 0.5], **QUICK)


def test_shares_are_reached_and_slices_add_up(report):
    for share in (0, 0.25, 0.5):
        rows = {
            part: cell(report, "_count", part, share)["rows"] for part in set(report.table["slice"])
        }
        assert rows["all"] == rows["seen"] + rows["unseen"]
        assert rows["seen"] == rows["frequent"] + rows["rare"]
        assert rows["unseen"] / rows["all"] == cell(report, "_count", "all", share)["unseen_share"]
        assert rows["unseen"] / rows["all"] == pytest.approx(share, abs=0.005)
    assert cell(report, "_count", "unseen", 0)["note"] == "no rows"
    assert cell(report, "<b>$means$", "frequent", 0)["verdict"] == "better"


def test_the_page_and_the_figure_keep_names_as_text(report, tmp_path):
    page = report.to_html(tmp_path / "report.html")
    assert page == (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;$means$" in page and "<b>$means$" not in page
    assert "http://" not in page and "https://" not in page and "equal counts collide" in page
    assert "<html" not in report._repr_html_()
    assert [text.get_text().strip() for text in report.plot().legends[0].texts] == [
        "no feature",
        "<b>$means$",
        "_count",
    ]
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_a_given_test_is_scored_as_by_hand():
    train, test = orders(), orders(seed=1)
    encoder = catenc.Encoder(["target(shop)"])
    model = LogisticRegression().fit(encoder.fit_transform(train, "y"), train["y"])
    chances = model.predict_proba(encoder.transform(test))[:, 1]
    is_rare = test["shop"].map(train["shop"].value_counts()).between(1, 9)
    found = catenc.evaluate(
        pl.from_pandas(train), "y", {"t": encoder}, test=(test, test["y"]), **QUICK
    )
    assert cell(found, "t")["score"] == pytest.approx(roc_auc_score(test["y"], chances))
    assert cell(found, "t", "rare")["score"] == pytest.approx(
        roc_auc_score(test["y"][is_rare], chances[is_rare])
    )
    assert cell(found, "no feature")["score"] == 0.5
    assert 0.01 < cell(found, "t")["high"] - cell(found, "t")["score"] < 0.05


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), DecisionTreeClassifier(random_state=0)]
)
def test_the_usual_auc_is_scikit_learns(estimator):
    options = {"estimator": estimator, "test": (orders(60, seed=1), "y")}
    own, theirs = (
        catenc.evaluate(orders(200), "y", ["count(shop)"], scoring=scoring, **options).table
        for scoring in (None, get_scorer("roc_auc"))
    )
    pd.testing.assert_frame_equal(own, theirs, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("split", [{}, {"groups": "t"}, {"time": "t"}, {"unseen_share": 0.4}])
def test_no_held_out_row_reaches_a_fit(split, monkeypatch):
    table, fitted, trained, tested = orders(), [], [], []
    fit = catenc.Encoder._fit

    def spy(self, X, *rest, **options):
        fitted.append(set(X.index))
        return fit(self, X, *rest, **options)

    class Spy(LogisticRegression):
        def fit(self, X, y):
            trained.append(set(X[:, 0]))
            return super().fit(X[:, 1:], y)

        def decision_function(self, X):
            tested[len(trained) - 1 :] = [set(X[:, 0])]
            return super().decision_function(X[:, 1:])

    monkeypatch.setattr(catenc.Encoder, "_fit", spy)
    catenc.evaluate(
        table, "y", ["target(shop)"], keep=["row", "x"], estimator=Spy(), n_splits=2, **split
    )
    assert len(fitted) == 2 and fitted == trained[2:]
    for train, test in zip(trained, tested, strict=True):
        assert test and not train & test
        times = [set(table["t"][list(map(int, rows))]) for rows in (train, test)]
        assert "groups" not in split or not times[0] & times[1]
        assert "time" not in split or max(times[0]) < min(times[1])


@pytest.mark.parametrize("seed", range(4))
def test_a_noise_id_is_no_gain(seed):
    table = orders(seed=seed).assign(id=np.random.default_rng(seed + 9).integers(0, 500, 1200))
    sets = {"target": ["target(id)", "count(id)"], "label": ["label(id)"]}
    found = catenc.evaluate(table, "y", sets, keep=["x"] * (seed % 2), unseen_share=0.25, **QUICK)
    assert "better" not in set(found.table["verdict"])
    assert not any("is best" in finding for finding in found.findings)


def test_the_experiments_training_rows_show_both_faults():
    spec = importlib.util.spec_from_file_location(
        "experiment", ROOT / "examples/unseen_experiment.py"
    )
    experiment = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(experiment)
    names = ["label, first appearance", "target, unknown=prior", "target, unknown=0"]
    sets = {name: experiment.SETS[name] for name in names}
    train, _ = experiment.world(3600, 0)
    options = {"keep": ["x1", "x2"], "estimator": experiment.TREES, "n_splits": 3}
    words = "\n".join(catenc.evaluate(train, "y", sets, unseen_share=[0, 0.5], **options).findings)
    assert '"label, first appearance" gets worse as the unseen share grows' in words
    assert '"label, first appearance" is worse than the baseline' in words
    assert "crosses the baseline at about" in words
    assert '"target, unknown=prior" is best' in words and '"target, unknown=0" by 0.0' in words


def test_windowed_features_go_through_a_history():
    table = orders().assign(y=lambda rows: (rows["t"] // 10 + (rows["shop"] == "s1")) % 2)
    sets = {
        "recent": ["target(shop, window=2, m=1, prior=0.5)", "count(shop)"],
        "frozen": ["target(shop)"],
    }
    found = catenc.evaluate(table, "y", sets, time="t", **QUICK)
    assert cell(found, "recent")["score"] > cell(found, "frozen")["score"] + 0.15
    with pytest.raises(ValueError, match="needs a split by time"):
        catenc.evaluate(table, "y", sets)


def test_other_targets_and_the_usual_sets():
    table = orders(400)[["shop", "x", "y"]]
    classes = np.where(table["shop"] == "s1", "a", np.where(table["x"] > 0, "b", "c"))
    found = catenc.evaluate(table.to_dict("list"), classes, unseen_share=0.1, **QUICK)
    assert "neg_log_loss" in str(found) and "Encoded: shop\n" in str(found)
    assert cell(found, "target + count", share=0.1)["verdict"] == "better"
    amounts = table["x"] + 3 * (table["shop"] == "s1")
    found = catenc.evaluate(table, amounts, ["target(shop)"], estimator=Ridge(), n_splits=2)
    assert "r2" in str(found) and cell(found, "features")["score"] > 0.4


def test_the_share_can_come_from_new_rows():
    new = {"shop": ["s1", "s2", "s3", "opened today"]}
    found = catenc.evaluate(orders(), "y", ["count(shop)"], unseen_share=new, **QUICK)
    assert set(found.table["asked_share"]) == {0.25}


def test_what_cannot_be_scored_or_reached_says_why():
    table = pd.DataFrame({"shop": ["A"] * 200 + list(range(30)), "y": [0, 1] * 100 + [1] * 30})
    found = catenc.evaluate(table, "y", ["count(shop)"], unseen_share=0.9, **QUICK)
    assert cell(found, "features", "unseen", 0.9)["note"] == "only one class"
    assert np.isnan(cell(found, "features", "unseen", 0.9)["score"])
    assert found.findings[0] == "An unseen share of 90% could not be reached; the nearest was 30%."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["count(shpo)"]}, 'did you mean "shop"'),
        ({"features": ["count(y)"]}, "is the target"),
        ({"keep": ["shop"], "columns": ["t"]}, "kept as a number"),
        ({"unseen_share": [25]}, "from 0 to 1"),
        ({"groups": "t", "time": "t"}, "only one"),
        ({"features": ["shop"]}, r"write one such as target\(shop\), or list it in columns"),
        ({"features": {"none": None}}, "a set has no features"),
        ({"time": np.arange(1200)}, "time must be the name of a column"),
        ({"n_splits": KFold(2)}, "n_splits must be a whole number, not a KFold"),
        ({"estimator": "linear"}, "estimator must be a model"),
        ({"unseen_share": "25%"}, "such as 0.25"),
        ({"unseen_share": {"city": ["Nice"]}}, "in the new rows"),
        ({"test": (orders()[:0], "y")}, "test has no rows"),
        ({"scoring": "auc"}, 'no scorer "auc".* such as roc_auc'),
        ({"scoring": "roc_auc", "estimator": Ridge()}, "cannot score .* continuous target"),
        ({"scoring": roc_auc_score}, "wrap a metric in make_scorer"),
        ({"features": ["count(shop, unknown=error)"]}, '^column "shop" has the unseen key'),
        ({"features": {"gaps": ["count(shop, unknown=nan)"]}}, 'in the set "gaps"'),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        catenc.evaluate(orders(), "y", **(QUICK | {"features": ["count(shop)"]} | options))


def test_a_missing_extra_names_its_install():
    code = "import sys; sys.modules['jinja2'] = None; import catenc; catenc.evaluate"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "catenc[report]"' in done.stderr


def test_the_command_reads_files_as_fit_does(tmp_path):
    table = orders(600).assign(
        t=lambda rows: pd.Timestamp("2024-01-01") + pd.to_timedelta(rows["t"], "D")
    )
    table.to_csv(tmp_path / "clean.csv", index=False)
    saved = table.rename(columns=str.upper).to_csv(
        index=False, sep=";", decimal=",", date_format="%d/%m/%Y"
    )
    (tmp_path / "saved.csv").write_text(f"Orders\n\n{saved};;;;\n")
    flags = [
        "--target",
        "y",
        "--keep",
        "x",
        "--time",
        "t",
        "--estimator",
        "linear",
        "--splits",
        "2",
    ]
    flags += [
        "--set",
        "=recent",
        "count(shop, window=7d)",
        "--csv",
        "-",
        "-o",
        tmp_path / "page.html",
    ]
    path = {"PATH": str(Path(sys.executable).parent)}
    outputs = [
        subprocess.run(
            [PROGRAM, "evaluate", tmp_path / name, *flags],
            capture_output=True,
            text=True,
            env=os.environ | path,
            check=True,
        ).stdout
        for name in ("clean.csv", "saved.csv")
    ]
    assert outputs[0] == outputs[1] and "\n'=recent," in outputs[0]
    assert (tmp_path / "page.html").read_text().startswith("<!doctype html>")
    absent = subprocess.run([PROGRAM, "evaluate"], capture_output=True, text=True, env={"PATH": ""})
    assert absent.returncode == 2 and "pip install" in absent.stderr


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs it in this process, on a table with one label that is NA."""
    table = orders(60).astype({"y": object})
    table.loc[4, "y"] = "NA"
    table.assign(z=table["row"].mask(table["row"] == 9, "?")).to_csv(
        tmp_path / "t.csv", index=False
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CATENC_PROGRAM", str(PROGRAM))
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(flags):
        usual = "evaluate t.csv --target y -f count(shop) --estimator linear --splits 2"
        monkeypatch.setattr(sys, "argv", f"{usual} --missing NA {flags}".split())
        try:
            status = _evaluate_command.main()
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("", 1, r"t.csv, row 5 of the data: the target .* --skip-unlabelled leaves"),
        ("--skip-unlabelled --keep z", 1, r"no target: 1.\n.* row 10 of the data: .* --missing"),
        ("--skip-unlabelled --set s count(shop,unknown=error)", 1, 'in the set "s"'),
        ("--set count(shop)", 2, "--set takes a name and then features"),
        ("--set a count(shop) --set a label(shop)", 2, 'two sets are named "a"'),
        ("-o out --csv ./out", 2, "have one file"),
    ],
)
def test_the_commands_errors_name_the_place_and_the_flag(command, flags, status, message):
    found, _, said = command(flags)
    assert found == status and re.search(message, said)


def test_the_command_writes_to_a_pipe_and_to_parquet(command):
    status, page, _ = command("--skip-unlabelled -o - --csv scores.parquet")
    assert status == 0 and page.startswith("<!doctype html>") and page.endswith("</html>\n")
    assert "<td>LogisticRegression</td>" in page
    assert pd.read_parquet("scores.parquet")["rows"].max() == 59
