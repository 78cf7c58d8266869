"""`ChatOpenAI`, without a cost that grows with the thread."""

from typing import Any

from langchain_openai import ChatOpenAI


class ChatClient(ChatOpenAI):
    def _get_request_payload(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        """The SDK walks each message against its type hints, to no effect. It sends `extra_body` as it is."""
        payload = super()._get_request_payload(*arguments, **options)
        bulky = {name: payload[name] for name in ("messages", "input") if name in payload}
        return payload | {name: [] for name in bulky} | {"extra_body": (payload.get("extra_body") or {}) | bulky}
