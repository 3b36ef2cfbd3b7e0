"""Reads TABLE at URL in one range of COLUMN for each core, and writes it to OUT as FORMAT.

ConnectorX writes no files. pyarrow does that for it, or DuckDB where pyarrow can't.
"""

import os
import sys

import connectorx

url, table, column, out, format = sys.argv[1:]
rows = connectorx.read_sql(
    url,
    f"SELECT * FROM {table}",
    return_type="arrow",
    partition_on=column,
    partition_num=os.cpu_count(),
)
if format == "parquet":
    import pyarrow.parquet

    pyarrow.parquet.write_table(rows, f"{out}/data.parquet", compression="snappy")
elif format == "csv":
    import pyarrow.csv

    pyarrow.csv.write_csv(rows, f"{out}/data.csv")
else:
    import duckdb

    db = duckdb.connect(config={"preserve_insertion_order": False})
    db.register("source", rows)
    db.execute("COPY source TO ? (FORMAT json, FILE_EXTENSION 'jsonl', PER_THREAD_OUTPUT)", [out])
