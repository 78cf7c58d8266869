"""All that knows an earlier format. Upgrades 1 to 4 open format 1, and the others format 2.

A store of format 2 may still hold records of format 1, so every store gets every upgrade. Each works on bare JSON, one
record at a time, and leaves alone a record that it has already changed. So a process that is killed halfway, or two
that start at once, do no harm. This is also the only code that reads sentences, since those of a release are fixed.
"""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import asdict
from datetime import date
from functools import partial
from itertools import groupby, product
from typing import Any

from bot.notices.kinds import NoticeKind
from bot.notices.wording import WITHHELD
from bot.store.interface import Entry, Store
from bot.tables.aside import Aside
from bot.tables.file_names import read_name
from bot.tables.hiding.records import without_figures
from bot.tables.issues import fetched_issue, first_export, names_of, place_issues
from bot.tables.measures import Column
from bot.tables.personal import headers
from bot.tables.table import Fetched, Issue, Saved, Table
from bot.text.lists import quoted

Json = dict[str, Any]
Change = Callable[[Json], object]
"""Changes a record in place."""

_TABLES = "tables|shelved-tables|unmasked-tables|unhidden-tables"
_TURNS = "turns/.*"


async def _tables_get_origins_and_an_index(store: Store) -> None:
    def change(table: Json) -> None:
        if "origin" in table:
            return
        kind = "saved" if table["derived_from"] else "cells" if table["position"] >= 10_000 else "upload"
        names = {"upload_id": "id", "uploaded_at": "at", "uploaded_on": "day", "derived_from": "made_from"}
        own = (name for name in (*names, "file_name", "post_id", "author") if name in table)
        table["origin"] = {"kind": kind} | {names.get(name, name): table.pop(name) for name in list(own)}
        table["data"] = {name: table.pop(name) for name in ("arrow", "original")}

    await _rewrite(store, await _in_channels(store, "tables"), change)
    for collection in await _in_channels(store, "tables"):
        for key, text in (await store.items(collection)).items():
            index = Entry(f"{_channel_of(collection)}/table-ids", json.loads(text)["id"], key)
            await store.commit([index], expect=[index._replace(value=None), Entry(collection, key, text)])


async def _steps_get_kinds(store: Store) -> None:
    def change(turn: Json) -> None:
        kinds = {"python_repl": "code", "calculator": "calculation"}
        for step in (turn.get("answer") or {}).get("steps", ()):
            step.setdefault("kind", kinds.get(step.get("tool", ""), "preparation" if step.get("cell") else "lookup"))

    await _rewrite(store, await _turns_and_jobs(store), change)


async def _schedules_say_whether_they_post(store: Store) -> None:
    def change(schedule: Json) -> None:
        schedule.setdefault("is_posted", schedule["place"]["platform"] != "terminal")

    await _rewrite(store, await _in_channels(store, "schedules"), change)


async def _columns_are_judged_personal(store: Store) -> None:
    """Marks personal columns by their names and the values in the record, since only a jail may read the data."""

    def kind_of(column: Json, *, is_about_people: bool) -> str:
        name, examples, is_text = column["name"], column.get("examples", ()), column["type"] == "text"
        if examples and all(re.fullmatch(r"\S+@\S+\.\w+", example) for example in examples):
            return headers.EMAIL
        if is_text and headers.may_name_people(name, is_about_people=is_about_people):
            return headers.NAME if all(" " in example for example in examples) else ""
        is_code = isinstance(column.get("low"), int) and column["low"] >= 10**6
        return next(iter(headers.kinds_named(name)), "") if is_text or is_code or "date" in column["type"] else ""

    def change(table: Json) -> None:
        columns = table["columns"]
        if not columns or columns[0].get("personal") is not None:
            return
        is_about_people = headers.is_about_people(column["name"] for column in columns)
        for place, column in enumerate(columns):
            column["personal"] = kind_of(column, is_about_people=is_about_people)
            if column["personal"]:
                column.update(low=None, high=None, examples=[])
                table["form"] = []
                for row in table["head"]:
                    row[place] = None if row[place] is None else WITHHELD

    await _rewrite(store, await _in_channels(store, "tables"), change)


