"""Opens a fresh, read-only connection to any kind of source, in a thread that the bot can walk away from."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress
from importlib import import_module
from typing import TypeVar

from sqlalchemy.exc import NoSuchModuleError

from bot.errors import ThreadsheetError, naming_disk_faults
from bot.runtime.waiting import only_waiting
from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import Connection
from bot.sources.fetcher import Unreachable

T = TypeVar("T")

_GRACE_SECONDS = 1
"""How long after our own deadline the server ends a statement by itself."""
_ALIASES = {"postgres": "postgresql", "mariadb": "mysql", "clickhousedb": "clickhouse"}
_DRIVERS = {
    "postgresql": "postgresql.PostgreSQL",
    "mysql": "mysql.MySQL",
    "sqlite": "sqlite.SQLite",
    "duckdb": "duck.DuckDB",
    "snowflake": "snowflake.Snowflake",
    "mssql": "sql_server.SQLServer",
    "bigquery": "bigquery.BigQuery",
    "clickhouse": "clickhouse.ClickHouse",
}
"""By the scheme of a URL, which is also the name of the extra that has the driver."""


class SourceDown(Unreachable):
    def __init__(self, source: Source, cause: str) -> None:
        super().__init__(
            f"I couldn't reach the source `{source.name}`. Whoever runs me can see why with `threadsheet doctor`."
        )
        self.cause = source.without_secrets(" ".join(cause.split()))
        """For the operator alone: it may name the host and the role."""


async def with_connection(source: Source, settings: Settings, use: Callable[[Connection], T]) -> T:
    """Calls `use` with a new connection, in a thread. A driver's error becomes Unreachable, and ours pass."""
    outcome: Future[T] = Future()
    opened: list[Connection] = []

    def work() -> None:
        # Past the deadline the outcome is cancelled, and takes no value.
        with suppress(InvalidStateError):
            try:
                with closing(_connect(source, settings)) as connection:
                    if outcome.cancelled():
                        return
                    opened.append(connection)
                    try:
                        with naming_disk_faults():
                            result = use(connection)
                    finally:
                        opened.clear()
            except Exception as error:
                outcome.set_exception(error if isinstance(error, ThreadsheetError) else SourceDown(source, str(error)))
            else:
                outcome.set_result(result)

    def interrupt() -> None:
        with suppress(Exception):
            opened[0].interrupt()

    # Daemons, since a driver that waits for a dead server can hold up neither the bot's pool of threads nor its exit.
    threading.Thread(target=work, daemon=True).start()
    try:
        async with only_waiting(), asyncio.timeout(settings.fetch_seconds):
            return await asyncio.wrap_future(outcome)
    except TimeoutError:
        limit = f"{settings.fetch_seconds:g} seconds (THREADSHEET_FETCH_SECONDS)"
        raise Unreachable(f"The source `{source.name}` did not answer within {limit}.") from None
    finally:
        if opened:
            threading.Thread(target=interrupt, daemon=True).start()


def _connect(source: Source, settings: Settings) -> Connection:
    if source.unset:
        raise SourceDown(source, f"Its url needs {' and '.join(source.unset)}, which is not set.")
    scheme = source.url.partition(":")[0]
    kind = _ALIASES.get(named := scheme.partition("+")[0], named)
    module, _, name = _DRIVERS.get(kind, "general.General").partition(".")
    try:
        driver = getattr(import_module(f"bot.sources.databases.{module}"), name)
        connection: Connection = driver(source, settings, settings.fetch_seconds + _GRACE_SECONDS)
    except (ImportError, NoSuchModuleError) as error:
        package = f"threadsheet[{kind}]" if kind in _DRIVERS else getattr(error, "name", f"a dialect for {scheme}")
        raise SourceDown(source, f"Its driver is missing. Install `{package}`.") from None
    return connection
