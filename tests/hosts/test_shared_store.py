"""Every way in works from any host."""

import sys

import pytest
from serving import Server, final_run

from builders import assertion, expr, gate, job, nested, shell, traced
from database_server import PASSWORD
from project import eventually


def test_a_run_is_retried_on_another_host_with_its_kept_outputs(fleet):
    large = shell("large", "head -c 3000000 /dev/zero | tr '\\0' x")
    size = f"echo {expr('size(steps.large.outputs.stdout)')}"
    fleet.define(job("main", large, traced("b", size, needs="large")))
    fleet.sabotage("b")
    fleet.a.cli("run", "flow", "-q", status=1)
    fleet.repair()
    assert "main/b | 3000000" in fleet.b.cli("resume", "flow").stdout
    assert len(fleet.c.json("history", "attempts", "flow")["attempts"]) == 2
    assert "b is sabotaged" in fleet.c.cli("history", "logs", "flow", "--attempt", "1").stdout
    assert {path.name for host in fleet.hosts for path in host.root.glob(".swamp/*")} == {"cache"}


def test_data_that_one_host_wrote_is_read_on_another(fleet):
    fleet.define(job("main", shell("a", "echo one")), name="write")
    reads = (
        "data.latest('a', 'result').attributes.stdout == 'one'"
        " && size(data.findByTag('k', 'v')) == 2"
        " && size(data.listVersions('a', 'log')) == 1 && size(data.query('name == \"log\"')) == 1"
    )
    by_path = shell("cat", f'cat "{expr("model.a.file.log.log.path")}"', needs="reads")
    fleet.define(job("main", assertion("reads", reads), by_path))
    fleet.a.cli("run", "write", "--tag", "k=v")
    assert "main/cat | one" in fleet.b.cli("run", "flow").stdout
    assert fleet.c.ask("data", "get", "a", "result")["content"]["stdout"] == "one"


def test_gates_and_children_cross_hosts_and_old_runs_are_pruned(fleet):
    fleet.define(job("main", gate("ok"), traced("b", needs="ok")), name="inner")
    fleet.define(job("main", nested("call", "inner")))
    fleet.a.cli("run", "flow")
    assert [each["stepName"] for each in fleet.b.json("approvals")["approvals"]] == ["ok"]
    fleet.b.cli("approve", "inner", "ok")
    assert fleet.c.json("resume", "flow")["status"] == "succeeded"
    fleet.a.cli("history", "prune", "--older-than", "1ms", "--keep", "0")
    left = "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM changes), count(*) FROM logs"
    assert (fleet.query(left), fleet.calls) == ([(0, 0, 0)], {"b": 1})


def test_a_server_and_the_library_use_the_datastore(fleet):
    fleet.define(job("main", traced("a")))
    fleet.sabotage("a")
    program = (
        "import swamp_shell as s; print(s.Repository.open().unwrap().run('flow').unwrap().run.id)"
    )
    run_id = fleet.a.sh([sys.executable, "-c", program]).stdout.strip()
    fleet.repair()
    run = final_run(Server(fleet.b).ask("workflow.resume", workflowIdOrName="flow"))
    assert (run["id"], run["status"]) == (run_id, "succeeded")


def test_of_resumes_that_race_from_several_hosts_one_runs(fleet):
    fleet.define(job("main", traced("a")))
    fleet.sabotage("a")
    fleet.a.cli("run", "flow", status=1)
    fleet.repair()
    racers = [host.run("resume", "flow") for host in fleet.hosts * 2]
    assert sorted(racer.wait(60) for racer in racers) == [0, 1, 1, 1, 1, 1]
    assert fleet.calls == {"a": 2}


def test_an_exclusive_workflow_has_one_run_over_all_hosts(fleet):
    fleet.define(job("main", traced("a")), exclusive=True)
    fleet.block("a")
    racers = [host.run() for host in fleet.hosts]
    eventually(lambda: [racer.poll() for racer in racers].count(1) == 2 and fleet.calls)
    fleet.repair()
    assert (sorted(racer.wait(30) for racer in racers), fleet.calls) == ([0, 1, 1], {"a": 1})


def test_a_run_and_all_its_children_share_one_connection(fleet):
    fleet.define(job("main", traced("a")), name="inner")
    fleet.define(job("main", nested("call", "inner", each=str(list(range(12))))))
    owner = fleet.run_until_held_at("a")
    eventually(lambda: fleet.calls["a"] == 12)
    ours = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    assert fleet.query(f"{ours} AND application_name = 'swamp'") == [(1,)]
    fleet.repair()
    assert owner.wait(30) == 0


def test_the_schema_is_made_once_and_a_newer_one_is_left_alone(fleet):
    assert fleet.b.ask("datastore", "init") == {"version": 1, "previousVersion": 1}
    fleet.query("INSERT INTO migrations VALUES (99)")
    for command in ("workflow history search", "datastore init"):
        assert "schema 99" in fleet.a.sh(f"swamp {command}", status=1).stderr
    fleet.query("DROP SCHEMA swamp CASCADE")
    assert "swamp datastore init" in fleet.a.cli("history", "search", status=1).stderr
    racers = [host.start("swamp", "datastore", "init") for host in fleet.hosts]
    assert [racer.wait(30) for racer in racers] == [0, 0, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ((PASSWORD, "not-the-password"), "password authentication failed"),
        ((PASSWORD, "not@the-password"), "%40"),
        ((PASSWORD, "not/the-password"), "%2F"),
        ((PASSWORD, "%zzthe-password"), "not a valid"),
        (("postgresql:", "mysql:"), '"mysql"'),
    ],
)
def test_a_bad_address_is_explained_without_its_password(fleet, change, cause):
    fleet.a.env["SWAMP_DATASTORE"] = fleet.url.replace(*change)
    said = fleet.a.cli("history", "search", status=1).stderr
    assert cause in said and "the-password" not in said and PASSWORD not in said


@pytest.mark.parametrize(("name", "value"), [("SWAMP_LEASE", "soon"), ("SWAMP_WORKER_KEY", "abc")])
def test_a_bad_setting_is_refused_by_name(fleet, name, value):
    fleet.a.env[name] = value
    assert name in fleet.a.cli("history", "search", status=1).stderr


def test_with_no_setting_nothing_of_it_is_imported(project):
    project.define(job("main", traced("a")))
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = project.cli("run", "flow").stderr
    assert "swamp_shell.execute.loop" in imported
    assert [name for name in ("postgres", "psycopg", "procrastinate") if name in imported] == []
