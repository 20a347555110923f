"""Checkouts that stand for hosts. They share a database and a trace, and no `.swamp`."""

import shutil

from project import Project, eventually

KEY = "0123456789-the-key-of-the-workers"
LEASE_SECONDS = 3
ON_GPU = {"labels": {"gpu": "true"}}


class Host(Project):
    def __init__(self, folder, trace, url):
        folder.mkdir()
        super().__init__(folder)
        shutil.rmtree(self.root / ".swamp")  # As in a new clone.
        self.trace = trace
        self.env |= {"TRACE": str(trace), "SWAMP_DATASTORE": url, "SWAMP_WORKER_KEY": KEY}
        self.env["SWAMP_LEASE"] = f"{LEASE_SECONDS}s"

    def worker(self, name="w1", *options, label="gpu=true"):
        """Returns once it is connected."""
        process = self.start(
            "swamp", "worker", "connect", "--name", name, "--label", label, *options
        )
        eventually(lambda: "is connected" in process.output.read_text())
        return process

    def run(self, *words):
        """Starts a run, with `swamp workflow run flow` unless other words are given."""
        return self.start("swamp", "workflow", *(words or ("run", "flow")))

    def view(self, name="flow"):
        return self.json("history", "get", name)

    def statuses(self, name="flow"):
        return {s["name"]: s["status"] for job in self.view(name)["jobs"] for s in job["steps"]}

    def wait_until(self, status):
        eventually(lambda: self.view()["status"] == status)

    def pid_of(self, step):
        return int((self.trace / f"{step}.pid").read_text())


class Fleet:
    def __init__(self, folder, server):
        self.server, self.url = server, server.new_database()
        (trace := folder / "trace").mkdir()
        self.a, self.b, self.c = self.hosts = [
            Host(folder / name, trace, self.url) for name in "abc"
        ]
        self.sabotage, self.block, self.repair = self.a.sabotage, self.a.block, self.a.repair
        self.a.sh("swamp datastore init")

    @property
    def calls(self):
        return self.a.calls

    def define(self, *jobs, **keys):
        for host in self.hosts:
            host.define(*jobs, **keys)

    def query(self, statement, parameters=None):
        return self.server.query(self.url, statement, parameters)

    def run_until_held_at(self, step):
        """On host a. Returns the owner."""
        self.block(step)
        owner = self.a.run()
        eventually(lambda: self.calls[step])
        return owner

    def close(self):
        for host in self.hosts:
            host.close()
