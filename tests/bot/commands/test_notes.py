import asyncio

from bot.channel.notes import read_notes
from bot.commands.notes import MAX_NOTE, MAX_NOTES_TOGETHER

NOTE = "revenue means net of refunds"


async def test_a_note_is_listed_with_its_author_and_calls_no_model(chat, model):
    taught = await chat.ask(f"Teach:  {NOTE}", author="ana")
    assert taught.status == "answered"
    assert taught.changes == ("added note 1",)
    assert "note 1" in (await chat.ask(f"teach: {NOTE.upper()}")).text
    assert (await chat.ask("notes")).text.startswith(f"- **Note 1:** {NOTE} (ana, 20")
    assert model.requests == []


async def test_a_note_reaches_every_thread_of_its_channel_and_no_other_channel(chat, open_chat, model):
    await chat.ask("teach: the target is 4,500")
    model.otherwise = "The target is 4500."
    assert (await chat.ask("Target?", thread="later")).unverified == ()
    assert "the target is 4,500" in model.prompt()
    elsewhere = await open_chat(openai_base_url=model.url)
    assert (await elsewhere.ask("Target?")).unverified == ("4500",)
    assert "the target is" not in model.prompt()


async def test_a_forgotten_note_is_gone_even_from_the_thread_that_taught_it(chat, model):
    for text in "the target is 4,500", NOTE, "Q1 starts in April":
        await chat.ask(f"teach: {text}")
    assert (await chat.ask("forget: note 1", author="U2")).status == "refused"
    assert (await chat.ask("forget: note 1")).changes == ("removed note 1",)
    assert (await chat.ask(f"forget: {NOTE}")).changes == ("removed note 2",)
    assert (await chat.ask("notes")).text.startswith("- **Note 3:** Q1")
    model.otherwise = "It is 4,500."
    assert (await chat.ask("Target?")).unverified == ("4,500",)
    assert "refunds" not in model.prompt()


async def test_notes_taught_at_once_all_get_a_number(chat):
    await asyncio.gather(*(chat.ask(f"teach: fact {letter}", thread=letter) for letter in "abcd"))
    assert len((await chat.ask("notes")).text.splitlines()) == 4


async def test_an_empty_note_a_long_one_and_one_too_many_are_refused(chat):
    for text in "", "x" * (MAX_NOTE + 1):
        assert (await chat.ask(f"teach: {text}")).status == "refused"
    for number in range(MAX_NOTES_TOGETHER // MAX_NOTE):
        assert (await chat.ask(f"teach: {number:0{MAX_NOTE}}")).status == "answered"
    assert "20,000 characters" in (await chat.ask("teach: one more")).text


async def test_an_admins_note_holds_for_the_whole_workspace_and_outlasts_the_channel(chat, open_chat, model):
    taught = await chat.ask(f"teach everywhere: {NOTE}", is_admin=True)
    assert taught.changes == ("added workspace note 1",)
    await chat.ask("forget: channel", author="U2")
    assert (await chat.ask("forget: confirm", author="U2")).changes == ("removed channel",)

    other = await open_chat(openai_base_url=model.url)
    await other.ask("teach: revenue means gross")
    model.otherwise = "I see."
    await other.ask("Revenue?")
    assert f"- {NOTE}\n- revenue means gross" in model.requests[-1]["messages"][0]["content"]
    assert (await other.ask("notes")).text.startswith(f"- **Workspace note 1:** {NOTE}")
    assert await read_notes(chat.services.channel("test:another:channel")) == []

    assert (await other.ask("forget: workspace note 1")).status == "refused"
    assert (await other.ask("forget: workspace note 1", is_admin=True, is_direct=True)).status == "refused"
    assert (await other.ask("forget: workspace note 1", is_admin=True)).changes == ("removed workspace note 1",)
    assert [note.text for note in await read_notes(other.channel)] == ["revenue means gross"]


async def test_only_an_admin_teaches_everywhere_and_never_in_a_direct_message(chat):
    assert "Only an admin" in (await chat.ask(f"teach everywhere: {NOTE}")).text
    assert "only be changed in a channel" in (await chat.ask("teach everywhere: x", is_admin=True, is_direct=True)).text
    assert await read_notes(chat.channel) == []
