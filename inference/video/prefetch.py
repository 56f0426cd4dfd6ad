"""Lets decoding run ahead of the reader, on a thread of its own."""

import itertools
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

Item = TypeVar("Item")
DEPTH = 4


def prefetched(items: Generator[Item, None, None]) -> Iterator[Item]:
    """The same items, none of which may be None. Errors reach the caller in their turn."""
    with closing(items), ThreadPoolExecutor(1) as worker:
        orders = (worker.submit(next, items, None) for _ in itertools.count())
        waiting = deque(itertools.islice(orders, DEPTH))
        while (item := waiting.popleft().result()) is not None:
            waiting.append(next(orders))
            yield item
