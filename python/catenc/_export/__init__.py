"""A model in other languages: `lookups` reads it from the core, and `sql` and `onnx` write it.

Nothing here computes a feature. An export copies finished values, and spells out in its target
only the way from a column to a key. What it cannot spell out, it refuses.
"""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def needing(extra: str) -> Iterator[None]:
    """For the imports of what an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f'this needs {error.name}, which is not installed; run: pip install "catenc[{extra}]"'
        ) from None
