"""What people read: errors that say what to do, no false alarms, and names that stay text."""

import os
import subprocess
import warnings
from pathlib import Path

import catenc
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

PROGRAM = os.environ.get("CATENC_PROGRAM", Path(__file__).parents[2] / "build/catenc")
NASTY = "a\x1b[2J\u202e\\n\nb"
SHOWN = r"a\x1b[2J\xe2\x80\xae\n\x0ab"


def message_of(call, error=ValueError):
    with pytest.raises(error) as raised:
        call()
    return str(raised.value)


def run(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=True)


@pytest.mark.parametrize("lateness", [None, 0, "1s"])
@pytest.mark.parametrize(
    ("old", "new", "late_by"),
    [
        ("2024-03-01T09:00", "2024-03-01T12:00", "3h"),
        ("2024-03-01T09:00", "2024-03-01T10:30", "90m"),
        ("2024-03-01T09:00:00.25", "2024-03-01T09:00:02", "1.75s"),
        ("2024-01-01T00:00:01", "2024-03-01T12:00", "about 61d"),
        (-5, 12.5, "17.5"),
    ],
)
def test_a_late_event_is_told_the_lateness_that_takes_it(old, new, late_by, lateness):
    def serve_both(lateness):
        history = catenc.History(
            ["count(k, window=1000d)"],
            "t",
            None if isinstance(old, str) else "s",
            lateness=lateness,
        )
        history.serve({"k": "A", "t": new})
        return history.serve({"k": "A", "t": old})

    needed = late_by.removeprefix("about ")
    said = message_of(lambda: serve_both(lateness), catenc.TooLateError)
    assert f"by {late_by};" in said and f"lateness={needed} would have taken it" in said
    assert serve_both(needed) == [0]


def test_a_late_question_is_told_it_too():
    history = catenc.History(["count(k, window=5)"], "t", "ms", lateness=2)
    history.record({"k": ["A", "A"], "t": [0, 100]})
    said = message_of(lambda: history.encode_row(["A", 60]), catenc.TooLateError)
    assert "by 40;" in said and "lateness=40 would" in said


@pytest.mark.parametrize(
    ("call", "start", "given"),
    [
        (lambda: catenc.History("count(k)", "t", lateness="soon"), "lateness", "soon"),
        (lambda: catenc.History("count(k)", "t", late="skip"), "late", "skip"),
        (lambda: catenc.History("count(k)", "t", time_unit="sec"), "time_unit", "sec"),
        (lambda: catenc.History("count(k)", "t", max_jump="1M"), "max_jump", '"1M"'),
        (lambda: catenc.Tally("count(k)", cv=1), "cv", "1"),
        (lambda: catenc.Tally("count(k)", random_state=-1), "random_state", "-1"),
        (lambda: catenc.Encoder("auto", cv=1).fit({"k": ["a", "a"]}), "cv", "1"),
    ],
)
def test_a_bad_option_is_named_as_its_argument_and_alone(call, start, given):
    said = message_of(call)
    assert said.startswith(f"{start} ") and said.endswith(f"(given {start}={given})")
    assert "\n" not in said and "keys=" not in said


def test_a_feature_that_one_side_lacks_is_named():
    short, long = catenc.Tally(["count(k)"]), catenc.Tally(["count(k)", "label(k)"])
    for said in (message_of(lambda: short.merge(long)), message_of(lambda: long.merge(short))):
        assert 'one has 2 features, and the other only 1, without "label(k)"' in said


def test_a_list_of_names_is_not_taken_for_a_short_column():
    table = {"k": list("abc"), "y": [0, 1, 1], "z": [1, 0, 1]}
    encoder = catenc.Encoder(["target(k)"])
    assert "as in y='y', and name any" in message_of(lambda: encoder.fit(table, ["y", "z"]))
    assert "as in groups='z'" in message_of(lambda: encoder.fit(table, "y", groups=["z"]))
    assert "y has 2 rows" in message_of(lambda: encoder.fit(table, ["y", "n"]))
    history = catenc.History(["target(k)"], time="z")
    assert "as in y='y'" in message_of(lambda: history.replay(table, ["y", "z"]))


