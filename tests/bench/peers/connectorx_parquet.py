"""Reads TABLE at URL in one range of COLUMN for each core, and writes it to the Parquet FILE."""

import os
import sys

import connectorx
import pyarrow.parquet

url, table, column, file = sys.argv[1:]
rows = connectorx.read_sql(
    url,
    f"SELECT * FROM {table}",
    return_type="arrow",
    partition_on=column,
    partition_num=os.cpu_count(),
)
pyarrow.parquet.write_table(rows, file, compression="snappy")
