"""The shared store: a Redis hash for each collection. It needs no Redis module."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

from redis import AuthenticationError, OutOfMemoryError, RedisError, ResponseError
from redis.asyncio import BlockingConnectionPool, Redis

from bot.errors import StoreUnavailable, ThreadsheetError
from bot.store.interface import Entry

_PREFIX, _NAMES = "threadsheet:", "threadsheet-names"
"""`_NAMES` is a sorted set of the hashes' keys, which spares a listing a scan. It has "" once it is complete."""

# KEYS holds a collection for each entry, expected ones first, and then `_NAMES`. ARGV holds the number of expected
# ones, then each key and value. A record is never empty, so an empty value stands for an absent one.
_COMMIT = """
local expected = tonumber(ARGV[1])
for i = 1, expected do
    if (redis.call('HGET', KEYS[i], ARGV[2 * i]) or '') ~= ARGV[2 * i + 1] then return 0 end
end
for i = expected + 1, #KEYS - 1 do
    if ARGV[2 * i + 1] == '' then redis.call('HDEL', KEYS[i], ARGV[2 * i])
    else redis.call('HSET', KEYS[i], ARGV[2 * i], ARGV[2 * i + 1]) end
    if redis.call('EXISTS', KEYS[i]) == 1 then redis.call('ZADD', KEYS[#KEYS], 0, KEYS[i])
    else redis.call('ZREM', KEYS[#KEYS], KEYS[i]) end
end
return 1
"""
# A full Redis refuses a script only at its first write, and a deletion is always let through.
_EVEN_IF_FULL = "redis.call('ZREM', KEYS[#KEYS], '\\0')"
_NAMES_ARE_COMPLETE = _EVEN_IF_FULL + " redis.call('ZADD', KEYS[1], 0, '')"
_AT_ONCE = 1000
_REPLICA_MS = 2000
"""How long a commit waits for the replicas to have it, so that a failover does not lose it."""


class RedisStore:
    def __init__(self, url: str, *, even_if_full: bool = False) -> None:
        try:
            # A burst waits for a connection. The default pool would refuse it.
            pool = BlockingConnectionPool.from_url(
                url, decode_responses=True, max_connections=32, socket_timeout=10, socket_connect_timeout=5
            )
        except ValueError:
            raise ThreadsheetError("REDIS_URL must start with redis://, rediss:// or unix://.") from None
        self._redis = Redis.from_pool(pool)
        self._commit = self._redis.register_script(_EVEN_IF_FULL * even_if_full + _COMMIT)
        self._counted = -1.0, 0

    async def get(self, collection: str, key: str) -> str | None:
        with _reaching_redis():
            return cast(str | None, await self._redis.hget(_PREFIX + collection, key))

    async def items(self, collection: str) -> dict[str, str]:
        with _reaching_redis():
            return cast(dict[str, str], await self._redis.hgetall(_PREFIX + collection))

    async def commit(self, writes: Sequence[Entry], *, expect: Sequence[Entry] = ()) -> bool:
        entries = [*expect, *writes]
        pairs = [part for entry in entries for part in (entry.key, entry.value or "")]
        with _reaching_redis():
            keys = [*(_PREFIX + entry.collection for entry in entries), _NAMES]
            if not (writes and (replicas := await self._replicas())):
                return bool(await self._commit(keys, [len(expect), *pairs]))
            # WAIT is about the writes of its own connection, which a pipeline keeps.
            async with self._redis.pipeline(transaction=False) as both:
                await self._commit(keys, [len(expect), *pairs], client=both)
                both.wait(replicas, _REPLICA_MS)
                is_made, _ = await both.execute()
            return bool(is_made)

    async def _replicas(self) -> int:
        """How many replicas keep up, as of a second ago. A hosted Redis may not say."""
        if time.monotonic() > self._counted[0] + 1:
            states = []
            with suppress(ResponseError):
                states = [one for one in (await self._redis.info("replication")).values() if isinstance(one, dict)]
            self._counted = (
                time.monotonic(),
                sum(one.get("state") == "online" and one.get("lag", 0) < 3 for one in states),
            )
        return self._counted[1]

    async def collections(self, prefix: str) -> list[str]:
        first = f"[{_PREFIX}{prefix}"
        with _reaching_redis():
            if await self._redis.zscore(_NAMES, "") is None:
                await self._note_names()
            names = await self._redis.zrangebylex(_NAMES, first, first + "\U0010ffff")
        return [cast(str, name).removeprefix(_PREFIX) for name in names]

    async def _note_names(self) -> None:
        """Lists the hashes that an earlier release wrote. Deleting a key that none has makes a commit note them."""
        names = [name.removeprefix(_PREFIX) async for name in self._redis.scan_iter(f"{_PREFIX}*", count=1000)]
        for start in range(0, len(names), _AT_ONCE):
            await self.commit([Entry(name, "\0", None) for name in names[start : start + _AT_ONCE]])
        await self._redis.register_script(_NAMES_ARE_COMPLETE)([_NAMES])

    async def is_forgetful(self) -> bool:
        """Whether Redis says that it keeps no log of writes. A hosted one may not say."""
        with _reaching_redis(), suppress(ResponseError):
            return (await self._redis.info("persistence")).get("aof_enabled") == 0
        return False

    async def close(self) -> None:
        await self._redis.aclose()


@contextmanager
def _reaching_redis() -> Iterator[None]:
    task = asyncio.current_task()
    cancellations = task.cancelling() if task else 0
    try:
        yield
    except AuthenticationError as error:
        raise StoreUnavailable("Redis refused the user name or password in REDIS_URL.") from error
    except ResponseError as error:
        if isinstance(error, OutOfMemoryError) or "maxmemory" in str(error):
            raise StoreUnavailable(
                "Redis is full. Raise its maxmemory, or free some with `threadsheet forget`."
            ) from error
        raise StoreUnavailable("Redis refused a command. It may be read-only; see its log.") from error
    except (RedisError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise StoreUnavailable(
                "I can't verify Redis's certificate. For a private authority, add ?ssl_ca_certs=PATH to REDIS_URL."
            ) from error
        raise StoreUnavailable("I can't reach Redis. Check that it is running, and REDIS_URL.") from error
    # On Python 3.11 the `wait_for` in redis-py can swallow a cancellation, and a stopped turn would run on.
    if task and task.cancelling() > cancellations:
        raise asyncio.CancelledError
