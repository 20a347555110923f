"""A real server, and people who use its dashboard in a real browser."""

import re

from serving import Server

from project import eventually

PATIENCE_MS = 30_000


class Dashboard:
    def __init__(self, project, browser):
        self.project, self._browser, self._contexts = project, browser, []
        self.server = Server(project)
        self.url = eventually(lambda: re.search(r"http://\S+/dashboard\n", self.server.printed))[
            0
        ].strip()
        self.complaints = []
        """Errors of our script, breaches of the content policy, and requests to elsewhere."""

    def visitor(self, **settings):
        context = self._browser.new_context(**settings)
        context.set_default_timeout(PATIENCE_MS)
        self._contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: self.complaints.append(error.message))
        page.on("dialog", lambda dialog: self.complaints.append(dialog.message))
        page.on(
            "console",
            lambda line: "Content Security" in line.text and self.complaints.append(line.text),
        )
        page.on(
            "request", lambda sent: "//127.0.0.1:" in sent.url or self.complaints.append(sent.url)
        )
        return page

    def member(self, path="", name="oncall", *flags, **settings):
        """Opens that address, and signs in there with a new token."""
        page = self.visitor(**settings)
        page.token = self.project.sh(["swamp", "token", "create", name, *flags]).stdout.strip()
        page.goto(self.url + path)
        page.get_by_label("Token").fill(page.token)
        press(page, "Sign in")
        page.get_by_role("button", name="Sign out").wait_for()
        return page

    def close(self):
        for context in self._contexts:
            context.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def shows(page, text):
    page.locator("main").get_by_text(text).filter(visible=True).first.wait_for()


def has_status(page, status):
    page.locator("h1 .status").get_by_text(status).wait_for()


def node(page, name, saying=""):
    """Of the graph, once it says that."""
    found = page.get_by_role("link", name=re.compile(f"^{re.escape(name)}, .*{saying}"))
    found.wait_for()
    return found
