"""The sources keep to the layers that docs/architecture.md lists, with no circle among modules."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
C_FOLDERS = [ROOT / "src", ROOT / "cli", ROOT / "python" / "extension"]

Uses = dict[str, set[str]]  # by module: the other modules that it includes or imports


def c_module(path: Path) -> str:
    """x.h and x.c are one module."""
    return path.relative_to(ROOT).with_suffix("").as_posix()


def c_includes() -> Uses:
    uses: Uses = {}
    for path in (path for folder in C_FOLDERS for path in folder.rglob("*.[ch]*")):
        names = re.findall(r'^#include "(.+)"', path.read_text(encoding="utf-8"), re.MULTILINE)
        places = (folder / name for name in names for folder in {path.parent, *C_FOLDERS})
        found = {c_module(place) for place in places if place.exists()}
        uses.setdefault(c_module(path), set()).update(found - {c_module(path)})
    return uses


def python_imports() -> Uses:
    """Only those at the top of a file, which run as it is loaded."""
    paths = {
        ".".join(path.relative_to(ROOT / "python").with_suffix("").parts): path
        for path in (ROOT / "python" / "catenc").rglob("*.py")
    }
    modules = {name.removesuffix(".__init__") for name in paths}
    uses: Uses = {}
    for name, path in paths.items():
        found = set()
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                start = name.split(".")[: -node.level] if node.level else []
                source = ".".join(filter(None, [*start, node.module]))
                for taken in (f"{source}.{alias.name}" for alias in node.names):
                    is_compiled = (ROOT / "python" / f"{taken.replace('.', '/')}.pyi").exists()
                    found.add(taken if taken in modules or is_compiled else source)
        uses[name.removesuffix(".__init__")] = found & modules
    return uses


def circle_in(uses: Uses) -> list[str]:
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def layers() -> list[str]:
    """The folders of src/, from the top of the table. A folder's own folders are parts of it."""
    table = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    return re.findall(r"^\| `src/(\w+)/` \|", table, re.MULTILINE)


def upward_includes(uses: Uses) -> list[tuple[str, str]]:
    order = layers()

    def depth(module: str) -> int:
        return order.index(module.split("/")[1]) if module.startswith("src/") else len(order)

    return [(own, used) for own in uses for used in uses[own] if depth(used) > depth(own)]


@pytest.fixture(scope="module")
def includes() -> Uses:
    return c_includes()


def test_the_table_lists_every_folder():
    assert sorted(layers()) == sorted(path.name for path in (ROOT / "src").glob("*/"))


def test_no_folder_includes_one_below_it(includes):
    assert upward_includes(includes) == []


def test_no_c_modules_include_each_other(includes):
    assert circle_in(includes) == []


def test_no_python_modules_import_each_other():
    uses = python_imports()
    assert circle_in(uses) == []
    assert circle_in(uses | {"catenc._model": {"catenc"}})


def test_an_include_that_goes_the_wrong_way_is_found(includes):
    wrong = includes | {"src/base/memory": {"src/keys/column"}}
    assert upward_includes(wrong) == [("src/base/memory", "src/keys/column")]
    assert circle_in(wrong)
