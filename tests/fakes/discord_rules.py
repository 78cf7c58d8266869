"""Discord's limits on what a bot sends, as its documentation gives them."""

import re

MAX_FILE = 10 * 2**20
LIVE_MENTION = re.compile(r"@everyone|@here|<@[!&]?\d+>|<#\d+>")


class Refusal(Exception):
    def __init__(self, status, code=0, message="Refused"):
        self.status, self.body = status, {"code": code, "message": message}


def length(text):
    return len((text or "").encode("utf-16-le")) // 2


def require(condition, what):
    if not condition:
        raise Refusal(400, 50035, f"Invalid Form Body: {what}")


def buttons_of(message):
    return [button for row in message.get("components") or [] for button in row["components"]]


def check_message(body, files):
    if not ((body.get("content") or "").strip() or files):
        raise Refusal(400, 50006, "Cannot send an empty message")
    if any(len(file) > MAX_FILE for file in files) or sum(map(len, files)) > 25 * 2**20:
        raise Refusal(413, 40005, "Request entity too large")
    require(length(body.get("content")) <= 2000, "content")
    require(length(body.get("nonce")) <= 25, "nonce")
    require(len(files) <= 10, "files")
    require(all(length(file.get("description")) <= 1024 for file in body.get("attachments") or []), "description")
    rows, buttons = body.get("components") or [], buttons_of(body)
    require(len(rows) <= 5 and all(1 <= len(row["components"]) <= 5 for row in rows), "components")
    require(all(1 <= length(button["label"].strip()) <= 80 for button in buttons), "label")
    require(all(1 <= length(button["custom_id"]) <= 100 for button in buttons), "custom_id")
    require(len({button["custom_id"] for button in buttons}) == len(buttons), "custom_id is repeated")


def check_thread(body):
    require(1 <= length(body["name"].strip()) <= 100, "name")
    require(body.get("auto_archive_duration") in (None, 60, 1440, 4320, 10080), "auto_archive_duration")


def check_commands(commands):
    for command in commands:
        if command["type"] == 3:
            require(1 <= length(command["name"]) <= 32 and not command.get("description"), "context menu")
            continue
        for part in command, *command["options"]:
            require(re.fullmatch(r"[-_a-z0-9]{1,32}", part["name"]), "name")
            require(1 <= length(part["description"]) <= 100, "description")
