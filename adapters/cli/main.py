"""The commands and their options. Each imports its own module when it runs, so that `--help` is instant."""

import gc
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Ask a spreadsheet a question; get the answer, the chart and the steps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Files = Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Spreadsheets to upload.")]
Channel = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="Tables, notes and pins belong to a channel. Also a Slack or Discord channel's id."
    ),
]
Thread = Annotated[str | None, typer.Option(metavar="NAME", help="Continue this thread, instead of a new one.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where charts and files are saved.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Since = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="From this day on, in UTC.")]

OUT = Path("threadsheet-out")


@app.command()
def ask(
    files: Files = None,
    question: Annotated[str, typer.Option("--question", "-q", metavar="TEXT", help="A question or a command.")] = "",
    channel: Channel = "default",
    thread: Thread = None,
    out: Out = OUT,
    as_json: Json = False,
    show_sent: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each request to the model's provider here, as JSON lines."),
    ] = None,
) -> None:
    """Answer one question. Exits with 0 when it is answered."""
    from adapters.cli import asking, running

    running.run(asking.ask_once(files or [], question, channel, thread, out, as_json=as_json, sent=show_sent))


@app.command()
def chat(files: Files = None, channel: Channel = "default", thread: Thread = None, out: Out = OUT) -> None:
    """Ask questions one after another, in one thread."""
    from adapters.cli import asking, running

    running.run(asking.chat(files or [], channel, thread, out))


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    rows: Annotated[int, typer.Option(metavar="N", min=0, help="How many of the first rows to show.")] = 5,
    as_json: Json = False,
) -> None:
    """Show how a file is read. Needs no model, and stores nothing."""
    from adapters.cli import inspecting, running

    running.run(inspecting.inspect(file, rows, as_json=as_json))


@app.command()
def serve(
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Only take events; others answer them.")] = False,
) -> None:
    """Run the bot on every platform whose tokens are set."""
    from adapters.cli import running, serving

    running.run(serving.serve(with_worker=not no_worker))


@app.command()
def worker() -> None:
    """Answer the questions that `serve` takes in. Needs Redis."""
    from adapters.cli import running, serving

    running.run(serving.work())


@app.command()
def doctor() -> None:
    """Check the model, store, sandbox, tokens and scopes, and say how to fix each."""
    from adapters.cli import doctor, running

    running.run(doctor.doctor())


@app.command("eval")
def evaluate(
    questions: Annotated[Path, typer.Argument(metavar="QUESTIONS.jsonl")],
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="How many questions to ask side by side.")] = 1,
    as_json: Json = False,
) -> None:
    """Score the configured model on a question set."""
    from adapters.cli import evaluating, running

    running.run(evaluating.evaluate(questions, as_json=as_json, jobs=jobs))


@app.command()
def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE.json")],
    after: Annotated[Path, typer.Argument(metavar="AFTER.json")],
    as_json: Json = False,
) -> None:
    """Compare two runs that `eval --json` printed."""
    from adapters.cli import evaluating, running

    running.run(evaluating.compare(before, after, as_json=as_json))


@app.command()
def mcp(channel: Channel = "default") -> None:
    """Let another agent ask about a channel's tables, over standard input and output."""
    if not find_spec("mcp"):
        raise SystemExit('This needs the extra `mcp`. Install it with: pip install ".[mcp]"')
    from adapters.cli import mcp_server, running

    running.run(mcp_server.serve(channel))


@app.command()
def feedback(
    since: Since = None,
    cases: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write a question set for `eval` here.")] = None,
) -> None:
    """Print people's verdicts with their questions, as JSON lines."""
    from adapters.cli import feedback, running

    running.run(feedback.feedback(since, cases))


@app.command()
def audit(since: Since = None) -> None:
    """Print who asked, what ran and what changed, as JSON lines."""
    from adapters.cli import auditing, running

    running.run(auditing.audit(since))


@app.command()
def channels() -> None:
    """List the channels that have anything stored, the largest first."""
    from adapters.cli import housekeeping, running

    running.run(housekeeping.channels())


@app.command()
def forget(
    channel: Annotated[str, typer.Argument(metavar="CHANNEL", help="As `channels` prints it.")],
    what: Annotated[list[str] | None, typer.Argument(metavar="[WHAT]", help="As after `forget:` in chat.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove a whole channel without asking.")] = False,
) -> None:
    """Remove something from a channel, or all of it. Works on a full Redis or disk, and for a closed channel."""
    from adapters.cli import housekeeping, running

    if not (what or yes):
        typer.confirm(f"Remove everything that is stored for {channel}?", abort=True)
    running.run(housekeeping.forget(channel, " ".join(what or ())))


def main() -> None:
    # Imports make many objects and no garbage. `running.run` starts the collector again.
    gc.disable()
    app(prog_name="threadsheet")
