"""The loopback Slack's Web API and files."""

import asyncio
import itertools
import json
import re
import time
from collections import defaultdict

from aiohttp import web

from tests.fakes import slack_rules as rules

BOT_TOKEN, APP_TOKEN, BOT_USER, TEAM = "xoxb-test", "xapp-test", "UBOT", "T1"
SIGN_IN_PAGE = '<!DOCTYPE html>\n<html lang="en"><title>Sign in</title></html>'

_SCOPE_OF = {
    "chat.postMessage": "chat:write",
    "chat.postEphemeral": "chat:write",
    "chat.update": "chat:write",
    "chat.delete": "chat:write",
    "conversations.history": "channels:history",
    "conversations.replies": "channels:history",
    "conversations.info": "channels:read",
    "files.info": "files:read",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
    "users.info": "users:read",
    "users.conversations": "channels:read",
    "agents.sessions.setStatus": "assistant:write",
}
_OTHER_SCOPES = {
    "app_mentions:read",
    "commands",
    "im:history",
    "groups:history",
    "mpim:history",
    "groups:read",
    "mpim:read",
}


class Refused(Exception):
    pass


class WebApi:
    def __init__(self):
        self.url = None
        self.messages = []
        """What the bot has posted, as it now stands."""
        self.ephemeral = []
        self.shared = []
        """The files that the bot has shared, each with `thread_ts`, `filename`, `alt_txt` and `data`."""
        self.calls = []
        """Each call's method and arguments."""
        self.offences = []
        """Every ping and unfurl that the bot has caused, and every message of its own making that was refused."""
        self.scopes = {*_SCOPE_OF.values(), *_OTHER_SCOPES}
        self.may_ping = set()
        """The mentions that people have asked for."""
        self.lacks_blocks = set()
        """The types of block that this workspace does not have."""
        self.refuses_new_posts = False
        self.rate_limited = ""
        """A call that has these words is told to wait for long."""
        self.lists_scopes = True
        self.longest_text = 4000
        self.users = {}
        """What `users.info` adds for a user, such as `is_admin`."""
        self.members = {}
        """By channel, the people in it. Its name is `channel-` and its id."""
        self.without_bot = set()
        """The private channels and conversations that the bot is not in."""
        self.enterprise = None
        self.connected = set()
        """The channels that are shared with another organisation."""
        self.files = {}
        """People's uploads, as `files.info` describes them."""
        self.cdn = None
        """An address to which downloads are redirected."""
        self._posts, self._contents, self._uploads, self._tickets = [], {}, {}, set()
        self._faults = defaultdict(list)
        self._last_ts = 0
        self._numbers = itertools.count(1)

    def fail(self, method, fault, times=1):
        """The method's next calls meet an error code, an HTTP status, "dropped" (done, with no reply) or an Event."""
        self._faults[method] += [fault] * times

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]

    def add_file(self, name, data):
        self._contents[number := f"F{next(self._numbers)}"] = data
        link = f"{self.url}/files/{number}"
        self.files[number] = {"id": number, "name": name, "mode": "hosted", "filetype": "binary", "size": len(data)}
        self.files[number] |= {"url_private_download": link}
        return dict(self.files[number])

    def new_ts(self):
        self._last_ts = max(self._last_ts + 2e-6, time.time())
        return f"{self._last_ts:.6f}"

    async def api(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        self.calls.append((method, arguments := {**request.query, **body}))
        fault = self._faults[method].pop(0) if self._faults[method] else None
        if self.rate_limited and self.rate_limited in str(arguments):
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "40"})
        if isinstance(fault, asyncio.Event):
            await fault.wait()
        elif isinstance(fault, int):
            error = "ratelimited" if fault == 429 else "fatal_error"
            return web.json_response({"ok": False, "error": error}, status=fault, headers={"Retry-After": "0"})
        try:
            if isinstance(fault, str) and fault != "dropped":
                raise Refused(fault)
            reply = {"ok": True, **self._answer(method, arguments, request.headers.get("Authorization"))}
        except Refused as refused:
            reply = {"ok": False, "error": str(refused)}
        if fault == "dropped":
            request.transport.abort()
        return web.json_response(reply, headers={"x-oauth-scopes": ",".join(self.scopes)} if self.lists_scopes else {})

    def _answer(self, method, arguments, authorization):
        if authorization != f"Bearer {APP_TOKEN if method.startswith('apps.') else BOT_TOKEN}":
            raise Refused("invalid_auth")
        if method in _SCOPE_OF and _SCOPE_OF[method] not in self.scopes:
            raise Refused("missing_scope")
        if method.startswith("chat.") and method != "chat.delete":
            self._check(method, arguments)
        if arguments.get("channel") in self.without_bot:
            raise Refused("channel_not_found")
        match method:
            case "auth.test":
                return {
                    "user_id": BOT_USER,
                    "bot_id": "B1",
                    "team_id": TEAM,
                    "team": "Loopback",
                    "enterprise_id": self.enterprise,
                }
            case "apps.connections.open":
                self._tickets.add(ticket := str(next(self._numbers)))
                return {"url": f"{self.url.replace('http', 'ws')}/socket?ticket={ticket}"}
            case "chat.postMessage":
                if self.refuses_new_posts and arguments["channel"][0] == "C" and not arguments.get("thread_ts"):
                    raise Refused("not_in_channel")
                self.messages.append({**arguments, "ts": self.new_ts()})
                # A post to a person's id goes into their conversation with the app.
                return {"ts": self.messages[-1]["ts"], "channel": re.sub("^U", "D", arguments["channel"])}
            case "chat.postEphemeral":
                self.ephemeral.append(arguments)
                return {"message_ts": self.new_ts()}
            case "chat.delete":
                self.messages.remove(_one([one for one in self.messages if one["ts"] == arguments["ts"]], "message"))
                return {"ts": arguments["ts"]}
            case "chat.update":
                _one([one for one in self.messages if one["ts"] == arguments["ts"]], "message").update(arguments)
                return {"ts": arguments["ts"]}
            case "conversations.replies" | "conversations.history":
                return self._history(arguments)
            case "agents.sessions.setStatus":
                if arguments["status"] not in ("active", "processing", "suspended", "closed"):
                    raise Refused("invalid_arguments")
                return {}
            case "conversations.info":
                return {
                    "channel": {"id": arguments["channel"], "is_ext_shared": arguments["channel"] in self.connected}
                }
            case "users.conversations":
                return self._channels_of(arguments)
            case "users.info":
                if arguments["user"].startswith("B"):
                    raise Refused("user_not_found")
                return {"user": {"id": arguments["user"], "team_id": TEAM, **self.users.get(arguments["user"], {})}}
            case "files.info":
                own = [{"id": one["id"], "shares": {"public": {one["channel"]: []}}} for one in self.shared]
                known = *self.files.values(), *own
                return {"file": _one([one for one in known if one["id"] == arguments["file"]], "file")}
            case "files.getUploadURLExternal":
                if not int(arguments["length"]) or len(arguments.get("alt_txt", "")) > 1000:
                    raise Refused("invalid_arguments")
                number = f"F{next(self._numbers)}"
                self._uploads[number] = {"id": number, "alt_txt": None, **arguments}
                return {"file_id": number, "upload_url": f"{self.url}/upload/{number}"}
            case "files.completeUploadExternal":
                return self._complete(arguments)
        raise Refused("unknown_method")

    def _check(self, method, message):
        self.offences += [
            *(ping for ping in rules.pings(message) if ping not in self.may_ping),
            *rules.unfurls(method, message),
        ]
        if error := rules.refusal(message):
            self.offences.append(error)
        if any(block["type"] in self.lacks_blocks for block in message.get("blocks") or ()):
            raise Refused("invalid_blocks")
        if error := error or (len(message["text"]) > self.longest_text and "msg_too_long"):
            raise Refused(error)

    def _history(self, arguments):
        thread, oldest = arguments.get("ts"), float(arguments.get("oldest", 0))
        last = arguments.get("latest") if arguments.get("inclusive") in ("1", "true") else None
        found = [
            one
            for one in sorted([*self._posts, *self.messages], key=lambda one: one["ts"])
            if one["channel"] == arguments["channel"] and thread in (one.get("thread_ts"), one["ts"])
            if oldest <= float(one["ts"]) < float(arguments.get("latest", "inf")) or one["ts"] == last
        ]
        # A thread comes oldest first, and a channel newest first.
        found = found if thread else found[::-1]
        start = int(arguments.get("cursor", 0))
        end = start + int(arguments.get("limit", 15))
        more = {"has_more": True, "response_metadata": {"next_cursor": str(end)}} if found[end:] else {}
        return {"messages": found[start:end], **more}

    def _channels_of(self, arguments):
        """One to a page, since Slack may give fewer than were asked for."""
        own = [one for one, people in self.members.items() if arguments["user"] in people]
        start = int(arguments.get("cursor", 0))
        page = [
            {"id": one, "name": f"channel-{one.lower()}", "is_ext_shared": one in self.connected}
            for one in own[start : start + 1]
        ]
        return {"channels": page, "response_metadata": {"next_cursor": str(start + 1) if own[start + 1 :] else ""}}

    def _complete(self, arguments):
        if arguments["channel_id"].startswith("U"):
            raise Refused("invalid_arguments")
        files = json.loads(arguments["files"])
        uploads = [self._uploads.pop(file["id"], {}) for file in files]
        if not all("data" in upload and len(upload["data"]) == int(upload["length"]) for upload in uploads):
            raise Refused("file_not_found")
        where = {"channel": arguments["channel_id"], "thread_ts": arguments.get("thread_ts")}
        # The call returns before the files show.
        asyncio.get_running_loop().call_later(0.02, self.shared.extend, [upload | where for upload in uploads])
        return {"files": files}

    async def upload(self, request):
        self._uploads[request.match_info["id"]]["data"] = await request.read()
        return web.Response(text="OK")

    async def download(self, request):
        """Two hops, of which the second still needs the token."""
        number = request.match_info["id"]
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" not in self.scopes:
            return web.Response(text=SIGN_IN_PAGE, content_type="text/html")
        if "hop" in request.query:
            if self.cdn:
                raise web.HTTPFound(self.cdn)
            return web.Response(body=self._contents[number])
        if str(request.url) != self.files.get(number, {}).get("url_private_download"):
            raise web.HTTPNotFound
        raise web.HTTPFound(f"/files/{number}?hop=1")


def _one(found, kind):
    if not found:
        raise Refused(f"{kind}_not_found")
    return found[0]
