import psutil

from tests.fakes.loopback import until


async def test_only_so_many_sandboxes_wait_and_an_evicted_one_is_rebuilt(cell, open_chat, model):
    chat = await open_chat(openai_base_url=model.url, idle_sandboxes=2)
    for thread in "abc":
        await cell(f"mine = {thread!r}", thread=thread, on=chat)
    assert len(chat.services.sandboxes.idle) == 2
    assert (await cell("mine", thread="a", on=chat)).output == "a"


async def test_a_sandbox_is_ended_once_it_has_waited_too_long(cell, open_chat, model):
    chat = await open_chat(openai_base_url=model.url, idle_seconds=0.2)
    pid = int((await cell("import os; os.getpid()", on=chat)).output)
    assert await until(lambda: not psutil.pid_exists(pid))


async def test_a_sandbox_that_holds_too_much_memory_is_ended_and_a_small_one_stays(cell, open_chat, model):
    chat = await open_chat(openai_base_url=model.url, idle_memory_mb=150)
    await cell("small = 1", thread="a", on=chat)
    await cell("large = np.ones(25_000_000)", thread="b", on=chat)
    idle = chat.services.sandboxes.idle
    await idle.sweep()
    assert idle.take("b") is None
    assert len(idle) == 1
