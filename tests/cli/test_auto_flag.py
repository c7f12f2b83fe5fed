from pathlib import Path

from program import catenc, encode, long_table, refusal, write


def test_the_summary_gives_reasons_and_the_list_can_be_kept():
    table = long_table(5000).replace(",returned", ",shop_id", 1)
    chosen = encode(table, "--auto", "--target", "amount")
    assert "500 categories" in chosen.messages and "--columns A,B" in chosen.messages
    model = Path("fitted").read_bytes()
    write("list.txt", catenc("inspect", "fitted", "--list-features").data)
    assert encode(table, "--features", "list.txt", "--target", "amount").data == chosen.data
    assert Path("fitted").read_bytes() == model


def test_a_saved_file_and_named_columns():
    clean = "a,b,y\n" + "".join(f"{i % 30},x{i % 7},{i % 4}.5\n" for i in range(300))
    saved = "Orders\n\n" + clean.upper().replace("X", "x").replace(",", ";").replace(".", ",")
    flags = ("--auto", "--columns", "a,b", "--target", "y", "--features-only")
    assert encode(saved, *flags).text.replace(";", ",") == encode(clean, *flags).text
    assert "a_count" in encode(clean, *flags).text


def test_no_usable_column_and_bad_flags():
    assert "name them in --columns" in refusal("a,b\n1,1\n2,1\n1,2\n", "--auto")
    assert "do not go together" in refusal("a\nx\n", "--auto", "-f", "count(a)", status=2)
    assert "is for --auto" in refusal("a\nx\n", "--columns", "a", "-f", "count(a)", status=2)
