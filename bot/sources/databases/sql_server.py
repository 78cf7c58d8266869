"""SQL Server: its SQLAlchemy dialect, with a deadline, the bot's clock and one query for all schemas."""

from datetime import datetime
from math import ceil
from typing import Any

from sqlalchemy import make_url

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.clocks import on_sql_server
from bot.sources.databases.connection import CONNECT_SECONDS
from bot.sources.databases.general import General
from bot.sources.databases.guard import Checked
from bot.sources.databases.schema import ANY_COLUMN, Schema, tables_of

# Under a collation that minds case, these views have their names in upper case only.
_COLUMNS = f"""
    select c.TABLE_SCHEMA, c.TABLE_NAME, null, iif(c.TABLE_SCHEMA in (schema_name(), 'dbo'), 1, 0),
        iif(t.TABLE_TYPE = 'VIEW', 1, 0), c.COLUMN_NAME, c.DATA_TYPE, null, null, null, 1,
        iif(k.name is null, '', coalesce(k.definition, '{ANY_COLUMN}'))
    from INFORMATION_SCHEMA.COLUMNS c
    join INFORMATION_SCHEMA.TABLES t on t.TABLE_SCHEMA = c.TABLE_SCHEMA and t.TABLE_NAME = c.TABLE_NAME
    left join sys.computed_columns k
        on k.object_id = object_id(quotename(c.TABLE_SCHEMA) + '.' + quotename(c.TABLE_NAME)) and k.name = c.COLUMN_NAME
    order by c.TABLE_SCHEMA, c.TABLE_NAME, c.ORDINAL_POSITION"""
_VIEWS = "select schema_name(schema_id), name, object_definition(object_id) from sys.views"


class SQLServer(General):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        url = make_url(source.url)
        url = url.set(drivername="mssql+pymssql") if url.drivername == "mssql" and "driver" not in url.query else url
        is_odbc = url.get_driver_name() == "pyodbc"
        waits = (
            {"timeout": CONNECT_SECONDS} if is_odbc else {"login_timeout": CONNECT_SECONDS, "timeout": ceil(seconds)}
        )
        super().__init__(source, settings, seconds, url, connect_args=waits)
        self._zone = settings.timezone
        if is_odbc:
            connection: Any = self._connection.connection.dbapi_connection
            connection.timeout = ceil(seconds)

    def schema(self) -> Schema:
        tables = tables_of(self._rows(_COLUMNS), self._rows(_VIEWS))
        return Schema("tsql", tables, self._rows("select db_name()")[0][0])

    def on_our_clock(self, query: Checked) -> str:
        return on_sql_server(query, datetime.now(self._zone), self._zone)

    def _rows(self, sql: str) -> list[Any]:
        return list(self._connection.exec_driver_sql(sql, execution_options={"no_parameters": True}))
