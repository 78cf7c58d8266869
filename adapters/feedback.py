"""The feedback buttons under an answer, and what a press is told. Only the presser sees that."""

from bot.messages import Answer
from bot.settings import Settings

GOOD, BAD = "\N{THUMBS UP SIGN}", "\N{THUMBS DOWN SIGN}"


def takes_feedback(answer: Answer) -> bool:
    """Only an answer from data can be right or wrong."""
    return answer.status == "answered" and bool(answer.working or answer.sources)


def reply_to_feedback(settings: Settings, *, is_good: bool, needs_mention: bool) -> str:
    if is_good:
        return "Thank you. I have counted that."
    how = "Mention me in this thread" if needs_mention else "Reply in this thread"
    if not settings.has_model:
        return f"What was wrong? The line “I read this as …” shows what I understood. {how} to ask in other words."
    return f"What was wrong? {how}, and I will try again. If it is a rule that always holds, I can remember it."
