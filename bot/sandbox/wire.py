"""Messages between the bot and its processes: two lengths, JSON, then raw bytes. Nothing is ever unpickled."""

import asyncio
import json
import re
import socket
import struct
from collections.abc import Mapping, Sequence
from typing import Any

MAX_JSON_BYTES = 64 * 2**20
MAX_RAW_BYTES = 64 * 2**20
MAX_DESCRIPTORS = 250
NO_ROOM = 1000
"""In place of an exit status: the process or its folder could not be made."""
"""A zip may hold any of the others."""

_LENGTHS = struct.Struct("!II")


def send(link: socket.socket, message: Mapping[str, object], raw: bytes = b"") -> None:
    link.sendall(_frame(message, raw))


def receive(link: socket.socket) -> tuple[dict[str, Any], list[int]]:
    """Waits for a request from the bot, with the descriptors that it passed."""
    lengths, descriptors, _, _ = socket.recv_fds(link, _LENGTHS.size, MAX_DESCRIPTORS, socket.MSG_WAITALL)
    if not lengths:
        raise EOFError
    return json.loads(link.recv(_LENGTHS.unpack(lengths)[0], socket.MSG_WAITALL)), descriptors


async def send_async(link: socket.socket, message: Mapping[str, object], descriptors: Sequence[int] = ()) -> None:
    frame = _frame(message, b"")
    while descriptors:
        try:
            frame, descriptors = frame[socket.send_fds(link, [frame], descriptors) :], ()
        except BlockingIOError:
            await asyncio.sleep(0.005)
    await asyncio.get_running_loop().sock_sendall(link, frame)


async def receive_async(link: socket.socket) -> tuple[bytes, bytes]:
    """Returns the JSON, not yet parsed, and the raw bytes. The sender is not trusted."""
    json_size, raw_size = _LENGTHS.unpack(await _exactly(link, _LENGTHS.size))
    if json_size > MAX_JSON_BYTES or raw_size > MAX_RAW_BYTES:
        raise EOFError
    return await _exactly(link, json_size), await _exactly(link, raw_size)


def _frame(message: Mapping[str, object], raw: bytes) -> bytes:
    text = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    return _LENGTHS.pack(len(text), len(raw)) + text + raw


async def _exactly(link: socket.socket, size: int) -> bytes:
    parts = []
    while size:
        parts.append(await asyncio.get_running_loop().sock_recv(link, min(size, 2**20)))
        if not parts[-1]:
            raise EOFError
        size -= len(parts[-1])
    return b"".join(parts)


def without_addresses(text: str) -> str:
    """The text without the places in memory that some objects print, which differ from one sandbox to the next."""
    return re.sub(r"\b0x[0-9a-f]{6,}", "", text)