async def _hiding_gets_one_name(store: Store) -> None:
    names = {"masks": "hiding", "unmasked-tables": "unhidden-tables", "set-aside": "hidden-pins"}
    for old, new in names.items():
        for collection in await _in_channels(store, old):
            for key, text in (await store.items(collection)).items():
                entry = Entry(collection, key, text)
                moved = Entry(f"{_channel_of(collection)}/{new}", names.get(key, key), text)
                await store.commit([moved, entry._replace(value=None)], expect=[entry])
    await _rewrite(store, await _in_channels(store, _TABLES), lambda table: _rename(table["data"], unmasked="unhidden"))
    await _rewrite(store, await store.collections("removals/"), partial(_rename, remasked="replaced"))


async def _alerts_know_their_warnings_by_subject(store: Store) -> None:
    """Finds the warnings that an alert has told among its channel's tables, by the digests of their words."""

    def change(tables: Collection[Json], pins: Iterable[Json], alert: Json) -> None:
        inputs: list[Json] = next(
            (pin["inputs"] for pin in pins if pin["name"].casefold() == alert["pin"].casefold()), []
        )
        for state in alert["state"], alert["before"]:
            told = set(state.get("doubts", ()))
            subjects = {subject for subject in told if " " in subject}
            for table in tables:
                places = [place for place, one in enumerate(inputs) if one["name"] == table["name"] or not inputs[1:]]
                for sentence in (one for one in table.get("notices", ()) if isinstance(one, str)):
                    forms = sentence, f"{table['name']}: {sentence}"
                    if told & {_digest(re.sub(r"\d[\d,.]*|\(.*\)", "", form)) for form in forms}:
                        notice: Json = _of_table(table, sentence)
                        columns = notice.get("columns") or [""]
                        kinds = [notice["kind"], *_kinds_worded_as(sentence)]
                        subjects |= {" ".join(map(str, one)) for one in product(places, kinds, columns)}
            state["doubts"] = sorted(subjects)

    for collection in await _in_channels(store, "alerts"):
        tables, pins = [await _records(store, f"{_channel_of(collection)}/{name}") for name in ("tables", "pins")]
        await _rewrite(store, [collection], partial(change, tables, pins))


async def _notices_become_records(store: Store) -> None:
    def change_table(table: Json) -> None:
        table["notices"] = [_of_table(table, one) if isinstance(one, str) else one for one in table.get("notices", ())]

    def change_turn(hidden: Collection[str], turn: Json) -> None:
        answer = turn.get("answer") or {}
        minor = answer.pop("details", ())
        holders = [(turn, "refusals"), (turn["question"], "caveats"), (answer, "notices")]
        for holder, name in (*holders, *((step, "notices") for step in answer.get("steps", ()))):
            _convert(holder, name, hidden, minor)

    await _rewrite(store, await _in_channels(store, _TABLES), change_table)
    await _rewrite(store, await _in_channels(store, "pins"), lambda pin: _convert(pin, "cautions"))
    await _rewrite(store, await _in_channels(store, "hidden-pins"), lambda one: _convert(one["pin"], "cautions"))
    for collection in await _turns_and_jobs(store):
        hiding = await _records(store, f"{_channel_of(collection)}/hiding")
        hidden = [one["column"] for record in hiding for one in record["hidden"]]
        await _rewrite(store, [collection], partial(change_turn, hidden))


