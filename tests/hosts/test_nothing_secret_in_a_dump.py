import pytest
from fleet import KEY, ON_GPU

import modules
from builders import expr, job, shell, traced
from database_server import PASSWORD
from project import eventually

VAULTED, GIVEN, OF_THE_OWNER, OF_THE_WORKER = (f"s3cret-{n}-of-four" for n in range(4))
MINTED = "m1nted-by-the-method"
SCHEMA = "z.object({ value: z.string().meta({ sensitive: true }) })"
MINTS = {"resources": f"{{ out: {{ schema: {SCHEMA}, ...kept }} }}"}


def found_in(text, *secrets):
    return [secret for secret in (*secrets, KEY, PASSWORD) if secret in text]


def test_no_kind_of_secret_is_in_a_dump_or_on_another_hosts_terminal(fleet):
    fleet.a.keep_secrets(token=VAULTED)
    fleet.a.env["OWNER_TOKEN"], fleet.c.env["WORKER_TOKEN"] = OF_THE_OWNER, OF_THE_WORKER
    worker = fleet.c.worker()
    sent = " ".join(map(expr, ("vault.get('safe', 'token')", "inputs.pin", "env.OWNER_TOKEN")))
    fleet.define(
        job(
            "main",
            shell("away", f"echo {sent} $WORKER_TOKEN $SWAMP_DATASTORE", **ON_GPU),
            shell("home", f'echo "{expr("steps.away.outputs.stdout")}"', needs="away"),
            traced("held", f"echo {sent}", needs="home", **ON_GPU),
        ),
        inputs={"pin": {"type": "string", "writeOnly": True}},
    )
    fleet.block("held")
    owner = fleet.a.run("run", "flow", "--input", f"pin={GIVEN}")
    eventually(lambda: fleet.calls["held"])
    in_flight = fleet.server.dump(fleet.url)
    fleet.repair()
    assert owner.wait(30) == 0
    shown = [owner.output.read_text(), worker.output.read_text()]
    shown += [fleet.b.sh(f"swamp data get away {name}").stdout for name in ("result", "log")]
    everything = "".join([in_flight, fleet.server.dump(fleet.url), *shown])
    assert "main/home: *** *** *** ***" in everything
    assert found_in(everything, VAULTED, GIVEN, OF_THE_OWNER, OF_THE_WORKER) == []


@pytest.mark.parametrize("placement", [{}, ON_GPU], ids=["at home", "on a worker"])
def test_steps_and_expressions_never_see_the_key(fleet, placement):
    fleet.c.worker()
    asks = f'echo "[$SWAMP_WORKER_KEY]" {expr("has(env.SWAMP_WORKER_KEY)")}'
    fleet.define(job("main", shell("a", asks, **placement)))
    assert "a | [] false" in fleet.a.cli("run", "flow").stdout


@modules.needs_deno
def test_a_sensitive_field_and_a_file_with_a_secret_are_kept_encrypted(fleet):
    body = (
        f"const minted = '{MINTED}'; await ctx.writeResource('out', 'out', {{ value: minted }});"
        "await ctx.createFileWriter('page', 'page').writeText(`it is ${minted}`);"
    )
    for host in fleet.hosts:
        modules.install(host, body, **MINTS)
    both = expr("steps.mint.outputs.value + file.contents('mint', 'page')")
    reader = traced("read", f'echo {both} > "$TRACE/read"; echo {both}', needs="mint")
    fleet.define(job("main", modules.calling("mint", **ON_GPU), reader))
    fleet.c.worker()
    fleet.sabotage("read")
    fleet.a.cli("run", "flow", status=1)
    fleet.repair()
    printed = fleet.b.cli("resume", "flow").stdout + fleet.b.sh("swamp data get mint page").stdout
    assert (fleet.a.trace / "read").read_text() == f"{MINTED}it is {MINTED}\n"
    assert found_in(printed + fleet.server.dump(fleet.url), MINTED) == []

    del fleet.b.env["SWAMP_WORKER_KEY"]
    for command in ("model method run mint go", "data get mint page"):
        assert "SWAMP_WORKER_KEY" in fleet.b.sh(f"swamp {command}", status=1).stderr


def test_the_owner_masks_what_only_it_knows_and_stores_no_input_that_holds_it(fleet):
    fleet.a.env["OWNER_TOKEN"] = OF_THE_OWNER
    fleet.c.write("found", OF_THE_OWNER)
    fleet.c.worker()
    fleet.define(
        job("main", shell("a", "cat found", **ON_GPU), shell("b", "cat found; false", **ON_GPU))
    )
    printed = fleet.a.cli("run", "flow", "--input", f"t={OF_THE_OWNER}", status=1).stdout
    kept = fleet.query(
        "SELECT record || summary FROM runs"
        " UNION SELECT lines FROM changes UNION SELECT lines FROM logs"
    )
    assert "a | ***" in printed and found_in(printed + str(kept), OF_THE_OWNER) == []
    assert fleet.b.json("history", "outputs", "flow")["outputs"]["a"]["exitCode"] == 0
