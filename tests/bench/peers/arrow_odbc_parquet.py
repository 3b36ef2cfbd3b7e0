"""Streams TABLE from an ODBC CONNECTION to PostgreSQL into the Parquet FILE."""

import sys

import arrow_odbc
import pyarrow.parquet

connection, table, file = sys.argv[1:]
# Without a cursor the driver would first hold the whole table in memory.
batches = arrow_odbc.read_arrow_batches_from_odbc(
    f"SELECT * FROM {table}",
    f"{connection};UseDeclareFetch=1;Fetch=65535",
    fetch_concurrently=True,
)
with pyarrow.parquet.ParquetWriter(file, batches.schema, compression="snappy") as writer:
    for batch in batches:
        writer.write_batch(batch)
