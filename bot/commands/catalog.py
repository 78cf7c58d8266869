"""Every chat command, in the order in which `help` lists them."""

from bot.channel.channel import Channel
from bot.commands import (
    alerts,
    collect,
    export,
    feedback,
    forget,
    hide,
    links,
    notes,
    persona,
    pins,
    private,
    reading,
    report,
    run,
    schedule,
    stop,
    tables,
    usage,
    use,
)
from bot.commands.command import Command
from bot.messages import Answer
from bot.runtime.turn_state import Turn

_EXAMPLE = "Upload a spreadsheet and ask, say, “total revenue by region”. Then follow up in the thread: “plot that”."
_WITH_MODEL = "Plain words work for the rest too, as in “remember that” or “post this every Monday”."
_WITHOUT_MODEL = "No language model is connected, so use plain English and the table's own words."


_TOPICS = {
    "data": ("tables, links and weekly exports", ("tables", "links", "collect", "use")),
    "memory": ("notes, guides and a persona", ("notes", "persona")),
    "repeat": ("pins, schedules and alerts", ("pins", "run", "schedule", "alerts")),
    "share": ("reports, slides, notebooks, usage and feedback", ("report", "export", "usage", "feedback")),
    "privacy": ("asking in private, hiding and forgetting", ("private", "hide", "forget")),
}
"""What each is about, and the modules whose commands it lists."""


async def _show_help(turn: Turn, _: str) -> Answer:
    topics = [f"- `help: {name}` for {about}" for name, (about, _) in _TOPICS.items()]
    more = _WITH_MODEL if turn.settings.has_model else _WITHOUT_MODEL
    last = "`help: all` lists every command, and `stop` ends a running answer."
    return Answer(text="\n".join([f"{_EXAMPLE} {more}", "", "You can also say:", "", *topics, "", last]))


def _commands_of(topic: str) -> list[Command]:
    named = _TOPICS[topic][1]
    return [one for module in _MODULES if module.__name__.rpartition(".")[2] in named for one in module.COMMANDS]


def _topic_named(text: str) -> str | None:
    """The topic of help that the text names. A command's own word, such as "alerts" or "slides", leads to its topic."""
    if (word := text.lower()) in (*_TOPICS, "all"):
        return word
    words = {word, word.removesuffix("s")}
    return next((topic for topic in _TOPICS if any(one.word in words for one in _commands_of(topic))), None)


async def _show_topic(_: Turn, text: str) -> Answer:
    topic = _topic_named(text)
    commands = _commands_of(topic) if topic and topic != "all" else COMMANDS
    lines = [f"- `{command.usage}` {command.summary}" for command in commands]
    return Answer(text="\n".join([*lines, *([f"- {reading.HELP}"] if topic in ("data", "all") else [])]))


async def _is_topic(_: Channel, text: str) -> bool:
    """Whether the text names a topic. Anything else after "help:" is a question."""
    return _topic_named(text) is not None


HELP = Command("help", "shows where to start.", _show_help)
_TOPIC_HELP = Command("help: TOPIC", "lists the commands of one topic, or `all`.", _show_topic, is_meant=_is_topic)
_MODULES = (
    tables,
    links,
    collect,
    notes,
    persona,
    pins,
    run,
    schedule,
    alerts,
    report,
    export,
    private,
    use,
    usage,
    feedback,
    hide,
    forget,
    stop,
)
COMMANDS: list[Command] = [*(command for module in _MODULES for command in module.COMMANDS), HELP, _TOPIC_HELP]


def find_command(text: str) -> Command | None:
    return next((command for command in COMMANDS if command.argument(text) is not None), None)


def is_remembered(word: str) -> bool:
    """Whether the turn of the command with this word is stored."""
    return all(command.is_remembered for command in COMMANDS if command.word == word)
