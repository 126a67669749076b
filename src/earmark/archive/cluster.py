"""Runs a job on a Dask cluster whose workers see the same files at the same paths."""

import threading
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from earmark.archive.job import Job, Outcome, process
from earmark.archive.plan import Item
from earmark.engine import Setup
from earmark.errors import EarmarkError, OptionError
from earmark.pipeline.pipeline import Pipeline

CONNECT_SECONDS = 10
_loading = threading.Lock()


def run_on_cluster(job: Job, items: Sequence[Item], address: str) -> Iterator[Outcome]:
    """Outcomes as they come. A file whose worker dies goes to another."""
    try:
        import distributed
    except ImportError as error:
        raise OptionError("--cluster needs Dask: install earmark with its extra [cluster]") from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EarmarkError(f"cannot reach a Dask scheduler at {address}") from error
    with client:
        shared = client.submit(partial(copy, job), pure=False)  # unlike scattered data, it outlives any worker
        sources = {client.submit(_work, shared, _absolute(item), pure=False): item.source for item in items}
        for future in dask.as_completed(list(sources), loop=client.loop):
            try:
                yield future.result()
            except dask.KilledWorker:
                yield Outcome(sources[future], "failed", ("every worker that took it died",))
            except dask.client.FutureCancelledError as error:
                raise EarmarkError(f"lost the scheduler at {address}; run again to go on") from error
            del sources[future]


def _absolute(item: Item) -> Item:
    targets = {format: path.absolute() for format, path in item.targets.items()}
    return replace(item, path=item.path.absolute(), targets=targets, root=item.root and item.root.absolute())


def _work(job: Job, item: Item) -> Outcome:
    with _loading:
        pipeline = _pipeline(job.setup)
    return process(job, pipeline, item)


@lru_cache(maxsize=1)
def _pipeline(setup: Setup) -> Pipeline:
    """One for each worker process, so that models load once."""
    return Pipeline(**setup.changed())
