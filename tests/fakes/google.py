"""A loopback Google: the export of a sheet, the token service and Drive. It also serves plain files."""

import io
import json
import re
import secrets
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

import openpyxl
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

from tests.fakes.loopback import serving

ROBOT = "reader@project.iam.gserviceaccount.example"
TOKEN = "marked-access-token"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@cache
def key_pair():
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private.decode(), key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)


@dataclass
class Sheet:
    title: str
    tabs: dict
    access: str = "public"
    """Or "robot", where it is shared with the service account alone, or "nobody"."""

    resource_key: str = ""
    refusal: str = ""
    """Drive's reason for not exporting it. With `fileNotExportable`, it is a workbook that can be downloaded."""

    def export_tab(self, gid):
        """A tab's number is 100 times its place."""
        if (name := {str(100 * place): name for place, name in enumerate(self.tabs)}.get(gid)) is None:
            raise web.HTTPBadRequest
        plain, whole = re.sub(r"[^A-Za-z0-9-]", "", f"{self.title}-{name}"), quote(f"{self.title} - {name}", safe="")
        disposition = f"attachment; filename=\"{plain}.csv\"; filename*=UTF-8''{whole}.csv"
        return web.Response(text="", content_type="text/csv", headers={"Content-Disposition": disposition})

    def export(self):
        """As at Google, no two exports have the same bytes."""
        book, written = openpyxl.Workbook(), io.BytesIO()
        book.remove(book.active)
        book.properties.identifier = secrets.token_hex()
        for name, rows in self.tabs.items():
            tab = book.create_sheet(re.sub(r"[\\/?*\[\]:]", "", name)[:31])
            for row in rows:
                tab.append(row)
        book.save(written)
        disposition = f'attachment; filename="{self.title}.xlsx"'
        return web.Response(body=written.getvalue(), content_type=_XLSX, headers={"Content-Disposition": disposition})


class FakeGoogle:
    def __init__(self):
        self.url = None
        self.sheets = {}
        self.files = {}
        """By name, its bytes or the address that it redirects to."""
        self.requests = []
        self.is_down = False

    @property
    def host(self):
        return self.url.removeprefix("http://")

    @property
    def service_account(self):
        return json.dumps({"client_email": ROBOT, "private_key": key_pair()[0], "token_uri": f"{self.url}/token"})

    def add(self, title, tabs, access="public"):
        """Returns the sheet, and its address as a browser shows it."""
        self.sheets[sheet_id := secrets.token_urlsafe(33)] = sheet = Sheet(title, tabs, access)
        return sheet, f"https://docs.google.com/spreadsheets/d/{sheet_id}/edit?usp=sharing#gid=0"

    async def export(self, request):
        if not (sheet := self.sheets.get(request.match_info["id"])) or request.query.get("format") not in (
            "xlsx",
            "csv",
        ):
            raise web.HTTPNotFound
        is_robots = sheet.access == "robot" and request.headers.get("Authorization") == f"Bearer {TOKEN}"
        if not is_robots and (sheet.access != "public" or request.query.get("resourcekey", "") != sheet.resource_key):
            return web.Response(text="<!doctype html><title>Sign in</title>", content_type="text/html")
        if request.query["format"] == "csv":
            return sheet.export_tab(request.query.get("gid", "0"))
        raise web.HTTPTemporaryRedirect(f"/content/{request.match_info['id']}?signature=marked-signature")

    async def content(self, request):
        return self.sheets[request.match_info["id"]].export()

    async def token(self, request):
        form = await request.post()
        try:
            claims = jwt.decode(form["assertion"], key_pair()[1], audience=f"{self.url}/token")
        except ValueError:
            return web.json_response({"error": "invalid_grant"}, status=400)
        assert (claims["iss"], form["grant_type"]) == (ROBOT, "urn:ietf:params:oauth:grant-type:jwt-bearer")
        assert claims["scope"].endswith("/drive.readonly")
        return web.json_response({"access_token": TOKEN, "expires_in": 3599})

    async def drive(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized
        if not (sheet := self.sheets.get(request.match_info["id"])) or sheet.access == "nobody":
            raise web.HTTPNotFound
        if request.query.get("alt") == "media":
            return sheet.export() if sheet.refusal == "fileNotExportable" else web.Response(status=403)
        if sheet.refusal and request.path.endswith("/export"):
            return web.json_response({"error": {"errors": [{"reason": sheet.refusal}], "code": 403}}, status=403)
        if not request.path.endswith("/export"):
            return web.json_response({"name": sheet.title})
        return sheet.export() if request.query.get("mimeType") == _XLSX else web.Response(status=400)

    async def file(self, request):
        if (file := self.files.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        if isinstance(file, str):
            raise web.HTTPFound(file)
        return web.Response(body=file)


@asynccontextmanager
async def fake_google():
    fake = FakeGoogle()

    def noted(handler):
        async def handle(request):
            fake.requests.append(request)
            return web.Response(status=503) if fake.is_down else await handler(request)

        return handle

    routes = [
        web.get("/spreadsheets/d/{id}/export", noted(fake.export)),
        web.get("/content/{id}", noted(fake.content)),
        web.post("/token", noted(fake.token)),
        web.get("/drive/v3/files/{id}", noted(fake.drive)),
        web.get("/drive/v3/files/{id}/export", noted(fake.drive)),
        web.get("/files/{name}", noted(fake.file)),
    ]
    async with serving(routes) as fake.url:
        yield fake
