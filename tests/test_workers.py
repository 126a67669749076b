import threading
import time

import pytest
from helpers import until

from earmark import workers
from earmark.progress import report, reporting


def test_workers_keep_order_and_never_use_more_threads_than_given():
    used = set()

    def noted(number):
        used.add(threading.get_ident())
        time.sleep(0.001 * (number % 3))
        return number

    assert list(workers.Workers(2).map(noted, map(noted, range(50)))) == list(range(50))
    assert len(used) <= 2 and threading.get_ident() not in used


def test_a_failure_stops_the_reading():
    items = iter(range(1000))
    with pytest.raises(ZeroDivisionError):
        list(workers.Workers(2).map(lambda number: 1 / (number - 3), items))
    assert next(items) < 20


def test_a_containers_quota_limits_the_default(tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    monkeypatch.setattr(workers, "_CPU_QUOTA", tmp_path / "cpu.max")
    assert workers.usable_cores() == 1


def test_the_work_that_is_due_first_starts_first():
    pool, release, order = workers.Workers(1), threading.Event(), []
    futures = [pool.submit(release.wait, due=0), *(pool.submit(order.append, due, due=due) for due in (3, 1, 2))]
    release.set()
    assert [future.result() for future in futures] == [True, None, None, None] and order == [1, 2, 3]


def test_work_may_use_its_own_pool_and_reports_to_its_caller():
    pool, seen = workers.Workers(1), []
    with reporting(lambda *step: seen.append(step)):
        pool.submit(lambda: list(pool.map(lambda n: report("inner", n, 2), [1, 2]))).result(10)
    pool.submit(report, "nobody listens", 0, 0).result(10)
    assert seen == [("inner", 1, 2), ("inner", 2, 2)]


def test_workers_know_how_many_are_idle():
    pool, release = workers.Workers(2), threading.Event()
    for idle in (1, 0, 0):
        waiting = pool.submit(release.wait, 60)
        assert pool.idle == idle
    waiting.cancel(), release.set()
    until(lambda: pool.idle == 2)
