"""What is timed, against whom, and with what goal."""

import mariadb_source as mariadb
import postgres_source as postgres
import sqlite_sources as sqlite
from contenders import (
    afterwards,
    apportion,
    apportion_in_shares,
    apportion_on,
    arrow_odbc,
    connectorx,
    duckdb_copy,
    duckdb_insert,
    durable_files,
    postgres_floor,
    psql_csv,
    psql_pipe,
    psql_sorted,
)
from model import Limit, Ratio, Scenario
from shapes import SHAPES
from table_targets import in_mariadb, in_postgres, in_sqlite

APPORTION = apportion()
DUCKDB = duckdb_copy()
CONNECTORX = connectorx(partition_on="l_orderkey")
FLOOR = postgres_floor()
BY_MONTH = ("--split", "time:field=l_shipdate,unit=month")
DUCKDB_BY_MONTH = duckdb_copy(partition_by="year(l_shipdate) * 100 + month(l_shipdate)")
SMALL_PEAK = Limit("peak", 150)
DEFAULT_SPLIT = apportion(name="apportion, default split")
ONE_ROW_EACH = ("--split", "rows:limit=1")
A_TENTH = apportion_on(sqlite.lineitem_head(600_000), "apportion, 600,000 rows")
PSQL_SORTED = psql_sorted("l_shipdate, l_orderkey, l_linenumber", 500_000)
OTHER_SPLITS = {
    "auto": "auto:field=l_shipdate,field=l_shipmode,portions=16",
    "fiscal": "fiscal:field=l_shipdate,variant=V3,unit=period",
    "rows": "rows:limit=500000",
    "size": "size:limit=20MB",
}
LOADING_PEAK = Limit("peak", 200)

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
        peers=[DEFAULT_SPLIT],
        goals=[Ratio("wall", 1 / 3)],
    ),
    *(
        Scenario(
            f"sqlite-{name}",
            sqlite.lineitem,
            apportion("--split", split),
            peers=[DEFAULT_SPLIT],
            goals=[Ratio("wall", 1 / 2)],
        )
        for name, split in OTHER_SPLITS.items()
    ),
    Scenario(
        "sqlite-ten-times",
        sqlite.lineitem,
        APPORTION,
        peers=[A_TENTH],
        goals=[Ratio("wall", 1 / 11, A_TENTH), Ratio("peak", 1 / 1.2, A_TENTH)],
    ),
    Scenario(
        "after-verify", sqlite.lineitem, afterwards("verify"), [DEFAULT_SPLIT], [Ratio("wall", 1)]
    ),
    Scenario(
        "after-verify-source",
        sqlite.lineitem,
        afterwards("verify", "--source"),
        [DEFAULT_SPLIT],
        [Ratio("wall", 1 / 2)],
    ),
    *(
        Scenario(
            f"after-{verb}",
            sqlite.lineitem_head(100_000),
            afterwards(verb, run_options=ONE_ROW_EACH, lose_a_file=verb == "resume"),
            peers=[apportion(*ONE_ROW_EACH, name="the run of 100,000 portions")],
            goals=[Ratio("wall", 50)],
        )
        for verb in ("status", "resume", "report")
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
        "postgres-sorted",
        postgres.lineitem,
        apportion("--split", "rows:limit=500000", "--order-by", "l_shipdate"),
        peers=[PSQL_SORTED],
        goals=[Ratio("wall", 1, PSQL_SORTED)],
        format="csv",
    ),
    Scenario(
        "mariadb-parquet",
        mariadb.lineitem,
        APPORTION,
        peers=[DUCKDB, CONNECTORX],
        goals=[Ratio("wall", 2), SMALL_PEAK],
    ),
    Scenario(
        "postgres-to-postgres",
        postgres.lineitem,
        APPORTION,
        peers=[psql_pipe()],
        goals=[Ratio("wall", 1), LOADING_PEAK],
        target=in_postgres,
    ),
    Scenario(
        "postgres-to-sqlite",
        postgres.lineitem,
        APPORTION,
        peers=[duckdb_insert()],
        goals=[Ratio("wall", 1.5), LOADING_PEAK],
        target=in_sqlite,
    ),
    Scenario(
        "postgres-to-mariadb",
        postgres.lineitem,
        APPORTION,
        peers=[duckdb_insert()],
        goals=[Ratio("wall", 1.5), LOADING_PEAK],
        target=in_mariadb,
    ),
]
