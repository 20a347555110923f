"""The cache of run summaries never outranks the records."""

import os
import shutil

import pytest

from builders import job, probe
from outcomes import refused_resume, resume
from swamp_core import refusals


@pytest.fixture
def ids(project):
    project.define(job("main", probe("a")))
    made = [project.failed_run("a") for _ in range(2)]
    assert history(project) == dict.fromkeys(made, "failed")
    return made


def history(project):
    return {each.run_id: each.status for each in project.library.history().unwrap()}


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(project, ids):
    path = project.record_path(ids[0])
    path.write_text(path.read_text() + "   ")
    history(project)
    before = path.stat()
    edited = path.read_text().replace('"failed"', '"succeeded"', 1).removesuffix("   ")
    # A file system's clock is coarse, so this writes until it has ticked.
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(edited)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert history(project) == {ids[0]: "succeeded", ids[1]: "failed"}


def test_records_that_leave_and_arrive_behind_our_back_are_seen(project, ids):
    path = project.record_path(ids[0])
    away = path.rename(project.trace / "away")
    assert list(history(project)) == [ids[1]]
    away.rename(path)
    assert isinstance(refused_resume(project), refusals.AmbiguousRun)


def test_a_record_damaged_after_it_was_cached_is_unreadable(project, ids):
    project.record_path(ids[0]).write_text("{")
    assert isinstance(refused_resume(project), refusals.UnreadableRecord)


@pytest.mark.parametrize("damage", ["torn", "noise", "gone", "unwritable"])
def test_a_damaged_cache_changes_no_answer(project, ids, damage):
    folder = project.root / ".swamp/cache"
    if damage in ("torn", "noise"):
        for cache in folder.iterdir():
            cache.write_bytes(cache.read_bytes()[:-20] if damage == "torn" else b"\xff\x00[1]\n")
    else:
        shutil.rmtree(folder)
    if damage == "unwritable":
        folder.write_text("a file in the folder's place")
    assert isinstance(refused_resume(project), refusals.AmbiguousRun)
    assert resume(project, run_id=ids[0]) == "succeeded"
    assert history(project) == {ids[0]: "succeeded", ids[1]: "failed"}
