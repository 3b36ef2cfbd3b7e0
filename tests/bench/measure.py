"""Times a scenario's contenders and checks what they wrote."""

import os
import shlex
import shutil
import subprocess
import sys
from collections import deque
from pathlib import Path
from statistics import median

import duckdb

from model import BenchError, Contender, Figures, Format, Result, Scenario, Task, Workspace
from product import through_library

STOPWATCH = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py"))]
MB = 1e6
DELIMITED = "read_csv(?, header = true, all_varchar = true)"
READERS: dict[Format, str] = {"parquet": "read_parquet(?)", "jsonl": "read_ndjson_objects(?)"}


def compare(scenario: Scenario, workspace: Workspace, repeat: int, only_product: bool) -> Result:
    source = scenario.source(workspace)
    target = scenario.target(workspace) if scenario.target else None
    task = Task(workspace, source, scenario.format, workspace.folder / "out", target)
    library = through_library(scenario.product)
    contenders = [scenario.product, library, *([] if only_product else scenario.peers)]
    runs: dict[Contender, list[Figures]] = {contender: [] for contender in contenders}
    # Taking turns spreads a noisy spell over all contenders, and changing who begins
    # does the same for a cold start.
    for turn in range(1, repeat + 1):
        order = deque(runs)
        order.rotate(turn - 1)
        for contender in order:
            label = f"{scenario.name} {turn}/{repeat}, {contender.name}"
            try:
                figures = run_once(contender, task)
            except (BenchError, duckdb.Error) as error:
                print(f"{label} failed: {error}", file=sys.stderr)
                del runs[contender]
            else:
                print(f"{label}: {figures['wall']:.3f} s", file=sys.stderr)
                runs[contender].append(figures)
    shutil.rmtree(task.out)
    figures_by_contender = {c: medians(runs[c]) if c in runs else None for c in contenders}
    return Result(scenario, figures_by_contender, library)


def run_once(contender: Contender, task: Task) -> Figures:
    if task.out.exists():
        shutil.rmtree(task.out)
    task.out.mkdir()
    if task.target:
        task.target.empty()
    command = contender.command(task)
    # Otherwise a contender that calls fsync pays for the dirty pages of one that does not.
    os.sync()
    run = subprocess.run(
        STOPWATCH + command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if run.returncode:
        raise BenchError(f"{shlex.join(command)}\n{run.stderr.strip()}")
    wall, cpu, peak = map(float, run.stdout.split())
    size = 0 if contender.is_floor or contender.only_plans else checked_bytes(task)
    return {"wall": wall, "cpu": cpu, "peak": peak / MB, "size": size / MB}


def checked_bytes(task: Task) -> int:
    """The size of the output, which must hold as many rows as the source."""
    rows, size = task.target.measure() if task.target else measure_files(task)
    if rows != task.source.rows:
        raise BenchError(f"{rows:,} rows were written, but the source has {task.source.rows:,}")
    return size


def measure_files(task: Task) -> tuple[int, int]:
    files = list(task.out.rglob(f"*.{task.format}"))
    if not files:
        raise BenchError(f"no {task.format} file was written")
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        count = f"SELECT count(*) FROM {READERS.get(task.format, DELIMITED)}"
        [(rows,)] = db.execute(count, [[str(file) for file in files]]).fetchall()
    return rows, sum(file.stat().st_size for file in files)


def medians(runs: list[Figures]) -> Figures:
    return {metric: median(run[metric] for run in runs) for metric in runs[0]}
