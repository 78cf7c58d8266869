"""What `/metrics` shows. No label names a person, a channel or a table."""

from prometheus_client import Counter, Gauge, Histogram

from bot.messages import Answer

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)

EVENTS = Counter("threadsheet_events", "Posts given to the inbox, by what became of them.", ["outcome"])
TURNS = Counter("threadsheet_turns", "Turns that ended.", ["platform", "status"])
STEPS = Counter("threadsheet_steps", "Uses of a tool.", ["ok"])
TOKENS = Counter("threadsheet_tokens", "Model tokens.", ["direction"])
CACHED_TOKENS = Counter("threadsheet_cached_tokens", "Input tokens that the provider read from its cache.")
FEEDBACK = Counter("threadsheet_feedback", "Presses of an answer's feedback buttons.", ["verdict"])
RETRIES = Counter("threadsheet_retries", "Attempts that failed and were handed back.")
UNDELIVERED = Counter("threadsheet_undelivered", "Answers that could never be posted.")
LEASES_LOST = Counter("threadsheet_leases_lost", "Attempts that another worker took over.")
WAIT_SECONDS = Histogram("threadsheet_wait_seconds", "From the inbox to the start of the turn.", buckets=_SECONDS)
TURN_SECONDS = Histogram("threadsheet_turn_seconds", "From the start of the turn to its answer.", buckets=_SECONDS)
RUNNING = Gauge("threadsheet_running", "Attempts under way in this process.")
WAITING_THREADS = Gauge("threadsheet_waiting_threads", "Threads with an unanswered question, in the whole bot.")
IDLE_SANDBOXES = Gauge("threadsheet_idle_sandboxes", "Sandboxes kept for a follow-up.")
UP = Gauge("threadsheet_up", "Whether this process can reach the store, or hear a platform.", ["part"])


def count_turn(platform: str, answer: Answer) -> None:
    TURNS.labels(platform, answer.status).inc()
    TURN_SECONDS.observe(answer.seconds)
    TOKENS.labels("input").inc(answer.usage.input_tokens)
    TOKENS.labels("output").inc(answer.usage.output_tokens)
    CACHED_TOKENS.inc(answer.usage.cached_tokens)
    for step in answer.steps:
        STEPS.labels(str(step.ok).lower()).inc()
