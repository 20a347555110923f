"""A page shows one moment. A click on it must not act on another."""

from browsing import follow, has_status, node, press, shows
from mishaps import seen

from builders import expr, gate, job, shell, traced
from outcomes import approve, result_of, run


def test_a_close_does_not_stop_the_retry_that_another_has_started(project, dashboard):
    project.define(job("main", traced("a")))
    address = f"/runs/{project.failed_run('a')}"
    closer, retrier = dashboard.member(address, "ada"), dashboard.member(f"{address}/plan", "bo")
    closer.get_by_text("Close…").click()
    project.block("a")
    press(retrier, "Retry")
    has_status(closer, "running")
    press(closer, "Close this run")
    shows(closer, "it has been resumed since it was shown")
    project.repair()
    has_status(closer, "succeeded")


def test_no_other_gate_slides_under_the_pointer(project, dashboard):
    for name in ("first", "second", "third"):
        project.define(job("main", gate("ok", f"Ship the {name}?")), name=name)
    run(project, "first")
    run(project, "second")
    page = dashboard.member()
    page.get_by_role("button", name="Approve").first.hover()
    approve(project, "ok", "first")
    run(project, "third")
    page.locator(".list").get_by_text("third").wait_for()
    prompts = page.locator(".prompt")
    assert prompts.all_inner_texts() == ["Ship the first?", "Ship the second?"]
    page.mouse.move(0, 0)
    shows(page, "Ship the third?")
    assert prompts.all_inner_texts() == ["Ship the second?", "Ship the third?"]


def test_a_secret_outlasts_a_refusal_and_keeps_its_lines(project, dashboard):
    key = {"type": "string", "writeOnly": True, "default": "the default"}
    schema = {"n": {"type": "integer"}, "key": key}
    script = f'printf %s "{expr("inputs.key")}" | tr "a-z\\r" "A-Z!"'
    project.define(job("main", shell("a", script)), inputs=schema)
    page = dashboard.member("/workflow?name=flow", permissions=["clipboard-write"])
    page.locator("[name='input.n']").fill("many")
    page.get_by_label("key").fill("lost with the page")
    press(page, "Start")
    page.get_by_placeholder("Enter it again").and_(page.locator(":invalid")).focus()
    page.evaluate("text => navigator.clipboard.writeText(text)", "line one\nline two")
    page.keyboard.press("Control+V")
    page.locator("[name='input.n']").fill("3")
    press(page, "Start")
    has_status(page, "succeeded")
    assert result_of(project, "a")["stdout"] == "LINE ONE\nLINE TWO"


def test_a_decision_is_named_and_leads_to_what_comes_next(project, dashboard):
    project.define(job("main", gate("ok"), traced("go", needs="ok")))
    run(project)
    page = dashboard.member(f"/runs/{project.record()['id']}")
    press(page, "Reject")
    page.get_by_role("heading", name="main / ok rejected by oncall").wait_for()
    follow(page, "Plan a retry")
    press(page, "Retry")
    press(page, "Approve")
    node(page, "ok", "approved by oncall")
    shows(page, "To go on")
    assert seen(project)[0] == "suspended"


def test_the_page_of_a_pruned_run_says_that_it_is_gone(project, dashboard):
    project.define(job("main", traced("a")))
    run(project)
    page = dashboard.member(f"/runs/{(run_id := project.record()['id'])}")
    project.library.prune(older_than=0, keep=0).unwrap()
    assert run_id in page.get_by_role("alert").inner_text()
