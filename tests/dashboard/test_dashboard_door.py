"""Who gets in, what they may do, and that a run's text stays text."""

import http.server
import threading
from urllib.parse import urlencode

import pytest
from browsing import has_status, node, press, shows

from builders import expr, gate, job, shell, traced
from outcomes import run

MARKUP = """<img src=x onerror=alert(1)>"'</svg><script>alert(2)</script>"""


@pytest.fixture
def waiting(project):
    project.define(job("main", gate("ok"), traced("go", needs="ok")))
    run(project)
    return f"/runs/{project.record()['id']}"


def test_without_a_session_every_address_is_the_sign_in_form(dashboard, waiting):
    page = dashboard.visitor()
    for path in ("", waiting, f"{waiting}/log", "/nowhere"):
        answer = page.goto(dashboard.url + path)
        assert (answer.status, page.title()) == (
            200,
            "Sign in · swamp",
        ) and "flow" not in page.content()
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    page.get_by_label("Token").fill("oncall.wrong")
    press(page, "Sign in")
    shows(page, "not valid")


def test_the_token_is_nowhere_that_a_script_can_read_and_the_session_opens_nothing_else(
    dashboard, waiting
):
    page = dashboard.member(waiting)
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    assert page.token not in cookie["value"] + page.url + page.content()
    assert page.evaluate("document.cookie + localStorage.length + sessionStorage.length") == "00"
    sent = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert dashboard.server.http("POST", "/api/v1/cancel/workflow-run/x", sent)[0] == 401
    press(page, "Sign out")
    page.context.add_cookies([cookie])
    page.goto(dashboard.url)
    assert page.title() == "Sign in · swamp"


def test_a_read_only_token_sees_the_plan_and_is_refused_a_change(project, dashboard):
    project.define(job("main", traced("a")))
    run_id = project.failed_run("a")
    page = dashboard.member(f"/runs/{run_id}/plan", "viewer", "--read-only")
    node(page, "a", "runs")
    assert page.get_by_role("button", name="Retry").count() == 0
    with project.untouched():
        page.evaluate("""() => {
            const button = document.querySelector("[value=preview]");
            button.value = "resume";
            button.click();
        }""")
        shows(page, '"viewer" is read-only')


def test_a_revoked_token_is_signed_out_on_its_open_page(project, dashboard, waiting):
    page = dashboard.member(waiting)
    project.sh("swamp token revoke oncall")
    page.get_by_label("Token").wait_for()
    assert "flow" not in page.content()


def test_a_form_of_another_origin_changes_nothing(project, dashboard, waiting):
    page = dashboard.member(waiting)
    action = page.locator("form.gate").evaluate("form => form.action")
    form = f'<form method=post action="{action}"><button name=do value=approve>Win</button></form>'

    class Elsewhere(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{form}".encode())

    # Another port is the same site, so the cookie is sent, and only our own check is in the way.
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as other, project.untouched():
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        press(page, "Win")
        shows(page, "another site")
        assert page.request.post(action, form={"do": "approve"}).status == 403
        assert page.request.get(f"{action}&do=approve").ok
        other.shutdown()


@pytest.mark.parametrize("width", [360, 1280])
def test_markup_stays_text_and_nothing_is_wider_than_the_screen(project, dashboard, width):
    loud = shell(
        MARKUP, f"printf '%s\\033[2J\\n' '{expr('inputs.x')}'; seq -s '' 200; false", model="m"
    )
    schema = {"x": {"type": "string", "description": MARKUP}, MARKUP: {"enum": [MARKUP]}}
    project.define(job(MARKUP, loud, gate("ok", MARKUP)), inputs=schema, description=MARKUP)
    run(project, inputs={"x": MARKUP})
    here, step = f"/runs/{project.record()['id']}", urlencode({"job": MARKUP, "name": MARKUP})
    page = dashboard.member(here, viewport={"width": width, "height": 800}, color_scheme="dark")

    def look_at(*paths):
        for path in paths:
            assert page.goto(dashboard.url + path).ok
            shows(page, "<script>")
            assert (
                page.locator("main :is(img, script)").count() == 0 and "\x1b" not in page.content()
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path

    look_at("", "/workflows", "/workflow?name=flow", f"{here}/step?{step}", here)
    page.get_by_label("Reason for deciding").fill(MARKUP)
    press(page, "Reject")
    has_status(page, "failed")
    look_at(*(f"{here}/{view}" for view in ("attempts", "steps", "log", "plan?from=ok")))


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/runs/f00", "not found"),
        ("/runs/..%2F..%2Fx", "not found"),
        ("/workflow?name=flwo", 'Did you mean "flow"'),
        ("/nowhere", "no such page"),
    ],
)
def test_a_wrong_address_says_what_is_wrong(dashboard, waiting, path, said):
    page = dashboard.member()
    assert page.goto(dashboard.url + path).status == 404
    shows(page, said)


def test_a_run_is_shown_though_its_workflow_is_broken(project, dashboard, waiting):
    project.write("workflows/workflow-flow.yaml", "{")
    node(dashboard.member(waiting), "ok", "waits for approval")
