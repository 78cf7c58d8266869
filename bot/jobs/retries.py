"""When a job that keeps failing is cut down, and when it is given up. Docket times the tries."""

from bot.errors import StoreUnavailable, ThreadsheetError
from bot.jobs.lanes import Job
from bot.messages import Answer
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice

MAX_DEATHS = 3
FIRST_REST_SECONDS, LONGEST_REST_SECONDS = 0.1, 15
# Tries are counted, and not time, in which the bot may have been off.
_MAX_TURN_FAILURES = 20
"""Twenty tries take over three minutes, and each may cost tokens."""
_MAX_FAILURES = 24 * 3600 // LONGEST_REST_SECONDS
_OUR_FAULTS = (ThreadsheetError, ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)
_CUT_DOWN = Notice(NoticeKind.CUT_DOWN)


def is_suspect(job: Job) -> bool:
    """Whether its worker has died twice. Such jobs run one at a time, so that none is blamed for another's crash."""
    return job.starts >= MAX_DEATHS - 1


def begun(job: Job) -> Job:
    answer = _cut_down(job.answer) if job.answer and job.starts >= MAX_DEATHS else job.answer
    return job.model_copy(update={"starts": job.starts + 1, "answer": answer})


def handed_back(job: Job) -> Job:
    return job.model_copy(update={"starts": job.starts - 1})


def after_failure(job: Job, error: Exception) -> Job:
    """Counts the failure. An answer that could not be rendered is cut down to its text, since no wait will help."""
    update: dict[str, object] = {"failures": job.failures + 1}
    if isinstance(error, _OUR_FAULTS) and not isinstance(error, StoreUnavailable):
        if job.answer and _CUT_DOWN not in job.answer.notices:
            update["answer"] = _cut_down(job.answer)
        else:
            update["starts"] = job.starts + 1  # It counts like a death.
    return job.model_copy(update=update)


def given_up_because(job: Job) -> str | None:
    """Why a job that has just begun gets no turn, if it gets none."""
    if job.starts > MAX_DEATHS and job.failures >= MAX_DEATHS:
        return "I gave up on this question: something went wrong on my side each time. The bot's log has the details."
    if job.starts > MAX_DEATHS:
        return (
            f"I gave up on this question: the process that worked on it died {MAX_DEATHS} times, perhaps for lack of "
            "memory. Try a smaller file or a simpler question."
        )
    if job.failures >= _MAX_TURN_FAILURES:
        return "I gave up on this question: I can't reach my storage. Ask again later, or tell whoever runs me."
    return None


def is_hopeless(job: Job) -> bool:
    """Whether the job has failed so often that not even a message that says so can be posted."""
    return job.starts > 2 * MAX_DEATHS or job.failures >= _MAX_FAILURES


def _cut_down(answer: Answer) -> Answer:
    notices = tuple(dict.fromkeys([*answer.notices, _CUT_DOWN]))
    return answer.model_copy(update={"steps": (), "charts": (), "files": (), "offers": (), "notices": notices})
