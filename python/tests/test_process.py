"""The package as a guest in someone's process: threads, forks, signals and workers that die."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import scratchlint
from conftest import DEMO, tool


def sizes(_=None):
    return [kernel.scratch_bytes for kernel in scratchlint.report([DEMO, DEMO]).kernels]


def workers():
    children = (path.read_text().split() for path in Path("/proc/self/task").glob("*/children"))
    return {int(child) for some in children for child in some if "scratchlint" in name_of(child)}


def name_of(process):
    return Path(f"/proc/{process}/comm").read_text()


def is_running(process):
    stat = Path(f"/proc/{process}/stat")
    if not stat.exists():
        return False
    # The first thread shows as dead before the others have ended.
    return stat.read_text().rpartition(")")[2].split()[0] != "Z" or len(os.listdir(f"/proc/{process}/task")) > 1


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def script(path, body):
    Path(path).write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec {tool("llc-22")} --version\n{body}\n')
    Path(path).chmod(0o755)


def test_threads_get_the_same_answers():
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(sizes, range(24))) == [sizes()] * 24


def test_a_burst_leaves_at_most_one_worker_for_each_core():
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(4 * cores) as threads:
        list(threads.map(sizes, range(8 * cores)))
    assert 0 < len(workers()) <= cores


def test_a_worker_is_kept_between_calls_and_replaced_when_it_dies():
    expected = sizes()
    before = workers()
    scratchlint.report(DEMO)
    assert before and workers() == before
    for worker in before:
        os.kill(worker, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, before)))
    assert sizes() == expected


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_workers_of_its_own():
    expected = sizes()
    before = set(filter(is_running, workers()))
    with multiprocessing.get_context("fork").Pool(2) as children:
        assert children.map_async(sizes, range(4)).get(60) == [expected] * 4
    assert all(map(is_running, before))
    assert sizes() == expected


def test_a_compiler_is_run_from_the_present_folder():
    sizes()
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    script("llc", 'exec llc-22 "$@"')
    assert scratchlint.compare(DEMO, llc="./llc").ok


def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_compiler():
    script("llc", "echo $$ > started.tmp; mv started.tmp started; exec sleep 600")
    meanwhile = []

    def interrupt():
        wait_until(Path("started").exists)
        meanwhile.append(sizes())
        os.kill(os.getpid(), signal.SIGINT)

    # A background job starts with SIGINT ignored, and Python then sets no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    thread.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            scratchlint.baseline(DEMO, llc="./llc", measure=True, kernel="saxpy", output="demo.baseline")
    finally:
        signal.signal(signal.SIGINT, inherited)
    thread.join()
    wait_until(lambda: not is_running(int(Path("started").read_text())))
    assert not Path("demo.baseline").exists()
    assert meanwhile == [sizes()]
