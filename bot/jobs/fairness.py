"""Which waiting lane gets a worker's next free place."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from bot.jobs.lanes import Lane


class Fairness:
    """The channel with the fewest turns running goes first. Among equals, channels take it in turns."""

    def __init__(self) -> None:
        self._ticks = itertools.count(1)
        self._served: dict[str, int] = {}

    def order(self, waiting: Mapping[Lane, float], running: Iterable[Lane]) -> Iterator[Lane]:
        """`waiting` says since when. Each lane that the caller draws counts as running."""
        load = Counter(lane.channel for lane in running)
        queues: dict[str, list[Lane]] = {}
        for lane in sorted(waiting, key=waiting.__getitem__, reverse=True):
            queues.setdefault(lane.channel, []).append(lane)
        self._served = {name: tick for name, tick in self._served.items() if name in queues or name in load}
        while queues:
            name = min(queues, key=lambda name: (load[name], self._served.get(name, 0), waiting[queues[name][-1]]))
            load[name] += 1
            self._served[name] = next(self._ticks)
            yield queues[name].pop()
            if not queues[name]:
                del queues[name]
