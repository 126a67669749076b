"""Runs a job on this machine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

from earmark.archive.job import Job, Outcome, process
from earmark.archive.plan import Item
from earmark.pipeline.pipeline import Pipeline


def run_locally(
    job: Job, pipeline: Pipeline, items: Sequence[Item], watch: Callable[[str], AbstractContextManager[None]]
) -> Iterator[Outcome]:
    """Yields outcomes as they come. Each file's work runs inside `watch`, which can set a progress callback."""

    def work(item: Item) -> Outcome:
        with watch(item.source):
            return process(job, pipeline, item)

    return pipeline.engine.workers.for_files().unordered(work, items)
