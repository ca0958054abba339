import operator
import os
import time
from contextlib import closing

import pytest

import turnscope
from turnscope import jobs
from turnscope.jobs import JobError, Runner, on_all_cores


@pytest.fixture
def runner():
    runner = Runner(workers=1)
    yield runner
    runner.close()


def outcome(runner, function, *arguments):
    results = []
    runner.submit(function, *arguments, on_done=results.append, on_error=results.append)
    for _ in range(600):
        runner.poll(0.1)
        if results:
            return results[0]
    raise AssertionError("the job never ended")


def test_results_and_errors_come_back_from_one_warm_worker(runner):
    worker = outcome(runner, os.getpid)
    assert isinstance(outcome(runner, turnscope.open, "no such file"), turnscope.RecordingError)
    assert "ZeroDivisionError" in outcome(runner, operator.truediv, 1, 0).details
    assert outcome(runner, os.getpid) == worker != os.getpid()


def test_a_worker_that_dies_gives_a_message_and_is_replaced(runner):
    error = outcome(runner, os._exit, 9)
    assert isinstance(error, JobError)
    assert "exit code 9" in str(error)
    assert outcome(runner, operator.add, 1, 2) == 3


def test_cancelling_ends_a_worker_that_does_not_listen(runner):
    worker, heard = outcome(runner, os.getpid), []
    runner.submit(time.sleep, 600, on_done=heard.append, on_error=heard.append).cancel()
    assert outcome(runner, os.getpid) != worker
    assert heard == []


def test_all_cores_gives_every_result_and_each_failure():
    results = dict(on_all_cores(operator.truediv, [(6, 3), (1, 0), (9, 3)]))
    assert (results[0], results[2]) == (2, 3)
    assert isinstance(results[1], JobError)


def test_resident_jobs_share_a_worker_of_their_own_and_hold_up_no_other(runner):
    workers = []
    for _ in range(2):
        runner.submit(os.getpid, resident=True, on_done=workers.append)
    while runner.busy:
        runner.poll(0.1)
    for _ in range(20):
        runner.submit(time.sleep, 600, resident=True)
    assert outcome(runner, os.getpid) != workers[0] == workers[1]


def test_a_job_that_was_started_ahead_is_adopted_and_runs_once(runner, tmp_path):
    runner.start_ahead(os.mkdir, tmp_path / "once")
    assert outcome(runner, os.mkdir, tmp_path / "once") is None
    assert "FileExistsError" in outcome(runner, os.mkdir, tmp_path / "once").details


def test_a_job_that_was_started_ahead_in_vain_is_cancelled(runner):
    runner.start_ahead(time.sleep, 600)
    assert outcome(runner, time.sleep, 0) is None


def test_a_job_waits_its_turn_on_a_busy_machine_unless_the_others_are_long(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    monkeypatch.setattr(jobs, "LONG_JOB", 600)
    with closing(Runner(workers=3)) as runner:
        workers = []
        runner.submit(os.getpid, on_done=workers.append)
        assert [outcome(runner, os.getpid)] == workers

        monkeypatch.setattr(jobs, "LONG_JOB", 0.1)
        runner.submit(time.sleep, 600)
        assert outcome(runner, os.getpid) not in workers
