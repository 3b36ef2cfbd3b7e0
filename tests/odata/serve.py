"""Serves a SQLite table through pyslet, an OData V2 server that is not ours.

Usage: serve.py DATABASE [CERTIFICATE KEY]. Prints its port on 127.0.0.1, and ends with its stdin.
The variable ROWS sets the size of the table.
"""

import datetime
import decimal
import io
import os
import ssl
import sys
import threading
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from pyslet import iso8601
from pyslet.odata2 import metadata, sqlds
from pyslet.odata2.server import ReadOnlyServer

METADATA = b"""<?xml version="1.0" encoding="utf-8"?>
<edmx:Edmx Version="1.0" xmlns:edmx="http://schemas.microsoft.com/ado/2007/06/edmx"
    xmlns:m="http://schemas.microsoft.com/ado/2007/08/dataservices/metadata">
  <edmx:DataServices m:DataServiceVersion="2.0">
    <Schema Namespace="Shop" xmlns="http://schemas.microsoft.com/ado/2006/04/edm">
      <EntityContainer Name="Data" m:IsDefaultEntityContainer="true">
        <EntitySet Name="t" EntityType="Shop.Order"/>
      </EntityContainer>
      <EntityType Name="Order">
        <Key><PropertyRef Name="n"/></Key>
        <Property Name="n" Type="Edm.Int64" Nullable="false"/>
        <Property Name="kind" Type="Edm.String" MaxLength="40"/>
        <Property Name="day" Type="Edm.DateTime" Nullable="false" Precision="0"/>
        <Property Name="amount" Type="Edm.Decimal" Precision="20" Scale="2"/>
      </EntityType>
    </Schema>
  </edmx:DataServices>
</edmx:Edmx>"""

KINDS = [None, "", "O'Neil & Co", "a+b=100%", "plain", "Zo\u00eb"]
ROWS = int(os.environ.get("ROWS", "240"))


def null_safe(operator: str) -> Any:
    """pyslet writes `eq null` as `= NULL`, which holds for no row."""
    sqlds.SQLOperatorPrecedence[operator] = sqlds.SQLOperatorPrecedence["="]

    def convert(collection: Any, expression: Any, params: Any, context: Any) -> Any:
        return collection.sql_expression_generic_binary(expression, params, context, operator)

    return convert


def fill(entity_set: Any) -> None:
    with entity_set.open() as orders:
        for n in range(1, ROWS + 1):
            order = orders.new_entity()
            day = datetime.date(2024, 1, 1) + datetime.timedelta(days=n % 90)
            order["n"].set_from_value(n)
            order["kind"].set_from_value(KINDS[n % len(KINDS)])
            order["day"].set_from_value(iso8601.TimePoint.from_str(f"{day}T00:00:00"))
            order["amount"].set_from_value(decimal.Decimal(f"12345678901234{n:04}.25"))
            orders.insert_entity(order)


class QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> None:
    database, *identity = sys.argv[1:]
    sqlds.SQLiteEntityCollectionBase.sql_expression_eq = null_safe(" IS ")
    sqlds.SQLiteEntityCollectionBase.sql_expression_ne = null_safe(" IS NOT ")
    document = metadata.Document()
    document.read(io.BytesIO(METADATA))
    container = document.root.DataServices["Shop.Data"]
    store = sqlds.SQLiteEntityContainer(database, container=container)
    store.create_all_tables()
    fill(container["t"])

    # pyslet's own runner would bind every interface.
    server = make_server("127.0.0.1", 0, lambda *_: [], handler_class=QuietHandler)
    if identity:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(identity[0], identity[1])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    scheme = "https" if identity else "http"
    service = ReadOnlyServer(f"{scheme}://127.0.0.1:{server.server_port}/shop/")
    service.set_model(document)
    server.set_app(service)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
