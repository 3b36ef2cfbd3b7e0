"""What is timed, against whom, and with what goal."""

from collections.abc import Callable
from pathlib import Path

import mariadb_source as mariadb
import odata_source as odata
import postgres_source as postgres
import sqlite_sources as sqlite
from contenders import (
    arrow_odbc,
    connectorx,
    duckdb_copy,
    duckdb_insert,
    durable_files,
    odata_loop,
    postgres_floor,
    psql_csv,
    psql_pipe,
    psql_sorted,
)
from model import Contender, Format, Limit, Ratio, Scenario, Source, Target, Workspace
from product import afterwards, apportion, apportion_in_shares, apportion_on, planning
from shapes import SHAPES, SMALL, Shape
from table_targets import in_mariadb, in_postgres, in_sqlite

APPORTION = apportion()
DEFAULT_SPLIT = apportion(name="default split")
DUCKDB = duckdb_copy()
CONNECTORX = connectorx(partition_on="l_orderkey")
FLOOR = postgres_floor()
SMALL_PEAK = Limit("peak", 150)
LOADING_PEAK = Limit("peak", 200)
MAIN_FORMATS: list[Format] = ["parquet", "csv", "jsonl"]
OTHER_FORMATS: list[Format] = ["tsv", "csv.gz", "csv.zst"]
LINEITEMS: dict[str, Callable[[Workspace], Source]] = {
    "sqlite": sqlite.lineitem,
    "postgres": postgres.lineitem,
    "mariadb": mariadb.lineitem,
}
SPLITS = {
    "rows": "rows:limit=500000",
    "size": "size:limit=20MB",
    "month": "time:field=l_shipdate,unit=month",
    "fiscal": "fiscal:field=l_shipdate,variant=V3,unit=period",
    "list": f"csv:file={Path(__file__).with_name('ship_modes.csv')}",
    "auto": "auto:field=l_shipdate,field=l_shipmode,portions=16",
}
# Variant V3 begins its year in April.
PERIODS = {
    "month": "year(l_shipdate) * 100 + month(l_shipdate)",
    "fiscal": "(year(l_shipdate) - (month(l_shipdate) < 4)::int) * 100"
    " + (month(l_shipdate) + 8) % 12 + 1",
}


def formats() -> list[Scenario]:
    def each(
        engine: str,
        source: Callable[[Workspace], Source],
        formats: list[Format],
        peers: list[Contender],
        *goals: Ratio,
    ) -> list[Scenario]:
        return [
            Scenario(f"{engine}-{format}", source, APPORTION, peers, [*goals, SMALL_PEAK], format)
            for format in formats
        ]

    near_floor = (Ratio("cpu", 2, DUCKDB), Ratio("wall", 1 / 1.1, FLOOR))
    return [
        *each("sqlite", sqlite.lineitem, ["parquet"], [DUCKDB], Ratio("wall", 2), Ratio("size", 1)),
        *each("sqlite", sqlite.lineitem, ["csv", "jsonl"], [DUCKDB], Ratio("wall", 2)),
        *each("sqlite", sqlite.lineitem, OTHER_FORMATS, [DUCKDB], Ratio("wall", 1)),
        *each("postgres", postgres.lineitem, ["parquet"], [DUCKDB, CONNECTORX, FLOOR], *near_floor),
        *each("postgres", postgres.lineitem, ["csv"], [DUCKDB, psql_csv(), FLOOR], *near_floor),
        *each("postgres", postgres.lineitem, ["jsonl"], [DUCKDB, FLOOR], *near_floor),
        *each("mariadb", mariadb.lineitem, MAIN_FORMATS, [DUCKDB, CONNECTORX], Ratio("wall", 2)),
        *each("odbc", postgres.lineitem_by_odbc, ["parquet"], [arrow_odbc()], Ratio("wall", 1)),
        *each("odata", odata.orders, ["parquet"], [odata_loop()], Ratio("cpu", 1)),
    ]


