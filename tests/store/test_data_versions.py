"""Versioned data on disk, with several writers."""

import hashlib
import json
import shutil
import threading

import yaml

from builders import expr, job, probe, shell
from outcomes import run, values
from swamp_core.data.stored import DataKey
from swamp_core.data.writes import NewVersion
from swamp_shell.store.data import FileDataStore
from swamp_shell.store.layout import Layout

KEY = DataKey("test/probe", "model", "file")


def result_folder(project):
    (folder,) = project.root.glob(".swamp/data/*/*/*/result")
    return folder


NEW = NewVersion(
    key=KEY, content_type="text/plain", lifetime="1d", garbage_collection=1, tags={}, owner={}
)


def test_a_version_holds_the_content_and_metadata_that_describes_it(project):
    project.define(job("main", probe("a", "é")))
    run(project)
    folder = result_folder(project)
    raw = (folder / "1/raw").read_bytes()
    metadata = yaml.safe_load((folder / "1/metadata.yaml").read_text())
    assert sorted(path.name for path in folder.iterdir()) == ["1", "latest"]
    assert json.loads(raw) == {"value": "é"}
    assert (metadata["size"], metadata["checksum"]) == (len(raw), hashlib.sha256(raw).hexdigest())
    assert metadata["id"] == project.steps()["a"]["dataArtifacts"][0]["dataId"]


def test_rival_processes_share_one_model_and_never_a_version(project):
    each = shell("w", "echo ${{ run.id }} ${{ self.item }}", model="m", each=str(list(range(10))))
    project.define(job("main", each))
    rivals = [project.start("swamp", "workflow", "run", "flow") for _ in range(3)]
    assert [rival.wait(120) for rival in rivals] == [0, 0, 0]
    folder = result_folder(project)
    written = {json.loads((folder / f"{n}/raw").read_text())["stdout"] for n in range(1, 31)}
    assert written == {f"{record['id']} {n}" for record in project.records() for n in range(10)}
    assert (folder / "latest").read_text() == "30"


def test_a_slow_writer_is_unseen_until_done_and_never_moves_latest_back(project):
    store = FileDataStore(Layout(str(project.root)), secrets=None)
    claimed, overtaken = threading.Event(), threading.Event()

    def slowly():
        claimed.set()
        overtaken.wait(30)
        yield b"slow"

    slow = threading.Thread(target=store.write, args=(NEW, lambda _: slowly()))
    slow.start()
    assert claimed.wait(30)
    assert (store.latest(KEY), store.versions(KEY)) == (None, [])
    assert store.write(NEW, lambda _: [b"fast"]).number == 2
    overtaken.set()
    slow.join()
    assert (store.latest(KEY), store.versions(KEY)) == (2, [1, 2])


def test_numbering_goes_on_after_old_versions_and_the_marker_are_lost(project):
    project.define(job("main", probe("a", expr("data.listVersions('a', 'result')"))))
    for _ in range(3):
        run(project)
    folder = result_folder(project)
    shutil.rmtree(folder / "1")
    (folder / "latest").unlink()
    run(project)
    assert values(project) == {"a": [2, 3]}
    assert (folder / "latest").read_text() == "4"


def test_a_kept_output_that_retention_removed_fails_its_reader_by_name(project):
    reader = probe("read", expr("steps.make.outputs.value"), needs="make")
    project.define(job("main", probe("make", "x" * 10_000), reader))
    project.failed_run("read")
    shutil.rmtree(result_folder(project))
    (failure,) = project.library.resume("flow").unwrap().failures
    assert 'outputs of step "make" are gone' in failure.error
