"""BigQuery, through Google's own client, with a cap on the bytes that a query is billed for."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from google.api_core.exceptions import BadRequest, Forbidden, NotFound
from google.cloud import bigquery
from google.oauth2.service_account import Credentials
from sqlalchemy import make_url

from bot.settings import Settings
from bot.sources.databases.catalog import Source
from bot.sources.databases.connection import Connection
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.results import batches_of, turned_down
from bot.sources.databases.schema import Schema, tables_of
from bot.sources.databases.syntax import in_quotes

_PAGE_ROWS = 10_000
_VIEWS = "select table_schema, table_name, view_definition from {dataset}.INFORMATION_SCHEMA.VIEWS"
_COLUMNS = """
    select table_schema, table_name, null, {is_near}, false, column_name, lower(c.data_type), description
    from {dataset}.INFORMATION_SCHEMA.COLUMNS c
    join {dataset}.INFORMATION_SCHEMA.COLUMN_FIELD_PATHS p using (table_schema, table_name, column_name)
    where field_path = column_name order by table_name, ordinal_position"""


class BigQuery(Connection):
    def __init__(self, source: Source, settings: Settings, seconds: float) -> None:
        url = make_url(source.url)
        self._source, self._settings, self._seconds, self._dataset = source, settings, seconds, url.database or ""
        path = url.query.get("credentials_path")
        self._client = bigquery.Client(
            url.host,
            Credentials.from_service_account_file(source.folder / str(path)) if path else None,
            location=url.normalized_query.get("location", [None])[0],
            client_options={"api_endpoint": settings.google_url} if settings.google_url else None,
        )

    def schema(self) -> Schema:
        listed = partial(self._client.list_datasets, timeout=self._seconds)
        datasets = [self._dataset] if self._dataset else [one.dataset_id for one in listed()]

        def rows(sql: str) -> Iterator[Any]:
            for one in datasets:
                yield from self._run(sql.format(dataset=in_quotes(one, "bigquery"), is_near=one == self._dataset))

        return Schema("bigquery", tables_of(rows(_COLUMNS), rows(_VIEWS)), self._client.project)

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        try:
            rows = self._run(sql)
            yield from batches_of([field.name for field in rows.schema], (tuple(row) for row in rows))
        except (BadRequest, Forbidden, NotFound) as error:
            if any(one.get("reason") == "bytesBilledLimitExceeded" for one in error.errors):
                limit = f"{self._settings.max_billed_gb:g} GB (THREADSHEET_MAX_BILLED_GB)"
                advice = "Name fewer columns, or filter on the column that the table is partitioned by."
                raise BadQuery(
                    f"The query would be billed for more than {limit}, so it was not run. {advice}"
                ) from None
            raise turned_down(self._source, " ".join(one.get("message", "") for one in error.errors)) from None

    def interrupt(self) -> None:
        """Does nothing, since a job ends at its deadline, and costs the same if it is cancelled."""

    def close(self) -> None:
        self._client.close()

    def _run(self, sql: str) -> bigquery.table.RowIterator:
        job = bigquery.QueryJobConfig(
            maximum_bytes_billed=int(self._settings.max_billed_gb * 2**30),
            job_timeout_ms=int(self._seconds * 1000),
            default_dataset=f"{self._client.project}.{self._dataset}" if self._dataset else None,
            connection_properties=[bigquery.ConnectionProperty("time_zone", self._settings.timezone.key)],
        )
        retry = bigquery.DEFAULT_RETRY.with_timeout(self._seconds)
        waits: dict[str, Any] = {"api_timeout": self._seconds, "wait_timeout": self._seconds, "job_retry": None}
        return self._client.query_and_wait(sql, job_config=job, retry=retry, page_size=_PAGE_ROWS, **waits)
