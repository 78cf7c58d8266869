"""Who may ask, where, and how often."""

from bot.messages import Place, Question
from bot.record import Record
from bot.settings import Settings

RATES = "rates"
RATE_SECONDS = 60


def closed_because(question: Question, settings: Settings) -> str | None:
    """Why the bot does not answer in this place, if it does not."""
    if question.is_direct and settings.direct_messages:
        return None
    unlisted = unlisted_because(question.place, settings)
    if question.is_direct and question.place.is_own is False and settings.direct_messages is None:
        return (
            "I answer direct messages only from members of the servers that I'm set up for. Whoever runs me can add "
            "your server's id to THREADSHEET_ALLOWED_SERVERS, or set THREADSHEET_DIRECT_MESSAGES=on."
        )
    if question.is_direct and (unlisted or settings.direct_messages is False):
        return "I don't answer direct messages (THREADSHEET_DIRECT_MESSAGES). Ask me in a channel."
    return unlisted


def unlisted_because(place: Place, settings: Settings) -> str | None:
    is_open = not settings.allowed_servers if place.is_own is None else place.is_own
    if not is_open and place.workspace not in settings.allowed_servers:
        return _not_set_up("server", place.workspace, "THREADSHEET_ALLOWED_SERVERS")
    if settings.allowed_channels and {place.channel, place.parent}.isdisjoint(settings.allowed_channels):
        return _not_set_up("channel", place.parent or place.channel, "THREADSHEET_ALLOWED_CHANNELS")
    return None


def _not_set_up(kind: str, name: str, variable: str) -> str:
    return f"I'm not set up for this {kind}. Whoever runs me can add `{name}` to {variable}."


class Rate(Record):
    """When one person's latest questions were let in, oldest first."""

    times: tuple[float, ...] = ()

    def seconds_to_wait(self, limit: int, now: float) -> float:
        return max(0, self.times[-limit] + RATE_SECONDS - now) if len(self.times) >= limit else 0

    def after_question(self, now: float) -> "Rate":
        return Rate(times=(*(time for time in self.times if time > now - RATE_SECONDS), now))


def too_fast(limit: int, seconds: float) -> str:
    return (
        f"You have reached the limit of {limit} a minute for one person's questions "
        f"(THREADSHEET_QUESTIONS_PER_MINUTE). Ask this one again in {int(seconds) + 1} s."
    )
