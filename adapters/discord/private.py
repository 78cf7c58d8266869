"""Opens the direct message in which a private question is answered."""

from contextlib import suppress

import discord

from adapters.discord.failures import CALL_ERRORS, describe, is_refusal
from adapters.discord.layout import echo_message
from adapters.private import as_direct
from bot.errors import Undeliverable
from bot.faces import Receipts
from bot.messages import Question

_OPENED = "direct"
_CLOSED = "I couldn't send a private answer. To get one, allow direct messages from this server, and ask again."


async def in_direct_message(client: discord.Client, question: Question, receipts: Receipts) -> Question:
    """Moves the question to a direct message. It is echoed there first, since only a send shows that one is barred."""
    if not (channel := await receipts.get(_OPENED)):
        try:
            direct = await client.create_dm(discord.Object(question.author.id))
            asked = echo_message("You", question.route.text, [])
            await direct.send(asked, nonce=question.turn_id, suppress_embeds=True)
        except discord.HTTPException as error:
            if not is_refusal(error):
                raise
            with suppress(*CALL_ERRORS):
                await client.get_partial_messageable(int(question.reply_to.channel)).send(_CLOSED)
            raise Undeliverable(f"Discord refused a direct message ({describe(error)}).") from error
        await receipts.put(_OPENED, channel := str(direct.id))
    return as_direct(question, channel, channel)
