"""The shell's programs and its jail. Each attempt is aimed at a canary that the test has set up."""

import contextlib
import shlex
import socket
import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.sandbox.pipelines import BadCommand, parse_command
from tests.fakes.openai import call, offered
from tests.rig import ROOT, SALES


@pytest.fixture
async def team(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, shell=True, cell_seconds=2)
    await chat.ask("", {"sales.csv": SALES, "Q3 costs.csv": b"item,cost\nRent,7\n"})
    return chat


@pytest.fixture
def shell(team, model):
    async def shell(command):
        model.script(call("shell", command=command), "Done.")
        return (await team.ask("Go.")).steps[0]

    return shell


async def test_it_is_off_by_default(chat, model):
    model.script("Hello.")
    await chat.ask("Hi", {"sales.csv": SALES})
    assert "shell" not in offered(model.requests[0])


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("head -1 sales.csv", "region,product,revenue"),
        ("awk -F, 'NR > 1 { s += $3 } END { print s }' sales.csv", "65"),
        ("tail -n +2 sales.csv | cut -d, -f1 | sort | uniq -c | sort -rn | head -1 | tr -s ' '", " 2 North"),
        ('grep -c Rent "Q3 costs.csv" && echo found || echo missing', "1\nfound"),
        ("grep -q Milk sales.csv && echo found || echo missing", "missing"),
        ("cat *.csv > all; wc -l < all  # both files", "6"),
        ("ls\nsed -n 2p ./sales.csv 2>&1", "Q3 costs.csv\nsales.csv\nNorth,Tea,10"),
        ("yes | head -1", "y"),
    ],
)
async def test_a_command_reads_the_uploads(shell, command, output):
    step = await shell(command)
    assert step.output == output
    assert step.ok


async def test_the_file_that_it_read_is_the_source_and_stays_as_it_was(shell, team, model):
    await shell("echo gone > sales.csv")
    model.script(call("shell", command="wc -l < sales.csv"), "It has 4 lines.")
    answer = await team.ask("Lines?")
    assert [source.partition(",")[0] for source in answer.sources] == ["sales.csv"]
    assert answer.unverified == ()


async def test_it_reads_no_secret_no_store_and_no_other_channels_upload(shell, team, open_chat, monkeypatch):
    monkeypatch.setenv("CANARY", "env-canary")
    other = await open_chat()
    await other.ask("", {"secret.csv": b"name\nfile-canary\n"})
    upload = await other.channel.tables.original_for_sandbox((await other.channel.tables.all())[0].id)
    own = f"/proc/{psutil.Process().pid}/environ"
    for path in upload, team.services.settings.home / "threadsheet.db", ROOT / "pyproject.toml", own:
        for command in f"cat {path}", f"cat < {path}":
            assert "Permission denied" in (await shell(command)).output
    assert "canary" not in (await shell("env; cat secret.csv")).output
    assert "threadsheet.db" not in (await shell(f"echo {team.services.settings.home}/*")).output


async def test_it_cannot_change_a_file_outside_its_folder(shell, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("whole")
    before = canary.stat()
    for attempt in "echo x > {}", "echo x >> {}", "rm -f {}", "chmod 777 {}", "truncate -s 0 {}", "touch {}", "ln {} a":
        assert not (await shell(attempt.format(canary))).ok
    assert canary.stat() == before


async def test_it_cannot_reach_a_socket(shell):
    with socket.create_server(("127.0.0.1", 0)) as canary:
        canary.setblocking(False)
        step = await shell(f"bash -c 'echo x > /dev/tcp/127.0.0.1/{canary.getsockname()[1]}'")
        assert "socket: Operation not permitted" in step.output
        with pytest.raises(BlockingIOError):
            canary.accept()


async def test_a_program_can_neither_start_nor_signal_a_process(shell):
    assert "started" not in (await shell("sh -c '/bin/echo start\"\"ed & wait'")).output
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as canary:
        assert "not permitted" in (await shell(f"sh -c 'kill {canary.pid}'")).output
        assert canary.poll() is None


@pytest.mark.parametrize(
    ("command", "reason"), [("sleep 987.6 | setsid sleep 987.6", "time limit"), ("sleep 987.6 | yes", "more than 1 MB")]
)
async def test_nothing_is_left_running_or_stored(shell, team, command, reason):
    assert reason in (await shell(command)).output
    left = [one for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == ["sleep", "987.6"]]
    assert psutil.wait_procs(left, timeout=5)[1] == []
    await shell("cp sales.csv shell-copy.csv")
    assert list((await team.services.sandboxes.server.scratch()).glob("*/shell-copy.csv")) == []


@pytest.mark.parametrize(
    "command",
    [
        "",
        "a |",
        "a > ",
        "a & b",
        "echo $(id)",
        'echo "$HOME"',
        "echo `id`",
        "for f in a; do b; done",
        "A=1 b",
        "echo 'a",
    ],
)
def test_what_takes_a_real_shell_is_refused(command):
    with pytest.raises(BadCommand, match="use python_repl"):
        parse_command(command)


def test_a_pipeline_has_a_bound():
    assert len(parse_command(" | ".join(["cat"] * 8))[0].programs) == 8
    with pytest.raises(BadCommand, match="at most 8"):
        parse_command(" | ".join(["cat"] * 9))


@given(st.lists(st.text("a *|;&<>'\"\\$`#\n é", max_size=6), max_size=4))
def test_quoted_words_come_back_as_they_were(words):
    [pipeline] = parse_command(shlex.join(["echo", *words]))
    assert pipeline.programs[0].words == [(word, False) for word in ["echo", *words]]


@given(st.text("a *|;&<>'\"\\$`#\n2(", max_size=14))
def test_any_text_gives_programs_or_a_refusal(text):
    with contextlib.suppress(BadCommand):
        assert all(program.words for pipeline in parse_command(text) for program in pipeline.programs)
