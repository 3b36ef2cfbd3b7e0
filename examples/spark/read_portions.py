"""Reads a PostgreSQL table with Spark, one task for each portion of a plan.

The plan is what `apportion plan --json` prints. The password comes from PGPASSWORD.
"""

import argparse
import json
import os
from pathlib import Path

from pyspark.sql import SparkSession


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path, help="the output of `apportion plan --json`")
    parser.add_argument("url", help="such as jdbc:postgresql://host/shop?user=etl")
    parser.add_argument("table", help="the planned table, or a query as `(SELECT ...) q`")
    parser.add_argument("out", help="a new folder for Parquet files")
    arguments = parser.parse_args()

    # Each row meets exactly one of these, also where the split column is NULL.
    portions = json.loads(arguments.plan.read_text(encoding="utf-8"))["plan"]
    predicates: list[str] = [portion["filter"] or "1 = 1" for portion in portions]

    # Without a fetch size, the driver holds a whole portion in memory.
    properties = {"driver": "org.postgresql.Driver", "fetchsize": "10000"}
    if "PGPASSWORD" in os.environ:
        properties["password"] = os.environ["PGPASSWORD"]

    with SparkSession.builder.appName("read_portions").getOrCreate() as spark:
        rows = spark.read.jdbc(
            arguments.url, arguments.table, predicates=predicates, properties=properties
        )
        rows.write.parquet(arguments.out)
        print(f"{spark.read.parquet(arguments.out).count():,} rows from {len(predicates)} portions")


if __name__ == "__main__":
    main()
