"""What is timed, against whom, and with what goal."""

import mariadb_source as mariadb
import postgres_source as postgres
import sqlite_sources as sqlite
from contenders import (
    apportion,
    apportion_in_shares,
    arrow_odbc,
    connectorx,
    duckdb_copy,
    durable_files,
    postgres_floor,
    psql_csv,
)
from model import Limit, Ratio, Scenario
from shapes import SHAPES

APPORTION = apportion()
DUCKDB = duckdb_copy()
CONNECTORX = connectorx(partition_on="l_orderkey")
FLOOR = postgres_floor()
BY_MONTH = ("--split", "time:field=l_shipdate,unit=month")
DUCKDB_BY_MONTH = duckdb_copy(partition_by="year(l_shipdate) * 100 + month(l_shipdate)")
SMALL_PEAK = Limit("peak", 150)

SCENARIOS = [
    Scenario(
        "sqlite-parquet",
        sqlite.lineitem,
        APPORTION,
        peers=[DUCKDB],
        goals=[Ratio("wall", 1.5), Ratio("size", 1), SMALL_PEAK],
    ),
    Scenario(
        "sqlite-csv",
        sqlite.lineitem,
        APPORTION,
        peers=[DUCKDB],
        goals=[Ratio("wall", 2), SMALL_PEAK],
        format="csv",
    ),
    Scenario(
        "sqlite-jsonl",
        sqlite.lineitem,
        APPORTION,
        peers=[DUCKDB],
        goals=[Ratio("wall", 2), SMALL_PEAK],
        format="jsonl",
    ),
    Scenario(
        "sqlite-month",
        sqlite.lineitem,
        apportion(*BY_MONTH),
        peers=[DUCKDB_BY_MONTH],
        goals=[Ratio("wall", 1), Ratio("peak", 4)],
    ),
    Scenario(
        "sqlite-composite",
        sqlite.lineitem,
        apportion_in_shares(12, *BY_MONTH),  # times 84 months: about 1,000 portions
        peers=[apportion(name="apportion, default split")],
        goals=[Ratio("wall", 1 / 3)],
    ),
    Scenario(
        "sqlite-tiny-portions",
        sqlite.lineitem_head(100_000),
        apportion("--split", "rows:limit=10"),
        peers=[durable_files(rows_each=10)],
        goals=[Ratio("wall", 1)],
    ),
    Scenario(
        "sqlite-small",
        sqlite.lineitem_head(1000),
        APPORTION,
        peers=[DUCKDB],
        goals=[Ratio("wall", 5)],
    ),
    *(
        Scenario(
            f"sqlite-shape-{shape.name}",
            sqlite.shaped(shape),
            APPORTION,
            peers=[DUCKDB],
            goals=[Ratio("wall", 1)],
        )
        for shape in SHAPES
    ),
    Scenario(
        "postgres-parquet",
        postgres.lineitem,
        APPORTION,
        peers=[DUCKDB, CONNECTORX, FLOOR],
        goals=[Ratio("wall", 1.15, DUCKDB), Ratio("cpu", 1.5, DUCKDB), SMALL_PEAK],
    ),
    Scenario(
        "postgres-csv",
        postgres.lineitem,
        APPORTION,
        peers=[DUCKDB, psql_csv(), FLOOR],
        goals=[Ratio("wall", 1 / 1.1, FLOOR), Ratio("cpu", 2, DUCKDB), SMALL_PEAK],
        format="csv",
    ),
    Scenario(
        "postgres-month",
        postgres.lineitem,
        apportion(*BY_MONTH),
        peers=[DUCKDB_BY_MONTH, FLOOR],
        goals=[Ratio("wall", 1), Ratio("peak", 4)],
    ),
    Scenario(
        "odbc-parquet",
        postgres.lineitem_by_odbc,
        APPORTION,
        peers=[arrow_odbc()],
        goals=[Ratio("wall", 1), SMALL_PEAK],
    ),
    Scenario(
        "mariadb-parquet",
        mariadb.lineitem,
        APPORTION,
        peers=[DUCKDB, CONNECTORX],
        goals=[Ratio("wall", 2), SMALL_PEAK],
    ),
]
