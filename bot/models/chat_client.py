"""`ChatOpenAI` for any compatible server. It hands back what thinking models attach to their replies."""

import json
import re
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI

_ATTACHED = "attached"
# Gemini's documented stand-in, for a call that it did not sign.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_HAS_PHASES = re.compile(r"gpt-(?:5\.[3-9]|[6-9])")


class ChatClient(ChatOpenAI):
    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        generation = super()._convert_chunk_to_generation_chunk(chunk, default_chunk_class, base_generation_info)
        if generation and chunk.get("choices"):
            _keep_attached(delta := chunk["choices"][0]["delta"], generation.message)
            if isinstance(thought := delta.get("reasoning_content") or delta.get("reasoning"), str):
                # This is where LangChain's other clients put it, and where it is counted.
                generation.message.additional_kwargs["reasoning_content"] = thought
        return generation

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        choices = (response if isinstance(response, dict) else response.model_dump())["choices"]
        _keep_attached(choices[0]["message"], result.generations[0].message)
        return result

    def _get_request_payload(self, input_: Any, **options: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **options)
        if "messages" in payload:
            for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
                if sent["role"] == "assistant":
                    _hand_back(message, sent, f"{self.model_name} {self.openai_api_base}".lower())
        elif _HAS_PHASES.search(self.model_name):
            _mark_phases(payload["input"])
        # The SDK walks each message against its type hints, to no effect. It sends `extra_body` as it is.
        bulky = {name: payload[name] for name in ("messages", "input") if name in payload}
        return payload | {name: [] for name in bulky} | {"extra_body": (payload.get("extra_body") or {}) | bulky}


def _keep_attached(reply: dict[str, Any], message: BaseMessage) -> None:
    """Keeps the reply's reasoning and signatures, as JSON texts in a list, which LangChain joins unchanged."""
    attached = {name: reply[name] for name in ("reasoning_content", "reasoning_details") if reply.get(name)}
    calls = reply.get("tool_calls") or ()
    if signed := {call.get("id"): call["extra_content"] for call in calls if call.get("extra_content")}:
        attached["calls"] = signed
    if attached:
        message.additional_kwargs[_ATTACHED] = [json.dumps(attached)]


def _hand_back(message: BaseMessage, sent: dict[str, Any], maker: str) -> None:
    signed: dict[str, object] = {}
    for piece in map(json.loads, message.additional_kwargs.get(_ATTACHED, ())):
        signed |= piece.pop("calls", {})
        for name, value in piece.items():
            sent[name] = sent[name] + value if name in sent else value
    if "deepseek" in maker:
        # A thread's history keeps no reasoning, but the field must be there.
        sent.setdefault("reasoning_content", " ")
    for index, call in enumerate(sent.get("tool_calls", ())):
        if extra := signed.get(call["id"], _UNSIGNED if "gemini" in maker and index == 0 else None):
            call["extra_content"] = extra


def _mark_phases(items: list[dict[str, Any]]) -> None:
    """Tells the model which of its earlier words were answers, and which only led up to a call."""
    for item, following in zip(items, [*items[1:], {}], strict=False):
        if item.get("role") == "assistant":
            item.setdefault("phase", "commentary" if following.get("type") == "function_call" else "final_answer")
