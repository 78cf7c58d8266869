"""Makes a step of a cell's run, worded so that a model can act on it."""

from bot.messages import Cell, Chart, File, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sandbox.pool import Rebuild
from bot.sandbox.sandbox import Run
from bot.store.files import Files

_LOST, _DIFFERS = Notice(NoticeKind.VARIABLES_LOST), Notice(NoticeKind.REBUILD_DIFFERS)
NOT_RUN = "This code was not run. Do again whatever it needs from earlier cells, such as filters, and then run it."


async def step_of(cell: Cell, run: Run | None, files: Files, rebuild: Rebuild = Rebuild()) -> Step:  # noqa: B008
    """Stores the run's charts and files. There is no run where the thread's variables turned out to be lost."""
    if run is None:
        return Step(kind="code", ok=False, output=NOT_RUN, notices=(_LOST,), starts_clean=True)
    notices = (*([_LOST] if rebuild.lost else [_DIFFERS] if rebuild.differs else []), *run.notices)
    charts = []
    for alt, png in run.charts:
        digest = await files.put(png)
        charts.append(Chart(name=f"chart-{digest[:8]}.png", digest=digest, alt=alt))
    return Step(
        kind="code",
        tool="python_repl",
        input=cell.code,
        arguments={"code": cell.code},
        ok=run.error is None,
        output="\n".join(filter(None, [run.output, run.error])),
        remarks=_remarks(run),
        changed=run.changed,
        charts=tuple(charts),
        files=tuple([File(name=name, digest=await files.put(data)) for name, data in run.files]),
        tables=tuple(cell.table_ids),
        notices=notices,
        result=run.result,
        parts=run.parts,
        lines=run.lines,
        cell=cell.model_copy(update={"printed": run.digest, "made": run.made}),
        starts_clean=rebuild.lost,
    )


def change_remark(variable: str) -> str:
    return f"{variable} has been changed. original({variable!r}) gives the table as uploaded."


def _remarks(run: Run) -> tuple[str, ...]:
    if run.error is not None:
        return ("Nothing that this cell did was kept. The variables of earlier cells are still there.",)
    remarks = (
        *(f"Warning: {warning}" for warning in run.warnings),
        *(f"Attached to your reply: {alt}" for alt, _ in run.charts),
        *(f"Attached to your reply: the file {name}" for name, _ in run.files),
        *map(change_remark, run.changed),
    )
    return remarks if remarks or run.output else ("No output. Print what you want to see.",)