async def _saved_tables_know_their_parents(store: Store) -> None:
    by_a_model = "labelled by a language model"
    named = re.compile(
        rf"(?P<name>.*?)(?:(?:, sheet (?P<sheet>.*))? of (?P<day>\d{{4}}-\d\d-\d\d))?"
        rf"(?P<labels>, in part {by_a_model})?(?:, with (?P<column>.*) {by_a_model})?",
        re.DOTALL,
    )

    def parent_of(found: re.Match[str], child: Json, tables: Iterable[Json]) -> Json:
        """The last table before the child that the words fit. If that is gone, the words still name its file."""
        name, day = found["name"], found["day"]

        def fits(table: Json) -> bool:
            origin = table["origin"]
            own = (origin["file_name"], table.get("sheet"), origin["day"]) if day else (table["name"], None, None)
            return (
                own == (name, found["sheet"], day)
                and origin["at"] <= child["origin"]["at"]
                and table["id"] != child["id"]
            )

        gone = {"id": "", "name": "" if day else name}
        table = max(filter(fits, tables), key=lambda table: (table["origin"]["at"], table["version"]), default=gone)
        parent = {"id": table["id"], "name": table["name"], "has_labels": bool(found["labels"])}
        return parent | ({"file_name": name, "sheet": found["sheet"], "day": day} if day else {})

    def change(tables: Collection[Json], table: Json) -> None:
        origin = table["origin"]
        if origin["kind"] == "saved" and "parents" not in origin:
            words = (one for one in origin.pop("made_from") if one != "values written in code")
            found = list(filter(None, map(named.fullmatch, words)))
            origin["parents"] = [parent_of(one, table, tables) for one in found]
            origin["label_column"] = next((one["column"] for one in found if one["column"]), "")

    for collection in await _in_channels(store, _TABLES):
        tables = await _records(store, f"{_channel_of(collection)}/tables")
        await _rewrite(store, [collection], partial(change, tables))


async def _questions_and_buttons_say_what_they_are(store: Store) -> None:
    def change(alerts: Collection[str], turn: Json) -> None:
        question, answer = turn["question"], turn.get("answer") or {}
        reply_to = question.setdefault("reply_to", {})
        _rename(reply_to, asked_in="channel", replies_to="post", start_thread="starts_thread", hint="needs_mention")
        _rename(reply_to, pressed="is_pressed", notify="is_pressed")
        reply_to.update({name: True for name, value in reply_to.items() if value == "yes"})
        if question.get("is_scheduled") and question["text"].startswith("alert: ") and "check" not in question:
            key = next((key for key in alerts if question["id"].endswith(_digest(key))), "")
            question["check"] = {"alert": key, "is_for_a_version": question["id"].startswith("version-")}
        for offer in answer.get("offers", ()):
            offer.setdefault("command", "" if offer["label"] == offer["text"] else offer["text"].partition(":")[0])
        is_run = turn.get("is_command") and any(step.get("cell") for step in answer.get("steps", ()))
        if is_run and (title := re.match(r"\*\*(.+)\*\*\n", answer["text"])):
            answer.setdefault("title", re.sub(r"\\(.)", r"\1", title[1]))

    for collection in await _turns_and_jobs(store):
        await _rewrite(store, [collection], partial(change, await store.items(f"{_channel_of(collection)}/alerts")))


async def _records_name_their_holdings(store: Store) -> None:
    """Notes what each record draws on. A removed link may have been private, so nobody can open its tables' holding."""
    for channel in {_channel_of(collection) for collection in await _in_channels(store, "tables|links|pins")}:
        await _name_holdings(store, channel)


