from contextlib import contextmanager

import modules
from builders import expr, job, nested, shell, traced


@contextmanager
def on_files(host):
    url = host.env.pop("SWAMP_DATASTORE")
    yield host
    host.env["SWAMP_DATASTORE"] = url


def failed_on_files(fleet, host):
    fleet.sabotage("b")
    with on_files(host):
        run_id = host.json("run", "flow", status=1)["id"]
    fleet.repair()
    return run_id


def test_a_run_goes_on_elsewhere_with_its_child_history_log_and_data(fleet):
    fleet.define(job("main", traced("a", "seq 5000")), name="inner")
    size = f"echo {expr('size(steps.call.outputs.a.stdout)')}"
    fleet.define(job("main", nested("call", "inner"), traced("b", size, needs="call")))
    failed_on_files(fleet, fleet.a)
    reads = [("history", part, "flow") for part in ("attempts", "logs", "outputs")]
    with on_files(fleet.a):
        before = [fleet.a.cli(*words).stdout for words in reads]
    first = fleet.a.ask("datastore", "import")
    assert first == {"runs": 2, "versions": 2, "alreadyThere": 0, "leftOut": []}
    assert [fleet.b.cli(*words).stdout for words in reads] == before
    assert "b | 23892" in fleet.b.cli("resume", "flow").stdout

    fleet.b.cli("history", "prune", "--older-than", "1ms", "--keep", "0")
    assert fleet.a.ask("datastore", "import") == first | {
        "runs": 0,
        "versions": 0,
        "alreadyThere": 2,
    }
    assert (fleet.b.json("history", "search")["results"], fleet.calls) == ([], {"a": 1, "b": 2})


def test_a_run_never_gets_the_data_of_another_repository(fleet):
    fleet.define(job("main", shell("a", "pwd"), traced("b", needs="a")))
    first, second = (failed_on_files(fleet, host) for host in (fleet.a, fleet.b))
    fleet.a.sh("swamp datastore import")
    printed = fleet.b.sh("swamp datastore import", status=1).stdout
    assert f"Run {second}: some of the data that it wrote is left out" in printed
    assert [run["runId"] for run in fleet.c.json("history", "search")["results"]] == [first]


def test_a_run_that_is_live_or_has_gone_on_since_is_named(fleet):
    fleet.define(job("main", traced("b")))
    imported = failed_on_files(fleet, fleet.a)
    fleet.a.sh("swamp datastore import")
    with on_files(fleet.a):
        fleet.a.cli("resume", "flow")
        fleet.define(job("main", traced("live")))
        fleet.run_until_held_at("live")
    gone_on, live = fleet.a.ask("datastore", "import", status=1)["leftOut"]
    assert gone_on == f"Run {imported}: it has gone on here since it was imported"
    assert "in use by another process" in live


@modules.needs_deno
def test_sensitive_fields_come_along_encrypted(fleet):
    schema = "z.object({ value: z.string().meta({ sensitive: true }) })"
    for host in fleet.hosts:
        modules.install(
            host, "return 'm1nted-here'", resources=f"{{ out: {{ schema: {schema}, ...kept }} }}"
        )
    reader = traced("b", f'echo {expr("steps.mint.outputs.value")} > "$TRACE/read"', needs="mint")
    fleet.define(job("main", modules.calling("mint"), reader))
    fleet.a.keep_secrets()
    failed_on_files(fleet, fleet.a)
    fleet.a.sh("swamp datastore import")
    fleet.b.cli("resume", "flow")
    assert (fleet.a.trace / "read").read_text() == "m1nted-here\n"
    assert "m1nted-here" not in fleet.server.dump(fleet.url)


def test_the_secrets_in_a_record_and_log_of_swamps_stay_out_of_a_dump(fleet):
    fleet.define(
        job("main", traced("b", f"echo {expr('inputs.pin')}")),
        inputs={"pin": {"default": "x", "writeOnly": True}},
    )
    run_id = failed_on_files(fleet, fleet.a)
    fleet.a.keep_secrets(pin="left-in-clear")
    with fleet.a.rewriting(run_id) as record:
        del record["isRedacted"]
        record["inputs"] = {"pin": "left-in-clear"}
    fleet.a.record_path(run_id).with_suffix(".log").write_text("the pin is left-in-clear\n")
    fleet.a.sh("swamp datastore import")
    assert "left-in-clear" not in fleet.server.dump(fleet.url)
    assert "the pin is ***" in fleet.b.cli("history", "logs", "flow").stdout
    assert fleet.a.json("resume", "flow", "--input", "pin=left-in-clear")["status"] == "succeeded"
    assert "left-in-clear" not in fleet.server.dump(fleet.url)


def test_data_that_was_removed_stays_removed_and_an_unknown_secret_stays_behind(fleet):
    fleet.define(job("main", shell("a", "echo a")))
    with on_files(fleet.a):
        fleet.a.cli("run", "flow")
    (raw,) = fleet.a.root.glob(".swamp/data/**/log/1/raw")
    raw.write_text("a rotated-secret")
    raw.with_name("masked").write_text("a ***")
    first = fleet.a.ask("datastore", "import", status=1)
    assert first["versions"] == 1 and "a secret that no vault has" in first["leftOut"][0]
    assert "rotated-secret" not in fleet.server.dump(fleet.url)
    fleet.query("DELETE FROM data_versions")
    assert fleet.a.ask("datastore", "import", status=1)["versions"] == 0
