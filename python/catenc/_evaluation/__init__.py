"""Scoring encodings on the categories that they will really meet."""

from catenc._versions import missing_for_report

if _MISSING := missing_for_report():
    raise ImportError(f'evaluate needs {", ".join(_MISSING)}; run: pip install "catenc[report]"')
