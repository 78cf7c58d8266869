import asyncio

import pytest

from adapters.discord import gateway
from tests.fakes.loopback import until


async def hears(listening, expected):
    async with asyncio.timeout(60):
        while await listening.can_hear() != expected:
            await asyncio.sleep(0.01)


async def is_answered(server):
    await server.said(await server.post("help"), "help: all")


async def test_a_gateway_that_is_down_at_the_start_is_waited_for(server, bot):
    server.gateway.is_down = True
    async with bot() as listening:
        await until(lambda: server.gateway.attempts >= 3)
        assert not await listening.can_hear()
        server.gateway.is_down = False
        await hears(listening, True)
        await is_answered(server)


async def test_an_open_socket_without_a_session_does_not_count_and_is_given_up(server, bot, monkeypatch):
    monkeypatch.setattr(gateway, "READY_SECONDS", 0.3)
    server.gateway.is_deaf = True
    async with bot() as listening:
        while server.gateway.attempts < 2:
            assert not await listening.can_hear()
            await asyncio.sleep(0.01)
        server.gateway.is_deaf = False
        await hears(listening, True)


async def test_a_question_that_is_asked_during_an_outage_is_answered_after_the_resume(server, bot):
    async with bot() as listening:
        await hears(listening, True)
        server.gateway.is_down = True
        await server.gateway.drop()
        await hears(listening, False)
        thread = await server.post("help")
        server.gateway.is_down = False
        await server.said(thread, "help: all")
        await hears(listening, True)
    assert server.gateway.identifies == 1
    assert server.gateway.resumes == 1


@pytest.mark.parametrize("code", [1000, 4000, 4004])
async def test_a_lost_session_is_replaced_and_posting_still_works(server, bot, code):
    async with bot():
        await server.gateway.drop(code, lose_session=True)
        await is_answered(server)
    assert server.gateway.identifies == 2


async def test_the_bot_carries_on_when_the_intent_is_switched_off(server, bot):
    server.content_intent = True
    async with bot():
        await server.gateway.has_session()
        assert server.gateway.intents.message_content
        server.content_intent = False
        await server.gateway.drop(lose_session=True)
        await server.said(await server.post("help"), "To follow up, mention me")


async def test_an_event_that_cannot_be_read_costs_no_connection(server, bot):
    async with bot():
        await server.gateway.has_session()
        await server.gateway.dispatch("MESSAGE_CREATE", {"id": "1"})
        await is_answered(server)
    assert server.gateway.attempts == 1


def test_a_day_of_failing_sessions_stays_under_the_thousand_identifies_that_reset_the_token():
    identifies, times = gateway.Identifies(), [0]
    while times[-1] < 86_400:
        identifies.count(times[-1])
        times.append(times[-1] + identifies.seconds_to_wait(times[-1]))
    assert times[:11] == [0] * 10 + [100]
    assert len(times) < 1000
