"""Jobs are standard-library functions, because a worker cannot import a test module."""

import asyncio
import io
import os
import sys
import threading
import time
import zipfile

import psutil
import pytest

from search_service.convert.files.dispatch import convert_file
from search_service.errors import Overloaded, TooLarge, Unreadable
from search_service.runtime import cost, processes
from search_service.runtime.call import Call
from search_service.runtime.workers import INLINE_MS, Workers
from tests.support.access import until
from tests.support.processes import spawned

LARGE = INLINE_MS + 1


@pytest.fixture
async def workers():
    async with Workers(memory_limit=2**29) as workers:
        yield workers


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def start_endless_job(workers, marker, data=b""):
    script = (
        f"import os, pathlib, time; pathlib.Path({str(marker)!r}).write_text(str(os.getpid()));"
        "time.sleep(600)"
    )
    job = asyncio.create_task(workers.run_isolated(Call(), exec, script.encode() + data))
    await until(lambda: marker.exists() and marker.read_text())
    return job, int(marker.read_text())


async def test_small_jobs_run_in_place_and_start_no_process(workers):
    before = set(psutil.Process().children())
    assert await workers.run(Call(), os.getpid, cost=INLINE_MS) == os.getpid()
    assert set(psutil.Process().children()) <= before


async def test_large_jobs_run_in_a_low_priority_process_that_ends_with_the_pool():
    async with Workers() as workers:
        pid = await workers.run(Call(), os.getpid, cost=LARGE)
        assert psutil.Process(pid).nice() > psutil.Process().nice()
    assert is_gone(pid)


async def test_a_job_s_own_error_comes_through(workers):
    with pytest.raises(Unreadable, match="unsupported type"):
        await workers.run_isolated(Call(), convert_file, b"", "a.zip", "application/zip")


async def test_a_crash_is_reported_and_the_next_job_runs(workers):
    with pytest.raises(Unreadable, match="crashed"):
        await workers.run_isolated(Call(), os._exit, 9)
    assert await workers.run_isolated(Call(), abs, -1) == 1


async def test_the_pool_recovers_when_an_idle_process_is_killed(workers):
    psutil.Process(await workers.run_isolated(Call(), os.getpid)).kill()
    await until(lambda: not workers._files._idle[0][0].active)
    assert await workers.run_isolated(Call(), abs, -1) == 1


async def test_the_time_limit():
    async with Workers(time_limit=0.2) as workers:
        with pytest.raises(TooLarge, match=r"over 0\.2 seconds"):
            await workers.run_isolated(Call(), time.sleep, 600)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit")
async def test_the_memory_limit(workers):
    with pytest.raises(TooLarge, match="512 MiB"):
        await workers.run_isolated(Call(), bytearray, 2**30)


async def test_stuck_attachments_hold_up_no_page_and_stop_when_cancelled(workers, tmp_path):
    stuck = [await start_endless_job(workers, tmp_path / name) for name in "ab"]
    assert await workers.run(Call(), abs, -1, cost=LARGE) == 1
    for job, _ in stuck:
        job.cancel()
    await until(lambda: all(is_gone(pid) for _, pid in stuck))
    assert await workers.run_isolated(Call(), abs, -1) == 1


async def test_a_heavy_caller_leaves_a_process_for_others_and_for_light_jobs(workers, tmp_path):
    padding = b"\n" * 100_000
    stuck = [(await start_endless_job(workers, tmp_path / name, padding))[0] for name in "ab"]
    queued = [asyncio.create_task(workers.run_isolated(Call(), len, padding)) for _ in range(5)]
    assert await workers.run_isolated(Call(client="other"), len, padding) == len(padding)
    assert await workers.run_isolated(Call(), len, b"light") == 5
    with pytest.raises(Overloaded, match="busy with other conversions"):
        await workers.run_isolated(Call(deadline=time.monotonic()), len, padding)
    assert not any(job.done() for job in queued)
    for job in stuck:
        job.cancel()
    assert await asyncio.gather(*queued) == [len(padding)] * 5


def zipped(xml_bytes, picture_bytes=0, parts=1):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for number in range(parts):
            package.writestr(f"word/part{number}.xml", b" " * xml_bytes)
        package.writestr("word/media/photo.jpg", os.urandom(picture_bytes))
    return file.getvalue()


async def test_files_that_unpack_to_much_xml_are_parsed_one_at_a_time(workers):
    with await workers._unpacking.take(Call().claimant):
        for light in zipped(100_000), zipped(100_000, picture_bytes=4 << 20):
            assert await workers.run_isolated(Call(), len, light) == len(light)
        heavy = zipped(4 << 20), zipped(4 << 20, picture_bytes=1 << 20), zipped(1, parts=5000)
        for file in heavy:
            with pytest.raises(Overloaded, match="busy with other large files"):
                await workers.run_isolated(Call(deadline=time.monotonic()), len, file)
    with pytest.raises(TypeError):
        await workers.run_isolated(Call(), abs, heavy[0])
    assert await workers.run_isolated(Call(), len, heavy[0]) == len(heavy[0])


async def test_an_idle_process_ends(workers, monkeypatch):
    monkeypatch.setattr(processes, "IDLE_SECONDS", 0)
    pid = await workers.run_isolated(Call(), os.getpid)
    await until(lambda: is_gone(pid))
    assert await workers.run_isolated(Call(), os.getpid) != pid


PARENT = """
import asyncio, time
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers

async def main():
    async with Workers() as workers:
        print(await workers.run_isolated(Call(), abs, 1), flush=True)
        await workers.run_isolated(Call(), time.sleep, 600)

asyncio.run(main())
"""


async def test_no_process_outlives_a_killed_parent():
    async with spawned([sys.executable, "-c", PARENT]) as parent:
        await parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
        assert children
        await until(lambda: all(is_gone(child.pid) for child in children))


def test_dense_markup_counts_for_more_than_prose():
    assert cost.of_converting(f"<p>{'word ' * 80}</p>" * 200) < INLINE_MS
    assert cost.of_converting("<h2>a</h2>" * 2000) > INLINE_MS
    assert cost.of_converting("# a\n" * 5000) > INLINE_MS


async def test_a_dear_job_that_needs_the_dictionaries_runs_in_a_thread(workers):
    here = threading.get_ident()
    assert await workers.run_here(Call(), threading.get_ident, cost=INLINE_MS) == here
    assert await workers.run_here(Call(), threading.get_ident, cost=LARGE) != here


async def test_cheap_jobs_in_a_row_let_other_callers_in(workers):
    order = []
    asyncio.get_running_loop().call_soon(order.append, "other")
    for _ in range(2):
        await workers.run(Call(), order.append, "job", cost=INLINE_MS)
    assert order == ["job", "other", "job"]
