"""Runs the examples in the README and in docs/, a page at a time and in order.

A page has one scratch folder, which holds a copy of examples/, and one Python namespace.

console  Lines that start with `$ ` run in one shell a block, with catenc on the PATH. A command
         goes on after a backslash or on lines that start with `> `. What follows it must be its
         output, both streams together, where `...` stands for any text. It may fail only if some
         output is shown.
python   Runs.
text     Right after a python block, is what that prints, where `...` stands for any text.
pycon    Runs as a doctest.
c        With a main(), is compiled against the library and runs. Any other is put where the page's
         program says that the examples go, if it does, and runs with it.

Other blocks, such as sh, do not run. tests/spark runs the pages that need its session.
"""

import contextlib
import doctest
import io
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from toolchain import BUILD, ROOT, STRICT, run

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
ON_SPARK = {"spark.md", "serving.md"}
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:\\\n|\n> |.)*)\n", re.MULTILINE)
# Reports a command's status, and leaves it in $? for the next.
END_OF_COMMAND = "\nstatus=$?; printf '\\0%d\\0' $status; (exit $status)\n"
C_EXAMPLES = "/* The examples below go here. */"


@dataclass
class Block:
    language: str
    text: str
    page: str
    line: int
    output: str | None


def blocks_of(page):
    text = page.read_text()
    for fence in FENCE.finditer(text):
        indent, language, body = fence.groups()
        body = re.sub(f"^{indent}", "", body, flags=re.MULTILINE)
        line = text.count("\n", 0, fence.start()) + 1
        if language in RUNNERS:
            after = FENCE.match(text, fence.end() + len("\n\n"))
            output = after[3] if after and after[2] == "text" else None
            yield Block(language, body, str(page), line, output)


def trimmed(output):
    return "\n".join(line.rstrip() for line in output.strip("\n").splitlines())


def is_as_shown(output, shown):
    pattern = ".*".join(map(re.escape, trimmed(shown).split("...")))
    return re.fullmatch(pattern, trimmed(output), re.DOTALL)


def run_console(block, _namespace):
    place = f"{block.page}:{block.line}"
    before, *parts = COMMAND.split(block.text)
    assert not before, f"{place}: a console block starts with a command"
    commands, shown = parts[::2], parts[1::2]
    script = "".join(command.replace("\n> ", "\n") + END_OF_COMMAND for command in commands)
    path = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
    results = run("bash", "-c", f"exec 2>&1 </dev/null\n{script}exit 0", PATH=path).split("\0")
    outputs, statuses = results[:-1:2], results[1::2]
    for command, expected, output, status in zip(commands, shown, outputs, statuses, strict=True):
        problem = f"{place}: $ {command}\nexited with {status} and printed:\n{output}"
        assert is_as_shown(output, expected), problem
        assert status == "0" or expected.strip(" .\n"), problem


def run_python(block, namespace):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile("\n" * block.line + block.text, block.page, "exec"), namespace)
    problem = f"{block.page}:{block.line} printed:\n{printed.getvalue()}"
    assert block.output is None or is_as_shown(printed.getvalue(), block.output), problem


def run_pycon(block, namespace):
    test = doctest.DocTestParser().get_doctest(block.text, namespace, "", block.page, block.line)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    messages = []
    result = runner.run(test, out=messages.append, clear_globs=False)
    assert result.failed == 0, "".join(messages)
    namespace.update(test.globs)


def run_c(block, namespace):
    source = f'#line {block.line + 1} "{block.page}"\n{block.text}'
    if re.search(r"\bmain\(", source):
        namespace["C program"] = source
    elif C_EXAMPLES in namespace.get("C program", ""):
        source = namespace["C program"].replace(C_EXAMPLES, f"\n{source}")
    else:
        return
    Path("example.c").write_text(source)
    linking = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lcatenc", "-lm"]
    run("cc", "-std=c17", *STRICT, f"-I{ROOT / 'include'}", "example.c", *linking, "-o", "example")
    run("./example")


RUNNERS = {"console": run_console, "python": run_python, "pycon": run_pycon, "c": run_c}


def run_page(page):
    namespace = {"__name__": "__main__"}
    for block in blocks_of(page):
        RUNNERS[block.language](block, namespace)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(blocks_of(page)) and page.name not in ON_SPARK],
    ids=lambda page: page.name,
)
def test_examples(page, scratch):
    run_page(page)


@pytest.mark.parametrize(
    ("language", "right", "wrong"),
    [
        ("console", "$ echo a \\\n  b c\na ... c", "$ echo a b\na"),
        ("console", "$ ls none\nls: ...\n$ echo $?\n2", "$ false"),
        ("pycon", ">>> 1 + 1\n2", ">>> 1 + 1\n3"),
        ("python", "assert True", "assert False"),
        ("python", "print(12)\n```\n\n```text\n1...", "print(12)\n```\n\n```text\n1"),
        ("c", "int main(void) { return 0; }", "int main(void) { return 1; }"),
        ("c", *(f"int main(void) {{ {C_EXAMPLES} }}\n```\n\n```c\nreturn {n};" for n in (0, 1))),
    ],
)
def test_a_wrong_example_is_caught(scratch, language, right, wrong):
    page = scratch / "page.md"
    page.write_text(f"```{language}\n{right}\n```\n")
    run_page(page)
    page.write_text(f"```{language}\n{wrong}\n```\n")
    with pytest.raises(AssertionError):
        run_page(page)


def test_the_architecture_shows_how_to_add_a_kind_and_a_key(scratch):
    """The new objects come first when linking, so the library's own two tables are left out."""
    page = (ROOT / "docs" / "architecture.md").read_text()
    kind, key = [body for _, language, body in FENCE.findall(page) if language == "c"]
    sources = {"range.c": kind, "domain.c": key}
    for table, row, added in [
        ("kinds/kinds.c", "ROW(std)", "ROW(range)"),
        ("terms/functions.c", "ROW(bin)", "ROW(domain)"),
    ]:
        assert added in page
        sources[Path(table).name] = (ROOT / "src" / table).read_text().replace(row, row + added)
    for name, text in sources.items():
        Path(name).write_text(text)
    flags = ["-std=c17", "-D_GNU_SOURCE", *STRICT]
    flags += [f"-I{ROOT / folder}" for folder in ("include", "src", "cli")]
    libraries = [BUILD / "libcatenc_cli.a", BUILD / "libcatenc.a"]
    libraries += ["-larchive", "-lz", "-lutf8proc", "-lstdc++", "-lm"]
    run("cc", *flags, *sources, ROOT / "cli" / "main.c", *libraries, "-o", "catenc")
    Path("mail.csv").write_text("email,x\na@one,1\nb@two,2\nc@one,8\nnone,5\n,2\n")
    feature = "range(domain(email), of=x)"
    encoded = run("./catenc", "fit", "mail.csv", "-f", feature, "-o", "m", "--encoded", "-")
    assert [line.split(",")[-1] for line in encoded.split()[1:]] == ["7", "0", "7", "3", "3"]


def test_links_lead_to_files_and_headings():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_man_page_has_every_flag_and_no_other():
    manual = (ROOT / "docs" / "catenc.1").read_text().replace("\\-", "-")
    names = re.findall(r"(?m)^  (\w+)  ", run(BUILD / "catenc", "--help"))
    assert all(f"catenc {name}" in manual for name in names)
    helps = [run(BUILD / "catenc", name, "--help") for name in names]
    flags = re.compile(r"--\w[\w-]*")
    assert set(flags.findall(" ".join(helps))) == set(flags.findall(manual))