def test_times_as_keys_are_told_to_use_their_parts():
    days = pd.date_range("2024-01-01", periods=60)
    with pytest.warns(catenc.CatencWarning, match=r'"ts" holds times: 30 of its 30 .* weekday\(\)'):
        model = catenc.Encoder(["count(ts)"]).fit({"ts": days[:30]}).model_
    advice = {found["check"]: found["advice"] for found in model.audit()}
    assert "weekday()" in advice["id_like"]
    model = catenc.Encoder(["count(ts)"]).fit({"ts": days[:30].repeat(3)}).model_
    with pytest.warns(catenc.CatencWarning, match=r"later ones are always new.* weekday\(\)"):
        model.transform({"ts": days[30:]})
    advice = {found["check"]: found["advice"] for found in model.audit({"ts": days[30:]})}
    assert "weekday()" in advice["unseen"]
    with pytest.warns(catenc.CatencWarning, match="looks like an id"):
        catenc.Encoder(["count(n)"]).fit({"n": np.arange(20240101, 20240131)})


def test_encode_row_says_how_to_give_a_row():
    model = catenc.Encoder(["count(shop)"]).fit({"shop": ["A"]}).model_
    assert model.encode_row(row=["A"]) == [1]
    for call in (lambda: model.encode_row(shop="A"), lambda: model.encode_row("A", "B")):
        assert "one argument: a dict with the keys ('shop',)" in message_of(call, TypeError)


def test_the_audit_names_the_cross_and_gives_no_empty_advice(tmp_path):
    model = catenc.Encoder(["count(a*b)", "count(b)"]).fit({"a": list("xxyy"), "b": [1] * 4}).model_
    audit = model.audit({"a": ["x", "new"], "b": [2, 1]}, max_unseen=0.1)
    unseen = {found["column"]: found for found in audit if found["check"] == "unseen"}
    assert [unseen[name]["level"] for name in ("a", "b", "a*b")] == ["failure", "failure", "note"]
    assert 'used only in the cross "a*b" (100% unseen)' in unseen["a"]["finding"]
    assert "cross" not in unseen["b"]["finding"]
    model.save(tmp_path / "model")
    for printed in (str(audit), run("audit", tmp_path / "model").stdout):
        assert printed.rstrip().splitlines()[-1].startswith("  the model file takes")


def test_ids_that_auto_leaves_out_are_printed_as_unused(tmp_path):
    table = pd.DataFrame({"shop": list("AABB"), "user_id": [1, 1, 2, 3]})
    with pytest.warns(catenc.CatencWarning, match="look like ids"):
        choices = catenc.Encoder("auto").fit(table).choices_
    table.to_csv(tmp_path / "table.csv", index=False)
    printed = run("fit", tmp_path / "table.csv", "--auto", "-o", tmp_path / "model").stderr
    assert choices[1]["use"] == "ask"
    assert "user_id  no " in str(choices) and "user_id  no " in printed


def visits():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 30)
    device = patient * 2 + rng.integers(0, 2, 1200)
    ward = rng.integers(0, 8, 1200)
    return pd.DataFrame({"patient": patient, "device": device, "ward": ward}), rng.random(1200)


def test_new_groups_are_no_alarm_to_an_encoder_that_knows_the_groups():
    X, y = visits()
    encoder = catenc.Encoder(["count(patient)", "count(device)", "target(ward)"], groups="patient")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pipeline = make_pipeline(encoder, Ridge())
        cross_val_score(pipeline, X, y, groups=X["patient"], cv=GroupKFold(4), error_score="raise")


@pytest.mark.parametrize("options", [{}, {"cv": GroupKFold(3)}])
@pytest.mark.parametrize("gives_groups", [True, False])
def test_a_changed_format_is_still_an_alarm(options, gives_groups):
    X, y = visits()
    encoder = catenc.Encoder(["count(device)", "target(ward)"], **(options if gives_groups else {}))
    encoder.fit(X[:900], y[:900], groups=X["patient"].to_numpy()[:900] if gives_groups else None)
    with pytest.warns(catenc.CatencWarning) as said:
        encoder.transform(X[900:].assign(ward=lambda rows: "W" + rows["ward"].astype(str)))
    named = [str(own.message).split('"')[1] for own in said]
    assert named == (["ward"] if gives_groups else ["device", "ward"])


