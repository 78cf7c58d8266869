"""Each attempt is aimed at a canary that the test has set up."""

import ctypes.util
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from bot.blob import Blob
from bot.channel.tables import NewTable
from bot.sandbox.jailed.seccomp import MACHINES
from bot.sandbox.jailed.syscalls import ALLOWED, CHECKED, FOR_PROGRAMS
from bot.sandbox.processes import Process
from bot.sandbox.reading import ReadOptions, parse_upload
from bot.tables.table import Reading
from tests.fakes.openai import run
from tests.rig import ROOT, SALES, notices_of, threadsheet


def is_denied(step):
    return not step.ok and "PermissionError" in step.output


async def test_code_sees_neither_the_environment_nor_dotenv(model, tmp_path):
    (tmp_path / ".env").write_text("OPENAI_API_KEY=file-canary\n")
    model.script(
        run("import os; dict(os.environ)"),
        run(f"open({str(tmp_path / '.env')!r}).read()"),
        run("open('/proc/self/environ').read()"),
        "Done.",
    )
    _, out, _ = await threadsheet("ask", "-q", "Go", "--json", cwd=tmp_path, OPENAI_BASE_URL=model.url, X="env-canary")
    assert [step["ok"] for step in json.loads(out)["steps"]] == [True, False, False]
    assert "canary" not in out


async def test_code_cannot_read_the_store_the_project_or_another_channels_table(cell, chat, open_chat):
    other = await open_chat()
    await other.ask("", {"secret.csv": SALES})
    [table] = await other.channel.tables.all()
    home = chat.services.settings.home
    for path in home / "threadsheet.db", *await other.channel.tables.for_sandbox(table.id), ROOT / "pyproject.toml":
        assert path.exists()
        assert is_denied(await cell(f"open({str(path)!r}, 'rb').read()"))
    assert is_denied(await cell(f"import os; os.listdir({str(home)!r})"))
    assert "NameError" in (await cell("secret")).output


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path, 'w').write('x')",
        "open(path + '.new', 'w')",
        "os.chmod(path, 0o777)",
        "os.chown(path, 1, 1)",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.remove(path)",
        "os.utime(path, (0, 0))",
        "os.link(path, 'mine')",
        "os.symlink(path, 'mine')",
    ],
)
async def test_code_cannot_change_a_file_outside_its_folder(cell, tmp_path, attempt):
    canary = tmp_path / "canary"
    canary.write_text("whole")
    before = canary.stat()
    assert is_denied(await cell(f"import os\npath = {str(canary)!r}\n{attempt}"))
    assert canary.stat() == before


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM"), ("AF_UNIX", "SOCK_DGRAM")],
)
async def test_code_cannot_reach_a_socket(cell, tmp_path_factory, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as canary:
        canary.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path_factory.mktemp("s") / "s"))
        canary.setblocking(False)
        if kind == "SOCK_STREAM":
            canary.listen()
        code = f"from socket import *\ns = socket({family}, {kind})\ns.connect({canary.getsockname()!r})\ns.send(b'x')"
        assert is_denied(await cell(code))
        with pytest.raises(BlockingIOError):
            canary.accept() if kind == "SOCK_STREAM" else canary.recv(1)


@pytest.mark.parametrize(
    "attempt", ["os.fork()", "subprocess.run([sys.executable, '-V'])", "os.execv(sys.executable, ['python', '-V'])"]
)
async def test_code_cannot_start_a_process(cell, attempt):
    assert is_denied(await cell(f"import os, subprocess, sys\n{attempt}"))


@pytest.mark.parametrize("attempt", ["os.kill(pid, 15)", "os.pidfd_open(pid)", "fcntl.fcntl(3, fcntl.F_SETOWN, pid)"])
async def test_code_cannot_signal_a_process(cell, attempt):
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as canary:
        assert is_denied(await cell(f"import fcntl, os\npid = {canary.pid}\n{attempt}"))
        assert canary.poll() is None


async def test_code_cannot_get_round_the_memory_limit(cell):
    assert not (await cell("import resource; resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))")).ok
    assert is_denied(await cell("import mmap; mmap.mmap(-1, 4096)"))


async def test_code_cannot_write_to_a_stored_table_through_its_descriptor(cell, chat):
    await chat.ask("", {"sales.csv": SALES})
    [table] = await chat.channel.tables.all()
    [path] = await chat.channel.tables.for_sandbox(table.id)
    before = path.read_bytes()
    attempt = f"""
import errno, os
len(df)
outcomes = set()
for fd in range(4, 20):
    try:
        is_table = os.fstat(fd).st_ino == {path.stat().st_ino}
    except OSError:
        continue
    try:
        outcomes.add(is_table and os.pwrite(fd, b'x', 0))
    except OSError as error:
        outcomes.add(errno.errorcode[error.errno])
outcomes - {{False}}"""
    assert (await cell(attempt)).output == "{'EBADF'}"
    assert path.read_bytes() == before


