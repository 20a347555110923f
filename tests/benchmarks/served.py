"""Work for a server: opening the dashboard's pages in Chromium, and running while they are open."""

import http.client
import json
import os
import re
import shutil
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from workloads import SWAMP, Sample, make_repository, timed

TOKEN = "only-for-the-benchmark"


@contextmanager
def server(folder):
    """Gives the dashboard's address."""
    settings = {"SWAMP_SERVER_TOKEN": TOKEN, "XDG_CONFIG_HOME": str(folder / "config")}
    with subprocess.Popen(
        [SWAMP, "serve", "--port", "0", "--json"],
        cwd=folder,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield json.loads(process.stdout.readline())["dashboard"]
        finally:
            process.terminate()


def large_run(folder, count, shape):
    """Gives the path of its page."""
    make_repository(folder, count, shape)
    timed([SWAMP, "workflow", "run", "bench", "-q"], folder, 1)
    (record,) = folder.glob(".swamp/workflow-runs/*/*.yaml")
    return f"/runs/{record.stem.removeprefix('workflow-run-')}"


def opening(folder, path):
    """Until the browser has loaded it, from a server that has drawn no page but the sign-in."""
    from playwright.sync_api import sync_playwright

    with server(folder) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}/nowhere")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Sign out").wait_for()
        samples = {}
        for phase in ("first", "again"):
            began = time.perf_counter()
            assert page.goto(url + path).ok
            samples[phase] = Sample(time.perf_counter() - began, 0)
        return samples


def watched_run(folder, pages, count=3000):
    """Each page asks as the dashboard's script does. Browsers would compete for the processors."""
    make_repository(folder, count, "forEach")
    with server(folder) as url:
        there = ["--server", url.removesuffix("/dashboard"), "--token", TOKEN]
        is_over = threading.Event()
        views = ["", "", "/attempts", "/steps", "/log"]
        pollers = [
            threading.Thread(
                target=_poll, args=(url, f"/runs/bench{views[n % 5]}", n / pages, is_over)
            )
            for n in range(pages)
        ]
        for poller in pollers:
            poller.start()
        try:
            return {"run": timed([SWAMP, "workflow", "run", "bench", "-q", *there], folder, 1)}
        finally:
            is_over.set()
            for poller in pollers:
                poller.join()


def sign_in(connection, origin):
    """Gives the cookie."""
    form = {"Origin": f"http://{origin}", "Content-Type": "application/x-www-form-urlencoded"}
    connection.request("POST", "/dashboard", f"token={TOKEN}", form)
    with connection.getresponse() as answer:
        return answer.read() or answer.headers["Set-Cookie"].partition(";")[0]


def _poll(url, path, delay, is_over):
    origin, since = urlsplit(url).netloc, "0"
    with closing(http.client.HTTPConnection(origin)) as connection:
        cookie = sign_in(connection, origin)
        is_over.wait(delay)
        while not is_over.wait(1):
            connection.request(
                "GET", f"/dashboard{path}", None, {"Cookie": cookie, "X-Drawn-Since": since}
            )
            with connection.getresponse() as answer:
                assert answer.status in (200, 204)
                since = next(
                    iter(re.findall(r'data-drawn-at="(\d+)', answer.read().decode())), since
                )