def test_control_characters_are_shown_one_way_everywhere():
    feature, table = f'count("{NASTY}")', {NASTY: ["A", "B"], "t": [0, 1]}
    model = catenc.Encoder([feature]).fit(table).model_
    with pytest.warns(catenc.CatencWarning) as warned:
        catenc.Encoder([feature]).fit(table, NASTY)
    shown = [repr(own) for own in (model, catenc.Tally(feature), catenc.History(feature, "t"))]
    shown += [str(warned[0].message), str(model.audit())]
    for call in (
        lambda: model.transform({"t": [1]}),
        lambda: model.encode_row({"t": 1}),
        lambda: catenc.Tally("count(k)").add(table),
        lambda: catenc.Tally([feature, "count(t)"]).add(table | {"t": [1]}),
        lambda: model.transform({NASTY: np.zeros((2, 2))}),
        lambda: model.transform({NASTY: [object()]}),
        lambda: model.categories(NASTY + "x"),
    ):
        shown.append(message_of(call, (TypeError, ValueError)))
    for text in shown:
        assert SHOWN in text and "\x1b" not in text and "\u202e" not in text, text


@pytest.mark.parametrize("name", [NASTY, "\x9b", 'e"\r"', "tab\t", "\x7f\\", "e", "\\x41"])
def test_listed_features_read_back(name, tmp_path):
    word = '"' + name.replace('"', '""') + '"'
    features = [
        f"count({word}*k)",
        f"label(k, order=[{word}, z], name=n)",
        f"count(each(k, sep={word}))",
    ]
    catenc.Encoder(features).fit({name: ["A"], "k": ["z"]}).model_.save(tmp_path / "model")
    listed = run("inspect", tmp_path / "model", "--list-features").stdout
    assert [line.isprintable() for line in listed.splitlines()] == [True] * 3
    assert catenc.Tally(listed).features == catenc.Tally(features).features


@pytest.mark.parametrize("word", [r'e"\x00"', r'e"\n"', r'e"\x4"', 'e"\\"'])
def test_a_bad_escape_is_refused(word):
    assert "a backslash opens a byte" in message_of(lambda: catenc.Tally(f"count({word})"))


def test_an_id_that_names_no_event_is_warned_of():
    def replay(ids, times):
        history = catenc.History(["count(card, window=1000)"], time="t", id="id")
        history.replay({"card": ["A"] * len(ids), "id": ids, "t": times})

    with pytest.warns(catenc.CatencWarning, match='most rows repeat an earlier row.s "id"'):
        replay([row % 7 for row in range(300)], range(300))
    with warnings.catch_warnings(action="error"):
        replay([*range(200)] * 3, [*range(200)] * 3)  # a log that was read three times
        replay([*range(300), *range(150)], range(450))  # retries with new times


def test_first_mistakes_name_the_remedy(tmp_path):
    rows = {"shop": ["A"], "ts": ["2024-03-01"]}
    encoder = catenc.Encoder(["count(shop)", "count(month(ts))"]).fit(rows)
    for name in ("ts", "ts_month_count"):
        with pytest.raises(ValueError, match=r'did you mean "month\(ts\)"'):
            encoder.model_.table(name)
    assert "use --auto, or" in message_of(lambda: catenc.Encoder(["auto"]).fit(rows))
    assert "ISO 8601 form" in message_of(lambda: encoder.transform(rows | {"ts": ["09/22/1986"]}))
    assert "table comes first" in message_of(lambda: catenc.evaluate(encoder, rows, [1]), TypeError)
    with pytest.raises(TypeError, match="position must be one whole number"):
        catenc.History(["count(shop)"], time="ts").save(tmp_path / "state", position={0: 5})