async def _name_holdings(store: Store, channel: str) -> None:
    def of_link(link: Json) -> set[str]:
        if sheet := re.fullmatch(r"https://docs\.google\.com/spreadsheets/d/(.+)", link["address"]):
            return {sheet[1]} if link.get("allowed_by") else set()
        return {link["address"].split("/")[2]}

    def of_fetch(record: Json) -> set[str]:
        if record.get("query"):
            return {record["query"]["source"]}
        return links.get(record["feed"], {"a removed link"}) if record.get("feed") else set()

    def of_table(table: Json) -> set[str]:
        origin = table["origin"]
        parents = (tables[parent["id"]] for parent in origin.get("parents", ()) if parent["id"] in tables)
        return of_fetch(fetches.get(origin["id"], {})).union(*map(of_table, parents))

    def of_pin(pin: Json) -> set[str]:
        saved = {one["name"] for one in pin["inputs"] if one.get("is_saved")}
        behind = (of_table(table) for table in tables.values() if table["name"] in saved)
        return set[str]().union(*map(of_fetch, pin["inputs"]), *behind)

    def of_turn(turn: Json, thread: list[Json]) -> set[str]:
        earlier = [one for one in thread if one["number"] <= turn["number"]]
        steps = [step for one in earlier for step in one["answer"].get("steps", ())]
        ids = {one for step in steps for one in step.get("tables", ())} or set(turn.get("kept", {}).values())
        failed = {"a failed query" for step in steps if step.get("query") and not step.get("tables")}
        return failed.union(*(of_table(tables[one]) for one in ids if one in tables))

    async def mark(name: str, holdings: Callable[[Json], set[str]], part: str = "") -> None:
        def change(record: Json) -> None:
            if names := holdings(record):
                record.get(part, record).setdefault("draws_on", sorted(names))

        await _rewrite(store, [f"{channel}/{name}"], change)

    links = {f"link:{link['name']}": of_link(link) for link in await _records(store, f"{channel}/links")}
    tables = {table["id"]: table for table in await _records(store, f"{channel}/tables")}
    fetches = {table["origin"]["id"]: table["origin"] for table in tables.values() if table["origin"].get("feed")}
    await mark("links", of_link)
    await mark("tables", of_table, "origin")
    await mark("unhidden-tables", of_table, "origin")
    await mark("pins", of_pin)
    await mark("hidden-pins", lambda hidden: of_pin(hidden["pin"]), "pin")
    for thread in await store.collections(f"{channel}/turns/"):
        await mark(thread.removeprefix(f"{channel}/"), partial(of_turn, thread=await _records(store, thread)))


async def _hidden_columns_lose_their_printed_totals(store: Store) -> None:
    def change(unhidden: dict[str, str], table: Json) -> None:
        if table["id"] not in unhidden:
            return
        pairs = zip(json.loads(unhidden[table["id"]])["columns"], table["columns"], strict=True)
        hidden = [Column.model_validate(plain) for plain, column in pairs if column.get("is_hidden")]
        asides = tuple(Aside(**aside) for aside in table.get("asides", ()))
        if (kept := without_figures(asides, hidden)) != asides:
            table.update(asides=list(map(asdict, kept)), form=[])

    for collection in await _in_channels(store, "tables"):
        unhidden = await store.items(f"{_channel_of(collection)}/unhidden-tables")
        await _rewrite(store, [collection], partial(change, unhidden))


async def _tables_and_pins_know_their_exports(store: Store) -> None:
    """Decides each table's export as if its file arrived now, and ties each pin to the table that it was made on."""

    def change_table(issues: dict[str, Issue], exports: dict[str, str], table: Json) -> None:
        if issue := issues.get(table["id"]):
            table.setdefault("issue", issue.model_dump())
        for parent in table["origin"].get("parents", ()):
            parent.setdefault("export", exports.get(parent["id"], ""))

    def change_pin(tables: list[Table], record: Json) -> None:
        for one in record.get("pin", record)["inputs"]:
            named = [t for t in tables if (t.name, t.feed) == (one["name"], one.get("feed", "")) and t.issue]
            same = [t for t in named if names_of(t) == list(one["columns"])] or named
            if one.get("feed"):
                export = one["feed"] if one.get("query") else f"{one['feed']}/{one['name']}"
            elif one.get("is_saved"):
                export = f"saved:{one['name']}"
            else:
                export = (
                    same[0].export
                    if same
                    else first_export(
                        read_name(one["file_name"], date(2020, 1, 1)).family, one["sheet"] if one["position"] else None
                    )
                )
            one.setdefault("export", export)

    for channel in {_channel_of(name) for name in await _in_channels(store, "tables|pins|hidden-pins")}:
        stored = map(Table.model_validate, await _records(store, f"{channel}/tables"))
        tables = _with_issues(sorted(stored, key=lambda table: (table.origin.at, table.origin.id, table.version)))
        issues, exports = {one.id: one.issue for one in tables if one.issue}, {one.id: one.export for one in tables}
        await _rewrite(
            store, [f"{channel}/tables", f"{channel}/unhidden-tables"], partial(change_table, issues, exports)
        )
        await _rewrite(store, [f"{channel}/pins", f"{channel}/hidden-pins"], partial(change_pin, tables))


