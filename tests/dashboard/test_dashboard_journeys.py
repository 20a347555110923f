"""What the person who is paged does, in a browser."""

import shlex

import pytest
from browsing import follow, has_status, node, press, shows
from mishaps import crashed_run, seen
from serving import TOKEN, Server

from builders import expr, gate, job, nested, shell, traced
from outcomes import reject, result_of, resume, run
from project import eventually

PHONE = {"viewport": {"width": 360, "height": 740}}


@pytest.fixture
def failed(project):
    push = traced("push", each="['eu', 'us', 'ap']")
    project.define(
        job("build", traced("compile")),
        job("ship", push, traced("tell", needs="push"), needs="build"),
    )
    return f"/runs/{project.failed_run('push-us')}"


@pytest.mark.parametrize("settings", [{}, PHONE, {"java_script_enabled": False}])
def test_the_cause_is_in_view_and_a_retry_is_two_clicks_away(project, dashboard, failed, settings):
    page = dashboard.member(failed, **settings)
    cause = page.get_by_text("push-us is sabotaged").bounding_box()
    assert cause["y"] + cause["height"] < page.viewport_size["height"]
    node(page, "push", "1 failed · 2 succeeded")
    follow(page, "Plan a retry")
    press(page, "Retry")
    eventually(lambda: seen(project)[0] == "succeeded")
    assert (project.calls["compile"], project.calls["push-eu"]) == (1, 2)
    assert project.library.attempts("flow").unwrap().attempts[-1].by == "oncall"


def test_the_plan_follows_the_options_and_has_a_url_and_a_command(project, dashboard, failed):
    page = dashboard.member(f"{failed}/plan")
    node(page, "push", "2 repeat")
    node(page, "compile", "kept")
    page.get_by_label("Retry from").select_option("compile")
    node(page, "compile", "repeats")
    page.get_by_label("Retry from").select_option("")
    page.get_by_label("Keep succeeded").check()
    node(page, "push", "1 to run · 2 kept")
    page.reload()
    node(page, "push", "2 kept")
    project.sh([*shlex.split(page.locator(".verdict .command").inner_text()), "--token", TOKEN])
    assert (project.calls["push-eu"], project.calls["push-us"]) == (1, 2)


def test_a_refusal_stands_in_the_buttons_place_until_a_reason_is_given(project, dashboard, failed):
    page = dashboard.member(failed)
    node(page, "push").click()
    page.get_by_role("link", name="ship / push-us").click()
    follow(page, "I did it by hand")
    shows(page, "needs a --reason")
    assert page.get_by_role("button", name="Retry").count() == 0
    page.get_by_label("Why it is done").press_sequentially("in the console", delay=40)
    shows(page, "--reason 'in the console'")
    press(page, "Retry")
    has_status(page, "succeeded")
    follow(page, "Attempts")
    shows(page, "marked done by oncall")
    assert project.calls["push-us"] == 1


def test_an_input_that_is_needed_again_is_asked_for_and_enters_no_url(project, dashboard):
    project.define(job("main", traced("a", f"test {expr('inputs.key')} = third-value")))
    run(project, inputs={"key": "first"})
    resume(project, inputs={"key": "second"})
    page, urls = dashboard.member(f"/runs/{project.record()['id']}/plan"), []
    page.on("request", lambda sent: urls.append(sent.url))
    page.get_by_label("key is needed again").fill("third-value")
    press(page, "Retry")
    has_status(page, "succeeded")
    assert not [url for url in urls if "third" in url] and "third" not in dashboard.server.printed


def test_two_who_press_retry_get_one_retry_and_one_refusal_though_it_fails_again(
    project, dashboard, failed
):
    first, second = (dashboard.member(f"{failed}/plan", name) for name in ("ada", "bo"))
    project.sabotage("push-us")
    press(first, "Retry")
    shows(first, "2 attempts")
    has_status(first, "failed")
    press(second, "Retry")
    shows(second, "its plan is no longer the one that was shown")
    assert project.calls["push-us"] == 2


def test_two_who_press_at_the_same_moment_do_too(project, dashboard, failed):
    pages = [dashboard.member(f"{failed}/plan", name) for name in ("ada", "bo")]
    project.block("push-us")
    for page in pages:
        page.get_by_role("button", name="Retry").dispatch_event("click")
    for page in pages:
        has_status(page, "running")
    assert sorted(page.get_by_role("alert").count() > 0 for page in pages) == [False, True]
    assert project.library.get_run("flow").unwrap().attempts == 2