def shapes() -> list[Scenario]:
    def scenario(engine: str, source: Callable[[Workspace], Source], shape: Shape) -> Scenario:
        if shape is SMALL:
            return Scenario(f"{engine}-small", source, APPORTION, [DUCKDB], [Ratio("wall", 5)])
        peers = [DUCKDB] if engine == "sqlite" else [DUCKDB, connectorx(shape.partition_on)]
        return Scenario(
            f"{engine}-shape-{shape.name}", source, APPORTION, peers, [Ratio("wall", 1)]
        )

    engines = {"sqlite": sqlite.shaped, "postgres": postgres.shaped, "mariadb": mariadb.shaped}
    return [
        scenario(engine, shaped(shape), shape)
        for engine, shaped in engines.items()
        for shape in [*SHAPES, SMALL]
    ]


def splits() -> list[Scenario]:
    psql_and_split = psql_sorted("l_shipdate, l_orderkey, l_linenumber", 500_000)
    return [
        *(
            Scenario(
                f"{engine}-{name}",
                source,
                apportion("--split", SPLITS[name]),
                peers=[duckdb_copy(partition_by=period)],
                goals=[Ratio("wall", 1.5), Ratio("peak", 4)],
            )
            for engine, source in LINEITEMS.items()
            for name, period in PERIODS.items()
        ),
        Scenario(
            "postgres-sorted",
            postgres.lineitem,
            apportion("--split", SPLITS["rows"], "--order-by", "l_shipdate"),
            peers=[psql_and_split],
            goals=[Ratio("wall", 1, psql_and_split)],
            format="csv",
        ),
        *(
            beside_default(f"sqlite-{name}", apportion("--split", split), 1 / 2)
            for name, split in SPLITS.items()
            if name not in PERIODS
        ),
        # Twelve shares times 84 months: about 1,000 portions.
        beside_default(
            "sqlite-composite", apportion_in_shares(12, "--split", SPLITS["month"]), 1 / 3
        ),
        Scenario(
            "sqlite-tiny-portions",
            sqlite.lineitem_head(100_000),
            apportion("--split", "rows:limit=10"),
            peers=[durable_files(rows_each=10)],
            goals=[Ratio("wall", 1)],
        ),
    ]


def commands() -> list[Scenario]:
    one_row_each = ("--split", "rows:limit=1")
    a_tenth = apportion_on(sqlite.lineitem_head(600_000), "600,000 rows")
    return [
        Scenario(
            "sqlite-ten-times",
            sqlite.lineitem,
            APPORTION,
            peers=[a_tenth],
            goals=[Ratio("wall", 1 / 11, a_tenth), Ratio("peak", 1 / 1.2, a_tenth)],
        ),
        Scenario("plan-default", sqlite.lineitem, planning(), peers=[], goals=[]),
        *(
            Scenario(f"plan-{name}", sqlite.lineitem, planning("--split", split), [], [])
            for name, split in SPLITS.items()
        ),
        beside_default("after-verify", afterwards("verify"), 1),
        beside_default("after-verify-source", afterwards("verify", "--source"), 1 / 2),
        *(
            Scenario(
                f"after-{verb}",
                sqlite.lineitem_head(100_000),
                afterwards(verb, run_options=one_row_each, lose_a_file=verb == "resume"),
                peers=[apportion(*one_row_each, name="the run")],
                goals=[Ratio("wall", 50)],
            )
            for verb in ("status", "resume", "report")
        ),
    ]


def tables() -> list[Scenario]:
    def into(
        name: str, target: Callable[[Workspace], Target], peer: Contender, at_least: float
    ) -> Scenario:
        goals: list[Ratio | Limit] = [Ratio("wall", at_least), LOADING_PEAK]
        return Scenario(
            f"postgres-to-{name}", postgres.lineitem, APPORTION, [peer], goals, target=target
        )

    return [
        into("postgres", in_postgres, psql_pipe(), 1),
        into("sqlite", in_sqlite, duckdb_insert(), 1.5),
        into("mariadb", in_mariadb, duckdb_insert(), 1.5),
    ]


def beside_default(name: str, product: Contender, at_least: float) -> Scenario:
    return Scenario(name, sqlite.lineitem, product, [DEFAULT_SPLIT], [Ratio("wall", at_least)])


SCENARIOS = [*formats(), *splits(), *tables(), *shapes(), *commands()]
