"""What is remembered to save time never changes an answer."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from builders import expr, job, probe, shell
from outcomes import run, values
from swamp_core.data.stored import DataKey
from swamp_core.data.writes import NewVersion
from swamp_core.questions import DataVersions
from swamp_shell.store.data import FileDataStore
from swamp_shell.store.layout import Layout


def test_a_file_reads_the_same_from_the_cache_and_an_edit_counts_at_once(project):
    for value in ({"b": [1, 1.5, None, "é"], "a": 2**70}, {"b": [1, 1.5, None, "é"], "a": 1}):
        project.define(job("main", probe("a", value)))
        for _ in range(2):
            assert run(project) == "succeeded"
            assert list(values(project)["a"].items()) == list(value.items())


def test_a_command_that_finds_its_files_in_the_cache_loads_no_yaml(project):
    project.define(job("main", shell("a", "true")))
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    assert [" yaml\n" in project.cli("run", "flow").stderr for _ in range(2)] == [True, False]


def test_a_step_finds_by_tag_what_another_process_has_just_written(project):
    count = expr("size(data.findByTag('colour', 'red'))")
    write = "swamp model method run @command/shell execute other --input run=true --tag colour=red"
    steps = [shell("before", f"echo {count}"), shell("write", write, needs="before")]
    project.define(job("main", *steps, shell("after", f"echo {count}", needs="write")))
    assert "main/after | 2" in project.cli("run", "flow").stdout


@pytest.mark.parametrize("meanwhile", ["nothing", "cache deleted", "swamp writes"])
def test_the_index_of_tags_follows_writes_and_removals(tmp_path, meanwhile):
    reader, writer = (FileDataStore(Layout(str(tmp_path)), None) for _ in range(2))
    reader.index_tags()

    def write(name, colour):
        about = {"content_type": "text/plain", "lifetime": "1d", "garbage_collection": 1}
        new = NewVersion(key=DataKey("t", "m", name), tags={"c": colour}, owner={}, **about)
        return writer.write(new, lambda _: [b""])

    def red():
        return reader.select(DataVersions("current", tag=("c", "red")))

    was_red, blue = write("a", "red"), write("a", "blue")
    assert red() == []
    if meanwhile == "cache deleted":
        shutil.rmtree(tmp_path / ".swamp/cache")
    later = write("b", "red")
    if meanwhile == "swamp writes":  # It adds no line, and updates its catalog.
        (tmp_path / ".swamp/cache/data.changes").write_bytes(b"")
        (tmp_path / ".swamp/data/_catalog.db").touch()
    assert red() == [later]
    writer.remove(blue.key, [2])
    (tmp_path / ".swamp/data/t/m/a/latest").write_text("1")
    assert red() == [was_red, later]
    reader.close()


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_tags_are_indexed_afresh_for_swamps_changes_to_its_catalog_and_not_ours(tmp_path, mode):
    store = FileDataStore(Layout(str(tmp_path)), None)
    scans, scan = [], store.all_keys
    store.all_keys = lambda: scans.append(None) or scan()
    store.index_tags()
    (path := tmp_path / ".swamp/data/_catalog.db").parent.mkdir(parents=True)

    def as_swamp(script):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"PRAGMA journal_mode = {mode}; {script}")
            return database.execute("SELECT data_name FROM catalog").fetchall()

    def scans_so_far():
        store.select(DataVersions("current", tag=("c", "red")))
        return len(scans)

    create = "CREATE TABLE catalog (model_id, data_name); INSERT INTO catalog VALUES ('m', 'a')"
    as_swamp(create)
    assert scans_so_far() == 1
    store.catalog.forget([DataKey("t", "m", "a")])
    assert (scans_so_far(), as_swamp("")) == (1, [])
    as_swamp("INSERT INTO catalog VALUES ('m', 'b')")
    assert scans_so_far() == 2
    for file in path.parent.glob("_catalog.db*"):
        file.unlink()
    as_swamp(create)
    assert scans_so_far() == 3
    store.catalog.forget([DataKey("t", "m", "a")])
    store.close()
    assert as_swamp("") == []


def test_a_version_is_found_by_tag_again_once_its_job_has_written_again(tmp_path):
    store = FileDataStore(Layout(str(tmp_path)), None)
    store.index_tags()

    def write(run_id, step, **tags):
        about = {"content_type": "text/plain", "lifetime": "1d", "garbage_collection": 1}
        owner = {"workflowRunId": run_id, "jobName": "main", "stepName": step}
        new = NewVersion(key=DataKey("t", "m", "a"), tags=tags, owner=owner, **about)
        return store.write(new, lambda _: [b""])

    red, _ = write("one", "a", c="red"), write("two", "a")
    assert store.select(wanted := DataVersions("current", tag=("c", "red"))) == []
    write("one", "b")
    assert store.select(wanted) == [red]
    store.close()
