"""Races catenc against other tools, and prints a line of JSON for each result.

W1  count, fit and transform       W4       count of the same key in [t - 7 days, t)
W2  count transform, 10% unseen    W5       one-row latency over 10 columns
W3  out-of-fold target mean        W6       CSV to CSV, counts and out-of-fold means
W7  a column in everyday forms     W8       whole tables
W9  a few rows of a frame          W10      a column in further forms
row one-row latency from C         scaling  W6 on ten times the rows of one vocabulary
kinds  sparse one-hot, hashing, distinct-unit counts and derived keys
statistics  sums, extremes and medians of a measure
windows  a replay of count, sum and max over three windows
serve  a history's serve against its encode_row
words  words(title) and each(tags), counted and out of fold
text  text(title) out of fold, against a vectorizer and Ridge
awkward  keys that share long prefixes or low bits
tallies  the bytes and merging time of a category
busy  default threads against one, beside a busy process
parquet  fit and transform, Parquet to Parquet, on a table and on ten times its rows
spark  W6's features on a cluster of two workers
"""

import argparse
import subprocess
from functools import partial

from bench import (
    awkward_keys,
    busy,
    derived,
    everyday,
    file_jobs,
    harness,
    histories,
    kinds,
    measures,
    memory,
    parquet_jobs,
    spark_jobs,
    spelling,
    tally_sizes,
    words,
)
from bench.data import SHAPES
from bench.medians import report_medians
from bench.program import PROGRAM

RACES = [f"W{number}" for number in range(1, 7)]
EVERYDAY = ["W7", "W8", "W9", "W10"]
SOLO_RUNS = ["scaling", "row", "kinds", "statistics", "windows", "serve", "words"]
SOLO_RUNS += ["text", "awkward", "tallies", "busy", "parquet", "spark"]
DEFAULT_ROWS = {"W6": [2_000_000, 5_000_000]}
DEFAULT_ROWS |= {name: [1_000_000] for name in ("scaling", "parquet", "kinds", "words", "awkward")}
DEFAULT_ROWS |= {name: [3_000_000] for name in EVERYDAY} | {"statistics": [4_000_000]}
DEFAULT_ROWS |= {"windows": [1_000_000, 10_000_000], "text": [10_000, 100_000, 1_000_000]}


def run(workload: str, options: argparse.Namespace) -> None:
    sizes = options.rows or DEFAULT_ROWS.get(workload, [10_000_000])
    choice = everyday.Choice(options.repeat, options.forms, options.only)
    if workload in ("W7", "W10"):
        for rows in sizes:
            everyday.run_forms(workload, rows, choice)
    elif workload == "W8":
        for rows in sizes:
            everyday.run_tables(rows, choice)
    elif workload == "W9":
        everyday.run_few_rows(choice)
    elif workload == "row":
        subprocess.run([PROGRAM.with_name("row_latency")], check=True)
    elif workload == "busy":
        busy.main()
    elif workload == "scaling":
        for rows in sizes:
            file_jobs.run_scaling(rows, options.repeat)
            file_jobs.run_history_scaling(rows)
    elif workload == "kinds":
        for rows in sizes:
            for shape in options.shapes:
                kinds.run_kinds(shape, rows, options.repeat)
            derived.run_derived(rows, options.repeat)
            kinds.run_hash_memory(rows)
    elif workload == "statistics":
        for rows in sizes:
            for shape in options.shapes:
                measures.run_statistics(shape, rows, options.repeat)
    elif workload == "windows":
        for rows in sizes:
            for shape in options.shapes:
                histories.run_windows(shape, rows, options.repeat, options.only)
    elif workload == "serve":
        histories.run_serving()
    elif workload == "words":
        for rows in sizes:
            words.run_words(rows, options.repeat, options.only)
    elif workload == "text":
        for rows in sizes:
            spelling.run_text(rows, options.repeat, options.only)
    elif workload == "awkward":
        for rows in sizes:
            awkward_keys.run_awkward_keys(rows, options.repeat)
    elif workload == "tallies":
        for rows in sizes:
            tally_sizes.run_tally_sizes(rows)
    elif workload == "parquet":
        for rows in sizes:
            parquet_jobs.run_parquet(rows, options.repeat)
    elif workload == "spark":
        for rows in sizes:
            spark_jobs.run_spark(rows, options.repeat)
    elif workload == "W6":
        for rows in sizes:
            file_jobs.run_files(rows, options.repeat, options.only)
    elif workload == "W5":
        harness.run_latency(options.repeat, options.only)
    else:
        for rows in sizes:
            for shape in options.shapes:
                if options.memory:
                    memory.run_memory(workload, shape, rows, options.only)
                else:
                    harness.run_columns(workload, shape, rows, options.repeat, options.only)


def main() -> None:
    parser = argparse.ArgumentParser(
        "bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", help="by default, all that catenc enters")
    parser.add_argument(
        "--rows", type=int, nargs="+", help="by default 10M; 2M and 5M for W6; 3M from W7 on"
    )
    parser.add_argument("--shapes", default="".join(SHAPES), help="key shapes of W1 to W4")
    parser.add_argument("--forms", default="", help="a regular expression over W7 to W10's forms")
    parser.add_argument("--repeat", type=int, default=3, help="a run keeps the best of so many")
    parser.add_argument("--runs", type=int, default=1, help="report the median of so many runs")
    parser.add_argument("--only", default="", help="a regular expression over contenders' names")
    parser.add_argument("--memory", action="store_true", help="measure W1 to W4 in MiB, not time")
    options = parser.parse_args()

    entered = [race for race in RACES if harness.contenders(race, "^catenc")]
    workloads = options.workloads or entered + EVERYDAY + SOLO_RUNS
    known = RACES + EVERYDAY + SOLO_RUNS
    for workload in workloads:
        if workload not in known:
            parser.error(f"no workload {workload}; choose from {', '.join(known)}")
        if workload in RACES and not harness.contenders(workload, options.only):
            parser.error(f"--only {options.only} matches no contender in {workload}")
    for workload in workloads:
        if options.runs > 1:
            report_medians(partial(run, workload, options), options.runs)
        else:
            run(workload, options)


if __name__ == "__main__":
    main()
