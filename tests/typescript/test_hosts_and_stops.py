"""One step's mishap is its own; hosts are reused and capped; and a stop ends them."""

import signal

import psutil
import pytest

from builders import job
from modules import calling, install, needs_deno, raw_method
from outcomes import errors, log_of, resume, run, values
from project import eventually

pytestmark = needs_deno
NOTE_PID = "Deno.writeTextFileSync(trace('pid'), `${Deno.pid}`); called('began');"


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("mishap", "error"),
    [
        ("Deno.exit(0)", "exited with code 0"),
        ("Deno.kill(Deno.pid, 'SIGKILL')", "killed by signal 9"),
        ("Promise.reject(new Error('stray'))", "stray"),
        ("setTimeout(() => { throw new Error('timer'); }, 0)", "timer"),
        ("await new Promise(() => {})", "nothing will ever settle"),
        ("const f = () => f(); f()", "Maximum call stack"),
        ("setInterval(() => exists('next').then((is) => is && Deno.exit(1)), 5)", None),
        ("Deno.chdir('/'); Deno.env.set('LEFT', 'behind')", None),
        (
            """console.log('{"type":"done","isReusable":true}'); Deno.stdout.writeSync(new Uint8Array([123]))""",
            None,
        ),
    ],
)
def test_a_mishap_touches_no_later_step(project, monkeypatch, mishap, error):
    monkeypatch.chdir(project.root)
    later = """Deno.writeTextFileSync(trace('next'), ''); await pause(50);
               return Deno.cwd() === ctx.repoDir && !Deno.env.has('LEFT')"""
    install(project, later, methods=raw_method("odd", f"{mishap}; return {{}}"))
    project.define(job("main", calling("a", method="odd"), calling("b", needs={"a": "always"})))
    run(project)
    assert values(project) == {"b": True}
    assert error in errors(project)["a"] if error else not errors(project)


def test_a_failure_shows_the_extensions_own_line_and_none_of_ours(project):
    path = install(project, "await ctx.writeResource('nope', 'x', {})")
    line = next(n for n, text in enumerate(path.read_text().splitlines(), 1) if "nope" in text)
    project.define(job("main", calling("a")))
    (failure,) = project.library.run("flow").unwrap().failures
    assert f"extensions/models/thing.ts:{line}:" in failure.last_lines[0]
    assert "bridge" not in log_of(project) and "file://" not in log_of(project)


def test_a_host_is_reused_within_a_run_and_gone_after_it(project):
    install(project, "return Deno.pid")
    project.define(job("main", calling("a", each="[1, 2, 3, 4]", concurrency=1)))
    run(project)
    (pid,) = set(values(project).values())
    assert is_gone(pid)


def test_slow_steps_run_side_by_side_up_to_the_cap_and_a_nested_call_is_free(project, monkeypatch):
    monkeypatch.setenv("SWAMP_MAX_TYPESCRIPT_HOSTS", "3")
    body = """called('in');
        while (Deno.readTextFileSync(trace('calls')).split('in').length <= 3) await pause(10);
        const nested = await ctx.runModel({ definition: 'a', method: 'inner' });
        called('out'); return nested.ok"""
    install(project, body, methods=raw_method("inner", "return {}"))
    project.define(job("main", calling("a", each="[1, 2, 3, 4, 5, 6]")))
    run(project)
    assert list(values(project).values()) == [True] * 6
    order = (project.trace / "calls").read_text().split()
    assert max(order[:n].count("in") - order[:n].count("out") for n in range(13)) == 3


def test_a_program_that_a_method_starts_inherits_no_pipe_to_read(project):
    body = """const options = { args: ['-c', 'test -c /dev/stdin'], stdin: 'inherit' };
        return (await new Deno.Command('sh', options).spawn().status).success"""
    install(project, body)
    project.define(job("main", calling("a")))
    run(project)
    assert list(values(project).values()) == [True]


def test_a_stop_fires_the_signal_and_ends_the_children(project):
    body = f"""const child = new Deno.Command('sleep', {{ args: ['600'] }}).spawn(); child.unref();
        Deno.writeTextFileSync(trace('child'), `${{child.pid}}`); const {{ signal }} = ctx; {NOTE_PID}
        await new Promise((done) => signal.addEventListener('abort', done)); called('aborted')"""
    install(project, body)
    project.define(job("main", calling("a")))
    process = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls)
    process.send_signal(signal.SIGINT)
    assert (process.wait(30), project.calls["aborted"]) == (1, 1)
    assert all(is_gone((project.trace / name).read_text()) for name in ("pid", "child"))
    assert project.json("history", "get", "flow")["jobs"][0]["steps"][0]["status"] == "unknown"


def test_a_step_that_only_waited_for_a_host_is_not_unknown(project):
    project.env["SWAMP_MAX_TYPESCRIPT_HOSTS"] = "1"
    install(project, f"{NOTE_PID} for (;;) {{}}")
    project.define(job("main", calling("a", each="[1, 2, 3]")))
    process = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls)
    project.cli("cancel", "flow")
    assert process.wait(30) == 1
    steps = project.json("history", "get", "flow")["jobs"][0]["steps"]
    assert sorted(step["status"] for step in steps) == ["pending", "pending", "unknown"]


def test_after_a_crash_recover_waits_for_the_host_which_then_writes_nothing(project):
    install(project, f"{NOTE_PID} await until('go'); return 1")
    project.define(job("main", calling("a")))
    process = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls)
    process.kill()
    process.wait()
    assert (
        "still running" in project.cli("recover", "flow", "--acknowledge-unknown", status=1).stderr
    )
    (project.trace / "go").touch()
    eventually(lambda: is_gone((project.trace / "pid").read_text()))
    assert not list(project.root.glob(".swamp/data/**/raw"))
    project.cli("recover", "flow", "--acknowledge-unknown")
    assert (resume(project), values(project)) == ("succeeded", {"a": 1})


def test_large_values_and_much_output_pass_both_ways(project):
    install(
        project,
        "console.log('x'.repeat(3e6)); return args.text + '!'",
        arguments="z.object({ text: z.string() })",
    )
    project.define(job("main", calling("a", {"text": "${{ inputs.text }}"})))
    run(project, inputs={"text": "é" * 2_000_000})
    assert values(project)["a"] == "é" * 2_000_000 + "!"
