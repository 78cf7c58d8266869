"""The grammar of "what percentage of online orders come from the West"."""

from bot.planner.grammar.conditions import take_filters
from bot.planner.grammar.measures import parse_measure, take_key
from bot.planner.grammar.times import is_time
from bot.planner.lexing.tokens import Kind as K
from bot.planner.lexing.tokens import Token, kinds_of, without
from bot.planner.lexing.vocabulary import BE
from bot.planner.query import Declined, Measure, Query, Share
from bot.planner.schema import Schema

_VERBS = BE | {"has", "have", "had", "come", "comes", "came", "did", "do", "does", "belong", "belongs"}


def parse_share(tokens: list[Token], schema: Schema) -> Query | None:
    """Reads a question about a share. The conditions before the verb give the whole, and those after it the part."""
    if K.SHARE not in kinds_of(tokens) or take_key(tokens, schema)[0]:
        return None
    after = kinds_of(tokens).index(K.SHARE) + 1
    verb = next((place for place in range(after, len(tokens)) if _follows_verb(tokens, place)), 0)
    whole, subject = take_filters(tokens[:verb], schema)
    part, rest = take_filters(tokens[verb:], schema)
    if not (whole or part):
        return None
    if others := tuple(condition for condition in part if not is_time(condition, schema)):
        whole, part = whole + tuple(condition for condition in part if condition not in others), others
    measured = without([*subject, *rest], K.SHARE)
    measured = measured[:1] + without(measured[1:], K.ROWS)
    measure = parse_measure(measured, schema) if measured else Measure("count")
    is_unsaid = not measured and schema.quantities
    if not part or (len(part) > 1 and not verb) or measure.how not in ("count", "sum", "nunique") or is_unsaid:
        raise Declined("I can't tell what the percentage is out of")
    return Query(Share(measure, part), whole)


def _follows_verb(tokens: list[Token], place: int) -> bool:
    """Whether the token follows the verb, or is a yes-or-no column that is one: "what share of women survived"."""
    return bool(tokens[place].lead & _VERBS) or (tokens[place].meaning == "flag" and tokens[place].text.endswith("ed"))
