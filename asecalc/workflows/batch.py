"""One piece of work on many molecules: on every core, and resumable."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

_WORTH_WORKERS = 6.0  # seconds of work left; starting them takes about two
_WARM_UP = 2  # items, which pay for imports and models and so say nothing of the rest
_BYTES_FOR_A_WORKER = 2e9

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_all(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Iterator[tuple[int, Result]]:
    """Each item's index and result, as it finishes. Without `jobs`, workers start once they would pay."""
    from joblib import Parallel, cpu_count, delayed

    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    workers = jobs or max(1, min(cpu_count(), int(memory / _BYTES_FOR_A_WORKER)))
    spent = latest = 0.0
    for done, item in enumerate(items):
        left = len(items) - done
        slow = max(latest, spent / max(done - _WARM_UP, 1) * left) > _WORTH_WORKERS
        if min(workers, left) > 1 and (jobs or slow):
            # joblib divides the cores among its workers' own threads.
            pool = Parallel(min(workers, left), return_as="generator_unordered")
            yield from pool(
                delayed(_labelled)(work, index, items[index]) for index in range(done, len(items))
            )
            return
        start = time.monotonic()
        yield done, work(item)
        latest = time.monotonic() - start
        spent += latest * (done >= _WARM_UP)


def _labelled(work: Callable[[Item], Result], index: int, item: Item) -> tuple[int, Result]:
    return index, work(item)


class Journal:
    """Finished results, appended to a file one line each, so that a killed run loses none of them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.results: dict[str, Any] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError):  # a line that a kill or a full disk cut short
                key, result = json.loads(line)
                self.results[key] = result
        path.touch()

    def add(self, key: str, result: Any) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps([key, result])}")
