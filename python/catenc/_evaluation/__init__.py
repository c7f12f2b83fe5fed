"""Scoring encodings on the categories that they will really meet."""

import importlib.util

_MISSING = [
    name
    for name in ("jinja2", "matplotlib", "pandas", "tqdm")
    if importlib.util.find_spec(name) is None
]
if _MISSING:
    raise ImportError(f'evaluate needs {", ".join(_MISSING)}; run: pip install "catenc[report]"')
