"""Opens the direct message in which a private question is answered."""

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from adapters.private import as_direct
from adapters.slack.escaping import mrkdwn
from adapters.slack.failures import cause, optional, refusal
from bot.errors import Undeliverable
from bot.faces import Receipts
from bot.messages import Question
from bot.text.shortening import clip

_OPENED, _MAX_ECHO = "direct", 500


async def in_direct_message(client: AsyncWebClient, question: Question, receipts: Receipts) -> Question:
    """Moves the question to a direct message. A post to a person's id needs no further scope, and gives its id."""
    if not (opened := await receipts.get(_OPENED)):
        asked = mrkdwn(clip(question.route.text, _MAX_ECHO))
        text = f"You asked in <#{question.place.channel}>: {asked}\nThe answer is in this thread."
        try:
            posted = await client.chat_postMessage(
                channel=question.author.id, text=text, unfurl_links=False, unfurl_media=False
            )
        except SlackApiError as error:
            if not (code := refusal(error)):
                raise
            why = f"I couldn't send you the private answer: {cause(code, 'chat:write')}"
            place, user = question.place, question.author.id
            await optional(client.chat_postEphemeral(channel=place.channel, user=user, text=mrkdwn(why)))
            raise Undeliverable(why) from None
        await receipts.put(_OPENED, opened := f"{posted['channel']} {posted['ts']}")
    channel, thread = opened.split()
    return as_direct(question, channel, thread)