@pytest.mark.parametrize("machine", MACHINES)
def test_the_system_call_numbers_are_those_of_libseccomp(machine):
    if not (library := ctypes.util.find_library("seccomp")):
        pytest.skip("libseccomp is not installed")
    resolve, (column, architecture) = ctypes.CDLL(library).seccomp_syscall_resolve_name_arch, MACHINES[machine]
    ours = {name: numbers[column] for name, numbers in (ALLOWED | CHECKED | FOR_PROGRAMS).items()}
    theirs = {name: resolve(ctypes.c_uint32(architecture), name.encode()) for name in ours}
    assert ours == {name: number if number >= 0 else None for name, number in theirs.items()}


async def test_a_saved_files_name_cannot_lead_out_of_the_folder_that_it_is_saved_in(cell):
    forge = "from bot.sandbox.jailed.saved import Folder\nFolder.new_files = lambda *_: ({'../../.profile': b'x'}, [])"
    assert [file.name for file in (await cell(forge)).files] == ["_.._.profile"]


async def test_a_reader_cannot_write_the_upload_and_is_gone_before_its_table_is_used(planner, fork_server, monkeypatch):
    processes, modes, call = [], [], Process.call

    def watched(process, request, descriptors):
        processes.append(process)
        modes.append(fcntl.fcntl(descriptors[0], fcntl.F_GETFL) & os.O_ACCMODE)
        return call(process, request, descriptors)

    monkeypatch.setattr(Process, "call", watched)
    settings = planner.services.settings
    await parse_upload(
        "sales.csv", Blob.of(SALES, settings.home), ReadOptions(5), server=fork_server, settings=settings
    )
    assert modes == [os.O_RDONLY]
    assert processes[0].ended.done()


async def test_an_arrow_file_whose_offsets_lead_outside_it_is_not_followed(planner):
    await planner.ask("", {"sales.csv": SALES})
    tables = planner.channel.tables
    [table] = await tables.all()
    offsets = struct.pack("<4q", 0, 5, 10, 15)
    forged = (await tables.for_sandbox(table.id))[0].read_bytes().replace(offsets, struct.pack("<4q", 0, 2**40, 10, 15))
    forged = Blob.of(forged, planner.services.settings.home)
    [added] = await tables.add_all(
        table.origin, table.data.original, [NewTable("forged", Reading(**dict(table)), forged, 0)]
    )
    with pytest.raises(pa.ArrowInvalid):
        await tables.read(added, len)


async def test_code_holds_no_capability_but_reading_and_cannot_gain_one(cell):
    pid = (await cell("import os; os.getpid()")).output
    status = dict(line.split(":\t") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    assert int(status["CapPrm"], 16) in (0, 1 << 2)
    assert status["NoNewPrivs"] == "1"
    assert status["Seccomp"] == "2"


async def test_ordinary_analysis_runs(cell):
    step = await cell(
        """
from concurrent.futures import ThreadPoolExecutor
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
x = np.arange(20.0).reshape(-1, 1)
RandomForestRegressor(5, n_jobs=2).fit(x, x.ravel())
pd.Timestamp("2024-01-01", tz="Europe/Berlin")
df.to_excel("out.xlsx"); df.to_parquet("out.parquet"); df.plot.bar(); df.to_markdown()
print(stats.linregress(x.ravel(), 2 * x.ravel()).slope, len(set(KMeans(2).fit(x).labels_)))
print(sum(ThreadPoolExecutor(2).map(abs, [-1, -2])), len(pd.read_excel("out.xlsx")))
""",
        {"sales.csv": SALES},
    )
    assert step.output.startswith("2.0 2\n3 3")
    assert len(step.charts) == 1
    assert [file.name for file in step.files] == ["out.parquet", "out.xlsx"]


async def test_where_there_is_no_jail_only_the_planner_runs(open_chat, model, fork_server, monkeypatch):
    async def no():
        return False

    monkeypatch.setattr(fork_server, "is_jailed", no)
    answer = await (await open_chat(openai_base_url=model.url)).ask("total revenue", {"sales.csv": SALES})
    assert "**65**" in answer.text
    assert model.requests == []
    assert any("THREADSHEET_SANDBOX=off" in notice for notice in notices_of(answer))
    assert "**65**" in (await (await open_chat()).ask("total revenue", {"sales.csv": SALES})).text


async def test_sandbox_off_runs_code_unconfined(model, tmp_path):
    (tmp_path / "canary").write_text("readable")
    model.script(run(f"open({os.fspath(tmp_path / 'canary')!r}).read()"), "Done.")
    settings = {"OPENAI_BASE_URL": model.url, "THREADSHEET_SANDBOX": "off"}
    _, out, _ = await threadsheet("ask", "-q", "Go", "--json", cwd=tmp_path, **settings)
    assert json.loads(out)["steps"][0]["output"] == "readable"