def _with_issues(tables: list[Table]) -> list[Table]:
    placed: list[Table] = []
    uploads: list[Table] = []
    for _, group in groupby(tables, lambda table: table.origin.id):
        versions = list(group)
        origin, last = versions[0].origin, {one.name: one for one in versions if not one.is_grid}
        if isinstance(origin, Fetched):
            issues = {name: fetched_issue(origin, name, None) for name in last}
        else:
            last = {} if isinstance(origin, Saved) else last
            issues = dict(zip(last, place_issues(origin, list(last.values()), uploads), strict=True))
        issues |= {last[name].grid_name: issue for name, issue in issues.items()}
        placed += (own := [one.model_copy(update={"issue": issues.get(one.name)}) for one in versions])
        uploads += [one for one in own if one.origin.kind == "upload"]
    return placed


async def _pins_know_what_was_taught_before_them(store: Store) -> None:
    for collection in await _in_channels(store, "pins"):
        channel = _channel_of(collection)
        notes = {
            "note": f"{channel}/notes",
            "workspace note": f"workspace/{channel.split('/')[1].rpartition(':')[0]}/notes",
        }
        days = {one["origin"]["id"]: one["origin"]["day"] for one in await _records(store, f"{channel}/guides")}
        for kind, name in notes.items():
            days |= {
                f"{kind} {one['number']} {one['taught_on']} ": one["taught_on"] for one in await _records(store, name)
            }
        for key, text in (await store.items(collection)).items():
            taught = sorted(one for one, day in days.items() if day <= json.loads(text)["pinned_on"])
            entry = Entry(f"{channel}/reliance", key, json.dumps({"taught": taught}))
            await store.commit([entry], expect=[entry._replace(value=None)])


UPGRADES: dict[int, Callable[[Store], Awaitable[None]]] = {
    1: _tables_get_origins_and_an_index,
    2: _steps_get_kinds,
    3: _schedules_say_whether_they_post,
    4: _columns_are_judged_personal,
    5: _hiding_gets_one_name,
    6: _alerts_know_their_warnings_by_subject,
    7: _notices_become_records,
    8: _saved_tables_know_their_parents,
    9: _questions_and_buttons_say_what_they_are,
    10: _records_name_their_holdings,
    11: _hidden_columns_lose_their_printed_totals,
    12: _tables_and_pins_know_their_exports,
    13: _pins_know_what_was_taught_before_them,
}

_OLD_DETAILS = re.compile(
    r"""I\ set\ aside\ (?:.*\ above\ the\ table|[^(]*\ below\ the\ table\ \(\D*\)|the\ comments
        |[^"]*(?:which\ describe\ the\ columns|only\ dashes|headings?\ within\ the\ table))
      | I\ joined\ rows | Some\ columns\ share\ a\ name | Amounts\ in\ .*\ are\ in | Each\ row\ was\ one\ quoted
      | I\ left\ .*\ to\ keep\ leading\ zeros | This\ is\ the\ (?:sheets|files) | Its\ rows\ add\ up\ to
      | Percentages\ in\ .*\ are\ read\ as\ written""",
    re.VERBOSE,
)
_OLD_ENCODING = re.compile(r'I read the text as (\S+), which gives "')
_OLD_KINDS = {
    "From here on this thread has the pin's": NoticeKind.VARIABLES_TAKEN_OVER,
    "I couldn't post this answer's steps": NoticeKind.CUT_DOWN,
}
_VALUES = re.compile(r'["“]|up to [-−$€£(]?\d|printed total:|where it is|each run: ')


