"""Parquet for the command line. pyarrow does the format, and the commands in C do the rest.

Nothing here imports pandas, scikit-learn or `pyarrow.dataset`, which would slow each run's start.
"""
