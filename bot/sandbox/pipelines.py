"""Splits a shell command into the programs that it runs. No real shell is used, since one must be able to fork."""

import re
from dataclasses import dataclass, field

MAX_PROGRAMS = 8
"""In one pipeline, and so at one time."""
MAX_CHARACTERS = 4000

_TOKEN = re.compile(
    r"""(?P<space>[ \t]+|\\\n)|(?P<comment>\#[^\n]*)|(?P<operator>2>&1|2?>>|2?>|<(?![<(])|\|\||&&|[|;\n])"""
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[^\n]|\$'(?:\\.|[^'\\])*'|[^\s'"\\|&;<>()`$])+)""",
    re.DOTALL,
)
_PART = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|\$'((?:\\.|[^'\\])*)'|([^'"\\$]+)""", re.DOTALL)
_KEYWORDS = {"for", "while", "until", "if", "case", "function", "cd", "export", "xargs", "{"}
_UNSUPPORTED = (
    "This shell has only programs, pipes, ;, &&, ||, redirection and wildcards: no variables, loops, substitutions or "
    "background jobs. Close every quote, and use python_repl for anything more."
)


class BadCommand(Exception):
    """A command that this shell cannot run. Its text tells a model what to change."""


@dataclass
class Program:
    words: list[tuple[str, bool]] = field(default_factory=list)
    """Each with whether it has a wildcard that is not quoted."""
    redirections: list[tuple[str, str]] = field(default_factory=list)
    """An operator such as `>`, and its file."""


@dataclass
class Pipeline:
    after: str
    """`;`, `&&` or `||`: whether it runs always, or only if the one before it succeeded or failed."""
    programs: list[Program] = field(default_factory=lambda: [Program()])


def parse_command(command: str) -> list[Pipeline]:
    if len(command) > MAX_CHARACTERS:
        raise BadCommand(f"The command is longer than {MAX_CHARACTERS:,} characters.")
    pipelines, at, redirection = [Pipeline(";")], 0, ""
    while at < len(command):
        if not (token := _TOKEN.match(command, at)) or (redirection and token["operator"]):
            raise BadCommand(_UNSUPPORTED)
        at, program, operator = token.end(), pipelines[-1].programs[-1], token["operator"]
        if token["word"] and redirection:
            program.redirections.append((redirection, _word(token["word"])[0]))
            redirection = ""
        elif token["word"]:
            program.words.append(_word(token["word"]))
        elif operator == "2>&1":
            program.redirections.append((operator, ""))
        elif operator == "|":
            pipelines[-1].programs.append(Program())
        elif operator in (";", "\n", "&&", "||") and (program.words or operator != "\n"):
            pipelines.append(Pipeline(operator.replace("\n", ";")))
        elif operator and operator != "\n":
            redirection = operator
    if pipelines[1:] and pipelines[-1] == Pipeline(";"):
        pipelines.pop()
    programs = [program for pipeline in pipelines for program in pipeline.programs]
    if redirection or not all(program.words and _is_program(program.words[0][0]) for program in programs):
        raise BadCommand(_UNSUPPORTED)
    if any(len(pipeline.programs) > MAX_PROGRAMS for pipeline in pipelines):
        raise BadCommand(f"A pipeline can have at most {MAX_PROGRAMS} programs.")
    return pipelines


def _is_program(word: str) -> bool:
    return word not in _KEYWORDS and not re.match(r"\w+=", word)


def _word(spelling: str) -> tuple[str, bool]:
    text, has_wildcard = "", False
    for single, double, escaped, with_escapes, bare in _PART.findall(spelling):
        if re.search(r"(?<!\\)(\$[\w({]|`)", double):
            raise BadCommand(_UNSUPPORTED)
        controls = re.sub(
            r"\\(.)", lambda found: {"t": "\t", "n": "\n", "r": "\r"}.get(found[1], found[1]), with_escapes
        )
        text += single + re.sub(r'\\([$`"\\])', r"\1", double) + escaped + controls + bare
        has_wildcard |= bool(re.search(r"[*?[]", bare))
    return text, has_wildcard
