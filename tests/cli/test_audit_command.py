from program import catenc, long_table, write


def test_a_model_alone_shows_its_collisions_with_advice(model):
    text = " ".join(catenc("audit", model).text.split())
    assert '"B" and "C" both get 3 To do: if they behave differently' in text


def test_the_gate_exits_with_3_and_still_reports(model):
    write("new.csv", "shop,city\nA,Lyon\nD,Lyon\nB,Lyon\nC,Lyon\n")
    catenc("audit", model, "new.csv", "--max-unseen", "25%")
    result = catenc("audit", model, "new.csv", "--max-unseen", "0.2", "--csv", status=3)
    assert 'in column "shop", 25% of the new rows are unseen' in result.messages
    assert result.column("check")[result.column("level").index("failure")] == "unseen"


def test_a_gate_needs_new_rows_and_a_share(model):
    assert "give their file" in catenc("audit", model, "--max-unseen", "0.1", status=2).messages
    assert "5%" in catenc("audit", model, "train.csv", "--max-unseen", "5", status=2).messages


def test_threads_do_not_change_the_report(model):
    write("new.csv", long_table(80_000))
    one, two = (catenc("audit", model, "new.csv", "--csv", "--threads", n).data for n in (1, 2))
    assert one == two


def test_keys_and_names_stay_text():
    write("in.csv", "=a\n=b\x1b[2J\n=B\x1b[2J\n")
    catenc("fit", "in.csv", "-f", 'count("=a")', "-o", "model")
    assert b"\x1b" not in catenc("audit", "model").data
    assert set(catenc("audit", "model", "--csv").column("column")) == {"'=a", ""}


def test_a_share_at_the_limit_passes_and_one_row_more_is_shown(model):
    write("new.csv", "shop,city\n" + "A,Lyon\n" * 993 + "D,Lyon\n" * 7)
    catenc("audit", model, "new.csv", "--max-unseen", "0.7%")
    result = catenc("audit", model, "new.csv", "--max-unseen", "0.699%", status=3)
    assert "7 of 1000 rows, and the limit is 0.699%" in result.messages
