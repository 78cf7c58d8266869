"""The far side of three warehouses, on loopback ports.

ClickHouse is its real engine, chdb, behind its HTTP interface. Snowflake is the emulator fakesnow, which has an
environment of its own. BigQuery is scripted.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from aiohttp import web

from tests.fakes.loopback import free_port, serving

_CONFIG = """<clickhouse><users_config>{}</users_config><profiles><default/></profiles><users><default>
    <password/><profile>default</profile>
    <databases><shop><policed><filter>id = 1</filter></policed></shop></databases>
</default></users></clickhouse>"""
"""Its one role has a row policy on `shop.policed`."""


@contextmanager
def _listening(*command):
    port = free_port()
    nowhere = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), "http://127.0.0.1:9")
    with subprocess.Popen([*command, str(port)], env=os.environ | nowhere, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            assert process.poll() is None, "The server ended as it started"
            yield port
        finally:
            process.kill()


def snowflake():
    if not (program := shutil.which("fakesnow")):
        pytest.skip("fakesnow is not installed")
    return _listening(program, "--server", "--host", "127.0.0.1", "--port")


def clickhouse(folder):
    if not find_spec("chdb"):
        pytest.skip("chdb is not installed")
    return _listening(sys.executable, "-m", __name__, folder / "clickhouse.xml")


class _ClickHouse(BaseHTTPRequestHandler):
    def do_POST(self):
        from chdb.session import Session

        given = dict(parse_qsl(urlsplit(self.path).query))
        sql = given.pop("query", "") + self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        sql, _, kind = sql.partition("\n FORMAT ")
        database = given.pop("database", "default")
        for name in "wait_end_of_query", "query_id", "client_protocol_version":
            given.pop(name, None)
        try:
            with Session(self.server.folder) as session:
                session.query(f"use {database}")
                if given:
                    session.query("set " + ", ".join(f"{name} = '{value}'" for name, value in given.items()))
                status, body = 200, session.query(sql, kind.strip() or "TabSeparated").bytes()
        except RuntimeError as error:
            status, body = 500, str(error).encode()
        self.send_response(status)
        if status != 200:
            self.send_header("X-ClickHouse-Exception-Code", "1")
        self.send_header("X-ClickHouse-Timezone", given.get("session_timezone", "UTC"))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@asynccontextmanager
async def bigquery(scanned_bytes):
    """Has one table, `shop.orders`, whose queries all give 40.75. Yields its address and the jobs that it was sent."""
    jobs = []

    def result(names, *rows):
        fields = [{"name": name, "type": kind} for name, kind in names.items()]
        rows = [{"f": [{"v": value} for value in row]} for row in rows]
        return web.json_response(
            {"jobComplete": True, "schema": {"fields": fields}, "rows": rows, "totalRows": len(rows)}
        )

    async def query(request):
        jobs.append(job := await request.json())
        if "INFORMATION_SCHEMA.VIEWS" in job["query"]:
            return result(dict.fromkeys("abc", "STRING"))
        if "INFORMATION_SCHEMA" in job["query"]:
            names = dict(zip("abcdefgh", [*["STRING"] * 3, "BOOL", "BOOL", *["STRING"] * 3], strict=True))
            return result(names, ["shop", "orders", None, "false", "false", "total", "numeric", "In euros"])
        if scanned_bytes() > int(job.get("maximumBytesBilled", 2**62)):
            errors = [{"reason": "bytesBilledLimitExceeded", "message": "Query exceeded limit for bytes billed."}]
            return web.json_response({"error": {"code": 400, "message": "", "errors": errors}}, status=400)
        return result({"revenue": "NUMERIC"}, ["40.75"])

    async def datasets(request):
        return web.json_response({"datasets": [{"datasetReference": {"projectId": "my-firm", "datasetId": "shop"}}]})

    async def token(request):
        return web.json_response({"access_token": "token", "expires_in": 3599})

    project = "/bigquery/v2/projects/my-firm"
    routes = [
        web.post(f"{project}/queries", query),
        web.get(f"{project}/datasets", datasets),
        web.post("/token", token),
    ]
    async with serving(routes) as url:
        yield url, jobs


if __name__ == "__main__":
    from chdb.session import Session

    config = Path(sys.argv[1])
    config.write_text(_CONFIG.format(config))
    # The engine stays up, with its tables, while one session is open.
    with (
        Session(folder := f":memory:?config-file={config}"),
        HTTPServer(("127.0.0.1", int(sys.argv[2])), _ClickHouse) as server,
    ):
        server.folder = folder
        server.serve_forever()