def _of_table(table: Json, sentence: str) -> Json:
    """A table's sentence as a notice. Its values are withheld where they could be of a hidden or personal column."""
    names = [column["name"] for column in table["columns"]]
    secret = {column["name"] for column in table["columns"] if column.get("personal") or column.get("has_tokens")}
    notice: Json = _notice(sentence, names) | {
        "is_minor": bool(_OLD_DETAILS.match(re.sub(r'^In ".*?": ', "", sentence)))
    }
    return notice | {"values": []} if secret and secret.intersection(notice.get("columns") or names) else notice


def _kinds_worded_as(sentence: str) -> list[NoticeKind]:
    longest = {kind: max(re.split(r"\{.*?\}", kind.sentence), key=len) for kind in NoticeKind}
    return [kind for kind, words in longest.items() if words and words in sentence]


def _convert(holder: Json, name: str, hidden: Collection[str] = (), minor: Collection[str] = ()) -> None:
    def converted(sentence: str) -> Json:
        notice = _notice(sentence, hidden) | {"is_minor": sentence in minor}
        return notice | {"values": []} if notice.get("columns") else notice

    if holder.get(name):
        holder[name] = [converted(one) if isinstance(one, str) else one for one in holder[name]]


def _notice(sentence: str, names: Iterable[str]) -> Json:
    """Keeps the sentence whole, and notes which of these columns it is about."""
    if encoding := _OLD_ENCODING.search(sentence):
        # The word that it quotes may be a part of a hidden value.
        return {"kind": NoticeKind.BAD_BYTES if "utf" in encoding[1] else NoticeKind.ENCODING, "facts": [encoding[1]]}
    if kind := next((kind for opening, kind in _OLD_KINDS.items() if sentence.startswith(opening)), None):
        return {"kind": kind}
    rest, columns = sentence, [name for name in names if quoted([name]) in sentence]
    for column in columns:
        rest = rest.replace(quoted([column]), "")
    is_about_rows = re.search(r"(?i)\brows?\b|\d more\b|sheets", re.sub(r'"[^"]*"', "", sentence))
    about = {"columns": [] if is_about_rows else columns}
    if _VALUES.search(re.sub(r'say "[^"]*"', "", rest)):
        return {"kind": NoticeKind.TEXT_WITH_VALUES, "values": [sentence], **about}
    return {"kind": NoticeKind.TEXT, "facts": [sentence], **about}


async def _rewrite(store: Store, collections: Iterable[str], change: Change) -> None:
    for collection in collections:
        for key, first in (await store.items(collection)).items():
            text: str | None = first
            while text is not None:
                change(record := json.loads(text))
                new = Entry(collection, key, json.dumps(record, separators=(",", ":")))
                if record == json.loads(text) or await store.commit([new], expect=[new._replace(value=text)]):
                    break
                text = await store.get(collection, key)


async def _in_channels(store: Store, names: str) -> list[str]:
    return [one for one in await store.collections("channel/") if re.fullmatch(f"channel/[^/]+/(?:{names})", one)]


async def _turns_and_jobs(store: Store) -> list[str]:
    """Each of their records has a question, and may have an answer."""
    return [*await _in_channels(store, _TURNS), *await store.collections("inbox/")]


async def _records(store: Store, collection: str) -> list[Json]:
    return list(map(json.loads, (await store.items(collection)).values()))


def _channel_of(collection: str) -> str:
    """The start of its channel's collections, for one of those or for a lane of the inbox."""
    return "channel/" + ":".join(collection.split("/")[1].split(":")[:3])


def _rename(record: Json, **names: str) -> None:
    record.update({new: record.pop(old) for old, new in names.items() if old in record})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
