"""The DualLM paper's Tables 2 and 3, with Lurelens' linear recipes beside them.

    python benchmarks/fewshot.py CORPUS [--parts PART...] [--jobs N]

Each finished run is a line of benchmarks/results/fewshot.jsonl, and is not run again.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict, replace
from pathlib import Path

from fewshot_plan import Run, plan

RESULTS = Path(__file__).parent / "results" / "fewshot.jsonl"


def measure(run, corpus):
    from fewshot_linear import measure_linear
    from fewshot_neural import measure_network

    from lurelens.train.fewshot.loop import NETWORKS

    return (measure_network if run.method in NETWORKS else measure_linear)(run, corpus)


def read_results():
    rows = map(json.loads, RESULTS.read_text().splitlines()) if RESULTS.exists() else []
    return {replace(Run(**row["run"]), settings=()).set(**dict(row["run"]["settings"])): row for row in rows}


def run_all(runs, corpus, pool):
    started = {pool.submit(measure, run, corpus): run for run in runs}
    for future in as_completed(started):
        if error := future.exception():
            print(f"{started[future]} failed: {error!r}", flush=True)
            continue
        line = json.dumps({"run": asdict(started[future]), **future.result()})
        with RESULTS.open("a") as file:
            print(line, file=file)
        print(line, flush=True)


def main():
    parts = list(plan({}))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts, help="by default all; none only reports")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        for part in arguments.parts:
            done = read_results()
            run_all(dict.fromkeys(run for run in plan(done)[part] if run not in done), arguments.corpus, pool)
    from fewshot_report import report

    report(read_results())


if __name__ == "__main__":
    main()
