"""SQLite files, made on first use and kept. Delete one to have it made again."""

import csv
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import tpch
from model import Source, Workspace
from shapes import Row, Shape


def lineitem(workspace: Workspace) -> Source:
    path = workspace.folder / f"lineitem-{workspace.scale:g}.db"
    return source(path, "lineitem", tpch.COLUMNS, lineitem_rows(workspace.scale))


def lineitem_head(rows: int) -> Callable[[Workspace], Source]:
    """So many rows of lineitem, whatever the scale."""

    def head() -> Iterator[Row]:
        ample_scale = max(0.01, 2 * rows / tpch.ROWS_PER_SCALE)
        yield from list(lineitem_rows(ample_scale))[:rows]

    def make(workspace: Workspace) -> Source:
        path = workspace.folder / f"lineitem-{rows}-rows.db"
        return source(path, "lineitem", tpch.COLUMNS, head())

    return make


def shaped(shape: Shape) -> Callable[[Workspace], Source]:
    def make(workspace: Workspace) -> Source:
        path = workspace.folder / f"{shape.table}-{workspace.scale:g}.db"
        return source(path, shape.table, shape.columns, shape.rows_at(workspace.scale))

    return make


def lineitem_rows(scale: float) -> Iterator[Row]:
    # All text: each column's affinity turns its numbers into numbers.
    with tpch.lineitem_csv(scale) as lines:
        yield from islice(csv.reader(lines), 1, None)


def source(path: Path, table: str, columns: str, rows: Iterable[Row]) -> Source:
    if not path.exists():
        create(path, table, columns, rows)
    with path.open("rb") as file:
        while file.read(2**20):  # warms the cache
            pass
    with closing(sqlite3.connect(path)) as db:
        (count,) = db.execute(f"SELECT count(*) FROM {table}").fetchone()
    return Source("sqlite", str(path), table, count)


def create(path: Path, table: str, columns: str, rows: Iterable[Row]) -> None:
    print(f"making {path.name}", file=sys.stderr)
    # Renamed when whole, so that an interrupted load is never taken for the data.
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(partial)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("PRAGMA cache_size = -500000")  # an index on random keys is written all over
        db.execute(f"CREATE TABLE {table} ({columns})")
        marks = ", ".join("?" for _ in db.execute(f"SELECT * FROM {table}").description)
        db.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        db.commit()
    partial.rename(path)
