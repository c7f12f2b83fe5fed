"""The oldest releases of the optional libraries, which no installer holds a user to.

A class is checked as its reader is looked up, which is once, so a call pays nothing.
"""

import importlib.util
import re
import sys

# By library, or by one class of it. Each is the first release that has what is named beside it.
_OLDEST = {
    "pandas": (1, 5),  # ArrowExtensionArray
    "polars": (1, 4),  # __arrow_c_stream__ with no argument
    "polars.LazyFrame": (1, 34),  # collect_batches
    "pyarrow": (14, 0),  # __arrow_c_array__
    "pyspark.ml": (3, 5),  # unix_micros
}


def require(name: str) -> None:
    """For a library that has been imported. A version that cannot be read passes."""
    library, oldest = name.partition(".")[0], _OLDEST.get(name, ())
    version = str(getattr(sys.modules.get(library), "__version__", "")) if oldest else ""
    if (found := re.match(r"(\d+)\.(\d+)", version)) and tuple(map(int, found.groups())) < oldest:
        needed = ".".join(map(str, oldest))
        raise ImportError(
            f"to use {name}, catenc needs {library} {needed} or later, but this is {version}; "
            f'run: pip install "{library}>={needed}"'
        )


def require_for(kind: type) -> None:
    for base in kind.__mro__:
        library = str(base.__module__).partition(".")[0]
        require(f"{library}.{base.__name__}")
        require(library)


def missing_for_report() -> list[str]:
    """The libraries of the `report` extra that are not installed. None is imported to find out."""
    names = ("jinja2", "matplotlib", "pandas", "tqdm")
    return [name for name in names if importlib.util.find_spec(name) is None]
