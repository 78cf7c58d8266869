"""The ways in which a model can say "use this tool". Whichever it uses, the loop sees ordinary tool calls."""

from bot.agent.styles.fenced import CodeStyle
from bot.agent.styles.json_object import JsonStyle
from bot.agent.styles.native import NativeStyle
from bot.agent.styles.react import ReactStyle
from bot.agent.styles.style import Style

STYLES: dict[str, Style] = {"tools": NativeStyle(), "react": ReactStyle(), "json": JsonStyle(), "code": CodeStyle()}
