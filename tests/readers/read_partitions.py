"""Prints, for each hive folder, the rows that DuckDB and pyarrow find in it: one JSON line."""

import json
import sys

import duckdb
import pyarrow.dataset

Rows = list[dict[str, object]]


def by_duckdb(folder: str) -> Rows:
    found = duckdb.execute(
        "FROM read_parquet(?, hive_partitioning = true)", [f"{folder}/**/*.parquet"]
    )
    names = [column[0] for column in found.description]
    return [dict(zip(names, row, strict=True)) for row in found.fetchall()]


def by_pyarrow(folder: str) -> Rows:
    rows: Rows = pyarrow.dataset.dataset(folder, partitioning="hive").to_table().to_pylist()
    return rows


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        print(json.dumps({"duckdb": by_duckdb(folder), "pyarrow": by_pyarrow(folder)}, default=str))