def test_a_run_is_started_from_its_schema_followed_live_and_cancelled(project, dashboard):
    schema = {
        "count": {"type": "integer", "required": True},
        "zone": {"enum": ["eu", "us"], "default": "eu"},
        "hosts": {"type": "array", "default": []},
        "token": {"type": "string", "writeOnly": True},
    }
    show = traced("a", f"echo '{expr('[inputs.count, inputs.zone, inputs.hosts]')}'")
    project.define(job("main", show, traced("b", needs="a")), inputs=schema)
    project.block("a", "b")
    page = dashboard.member()
    follow(page, "Choose a workflow to start")
    page.get_by_role("link", name="flow 1 job").click()
    assert page.get_by_label("token").get_attribute("type") == "password"
    page.get_by_label("count").fill("many")
    page.get_by_label("hosts").fill('["x"]')
    press(page, "Start")
    shows(page, 'input "count"')
    page.get_by_label("count").fill("3")
    press(page, "Start")
    node(page, "a", "running")
    (project.trace / "a.blocked").unlink()
    node(page, "b", "running")
    assert result_of(project, "a")["stdout"] == '[3,"eu",["x"]]'
    page.get_by_text("Cancel…").click()
    page.get_by_label("Reason").fill("wrong count")
    press(page, "Cancel this run")
    has_status(page, "cancelled")
    node(page, "b", "unknown")


def test_a_childs_gate_is_approved_from_the_list_by_keyboard_and_its_parent_resumed(
    project, dashboard
):
    project.define(job("main", gate("ok", "Ship it?"), traced("go", needs="ok")), name="inner")
    project.define(job("main", nested("call", "inner")))
    run(project)
    page = dashboard.member()
    shows(page, "Ship it?")
    page.get_by_label("Reason for deciding").press("Enter")  # That decides nothing.
    page.keyboard.type("looks fine")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    for link in ("Go to the outermost run", "Plan a resume"):
        page.get_by_role("link", name=link).press("Enter")
    page.get_by_role("button", name="Resume").press("Enter")
    has_status(page, "succeeded")
    assert project.steps("inner")["ok"]["approvalDecision"]["reason"] == "looks fine"


def test_a_decision_is_refused_if_the_gate_has_asked_again(project, dashboard):
    project.define(job("main", gate("ok", f"Ship {expr('inputs.v')}?")))
    run(project, inputs={"v": "1.0"})
    page = dashboard.member(f"/runs/{project.record()['id']}", java_script_enabled=False)
    reject(project, "ok")
    resume(project, from_step="ok", inputs={"v": "6.6"})
    press(page, "Approve")
    shows(page, "has asked again")
    assert seen(project)[1] == {"ok": "waiting_approval"}


def test_a_crashed_run_is_resumed_with_its_unknown_step_in_view(project, dashboard):
    project.define(job("main", traced("a")))
    page = dashboard.member(f"/runs/{crashed_run(project, 'a')}")
    shows(page, "is unknown")
    follow(page, "Plan a resume")
    node(page, "a", "unknown")
    press(page, "Resume")
    has_status(page, "succeeded")


def test_a_lost_connection_says_so_and_recovers(project, dashboard, failed):
    page, server = dashboard.member(failed), dashboard.server
    server.process.terminate()
    page.get_by_text("The connection is lost").wait_for()
    server.process.wait(30)
    resume(project)
    Server(project, "--port", str(server.port))
    has_status(page, "succeeded")
    page.get_by_text("The connection is lost").wait_for(state="hidden")


def test_the_list_is_paged_and_filtered(project, dashboard):
    project.define(job("main", gate("never", guard=True)))
    project.define(job("main", shell("a", "false")), name="bad")
    run(project, "bad")
    for _ in range(51):
        run(project)
    page = dashboard.member()
    assert (page.locator(".list li").count(), page.locator(".needs-person").count()) == (50, 0)
    follow(page, "Next")
    shows(page, "Page 2")
    assert page.locator(".list li").count() == 2
    page.get_by_label("Status").select_option("failed")
    page.wait_for_url("**status=failed")
    assert (page.locator(".list li").count(), page.locator(".needs-person").count()) == (1, 1)


def test_a_large_job_folds_but_never_its_failure(project, dashboard):
    steps = [gate(f"s{number:03}", guard=True) for number in range(200)]
    project.define(job("main", *steps, shell("z", "false")))
    run(project)
    page = dashboard.member(f"/runs/{project.record()['id']}")
    node(page, "z", "failed")
    node(page, "190 more", "190 skipped").click()
    shows(page, "201, those in trouble first")
