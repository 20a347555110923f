"""The workloads that need PostgreSQL, and workers."""

import os
import resource
import time
from contextlib import closing, contextmanager, suppress
from unittest import mock

import psutil
import workloads
from fleet import KEY, ON_GPU, Fleet
from serving import Server, send
from workloads import SWAMP, Sample, timed

from builders import job, nested, shell, traced
from project import eventually

WORKERS, SLOTS = 4, 8


def local_steps(folder, server, count):
    """The work of `workloads.swamp`. With no server, on files."""
    settings = {"SWAMP_DATASTORE": server.new_database(), "SWAMP_WORKER_KEY": KEY} if server else {}
    with mock.patch.dict(os.environ, settings):
        if server:
            workloads.make_repository(folder / "other", 1, "flat")
            timed([SWAMP, "datastore", "init"], folder / "other", 0)
        return workloads.swamp(folder, count)


@contextmanager
def _fleet(folder, server):
    with closing(Fleet(folder, server)) as fleet:
        for host in fleet.hosts:
            del host.env["SWAMP_LEASE"]
        with mock.patch.dict(os.environ, fleet.a.env):
            yield fleet


def _cpu_seconds(server):
    """Of everything below this process, and of the database, with all that they have reaped."""
    while True:
        with suppress(psutil.NoSuchProcess):  # Its time is then its parent's.
            roots = (psutil.Process(server.pid), *psutil.Process().children())
            processes = (each for root in roots for each in (root, *root.children(recursive=True)))
            reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
            return (
                sum(sum(p.cpu_times()[:4]) for p in processes) + reaped.ru_utime + reaped.ru_stime
            )


def fan_out(folder, server, count, script, *, is_placed):
    """The `cpu` phase holds CPU seconds."""
    with _fleet(folder, server) as fleet:
        keys = ON_GPU if is_placed else {}
        fleet.define(job("main", shell("s", script, each=str(list(range(count))), **keys)))
        for n in range(WORKERS):
            fleet.b.worker(f"w{n}", "--slots", str(SLOTS))
        before = _cpu_seconds(server)
        run = timed([SWAMP, "workflow", "run", "flow"], fleet.a.root, 0)
        return {"run": run, "cpu": Sample(_cpu_seconds(server) - before, 0)}


def most_connections(folder, server, runs, children):
    """While a server has that many live runs, a command fans out, and the workers are connected."""
    counted = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
    with _fleet(folder, server) as fleet:
        fleet.define(job("main", traced("held", "exec sleep 3600")), name="held")
        fleet.define(job("main", shell("s", "true", **ON_GPU)), name="child")
        fleet.define(job("main", nested("call", "child", each=str(list(range(children))))))
        for n in range(WORKERS):
            fleet.b.worker(f"w{n}", "--slots", str(SLOTS))
        holder = Server(fleet.c)
        with holder.connect() as socket:
            for n in range(runs):
                send(socket, "workflow.run", f"r{n}", workflowIdOrName="held")
            eventually(lambda: fleet.calls["held"] == runs, 120)
        owner, most = fleet.a.run(), 0
        while owner.poll() is None:
            most = max(most, fleet.query(counted)[0][0])
            time.sleep(0.1)
        assert owner.returncode == 0, owner.output.read_text()[-2000:]
        assert len(fleet.a.json("history", "search", "--status", "running")["results"]) == runs
        holder.process.terminate()
        holder.process.wait()
        return most
