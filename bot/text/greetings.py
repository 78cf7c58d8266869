"""Tells a greeting, or a question about the bot, from a question about data."""

import re

_ASKS_FOR_HELP = re.compile(
    r"((hi|hello|hey|hallo|hola|bonjour|good (morning|afternoon|evening))( there| all| bot| threadsheet)?)? ?"
    r"(what (else )?(can|do) you do|what can i (ask|do|say)( you)?|(who|what) are you|how (do you|does (this|it)) work"
    r"|how do i (use (you|this|it)|start)|(please |i need |can you )?help( me)?( please)?)?"
)


def asks_for_help(text: str) -> bool:
    said = " ".join(re.findall(r"\w+", text[:200].lower()))
    return bool(said and _ASKS_FOR_HELP.fullmatch(said))
