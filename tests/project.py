"""A real repository in a temporary folder, driven through the command or the library."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import yaml

from builders import PROBE_TYPE, workflow
from swamp_shell import MethodFailed, ModelType, Output, Repository, method
from swamp_shell.operations.init import init_repository
from swamp_shell.store.layout import Layout
from swamp_shell.vaults.vault_files import Vaults

SCRIPTS = str(Path(sys.executable).parent)


def eventually(condition, seconds=30):
    """Returns the condition's first truthy value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still false after {seconds} s")
        time.sleep(0.01)
    return value


class ProbeArguments(msgspec.Struct):
    value: object = None


class Project:
    def __init__(self, folder):
        self.root = folder / "the repo"
        self.trace = folder / "trace"
        self.trace.mkdir()
        self._outputs = self.trace
        init_repository(str(self.root)).unwrap()
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SWAMP_")}
        self.env = inherited | {
            "TRACE": str(self.trace),
            "XDG_CONFIG_HOME": str(folder / "config"),
            "PATH": SCRIPTS + os.pathsep + os.environ["PATH"],
        }
        probe = ModelType(PROBE_TYPE, {"touch": method(ProbeArguments, self._touch)})
        self.library = Repository.open(self.root, model_types=[probe]).unwrap()
        self._background = []

    def define(self, *jobs, name="flow", **keys):
        document = yaml.safe_dump(workflow(*jobs, name=name, **keys), sort_keys=False)
        return self.write(f"workflows/workflow-{name}.yaml", document)

    def write(self, relative, content):
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    # Steering and watching `traced` and `probe` steps.

    def sabotage(self, *names):
        for name in names:
            (self.trace / f"{name}.sabotaged").touch()

    def block(self, *names):
        for name in names:
            (self.trace / f"{name}.blocked").touch()

    def repair(self):
        """Ends every sabotage and block."""
        for pattern in ("*.sabotaged", "*.blocked"):
            for flag in self.trace.glob(pattern):
                flag.unlink()

    @property
    def calls(self):
        path = self.trace / "calls"
        return Counter(path.read_text().splitlines() if path.exists() else ())

    def _touch(self, arguments, context):
        name = context.model_name
        with open(self.trace / "calls", "a") as calls:
            calls.write(f"{name}\n")
        eventually(lambda: not (self.trace / f"{name}.blocked").exists())
        if (self.trace / f"{name}.sabotaged").exists():
            raise MethodFailed(f"{name} is sabotaged")
        return Output(resources={"result": {"value": arguments.value}})

    # Driving.

    def failed_run(self, *sabotaged, name="flow", **options):
        """Runs through the library with those steps sabotaged, repairs them, and gives the id."""
        self.sabotage(*sabotaged)
        run = self.library.run(name, **options).unwrap().run
        self.repair()
        assert run.status == "failed"
        return run.id

    def sh(self, command, status=0, cwd=None, stdin=""):
        """`command` is a list of words, or a line for the shell. `status=None` takes any."""
        result = subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=cwd or self.root,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        shown = result.stdout + result.stderr
        assert "Traceback" not in shown, shown
        assert status in (None, result.returncode), f"exit {result.returncode}\n{shown}"
        return result

    def cli(self, *words, **options):
        """`swamp workflow ...`"""
        return self.sh(["swamp", "workflow", *words], **options)

    def json(self, *words, **options):
        return json.loads(self.cli(*words, "--json", **options).stdout)

    def ask(self, *words, **options):
        """Any command, with `--json`."""
        return json.loads(self.sh(["swamp", *words, "--json"], **options).stdout)

    def keep_secrets(self, vault="safe", **secrets):
        """Puts them in a vault, which is made if need be."""
        vaults = Vaults(Layout(str(self.root)))
        if not vaults.has(vault):
            vaults.create("local_encryption", vault, None)
        for key, value in secrets.items():
            Vaults(Layout(str(self.root))).open(vault).write(key, value)

    def start(self, *command):
        """Starts a whole command in the background, with its output in `process.output`, a path."""
        path = self._outputs / f"output-{len(self._background)}"
        with path.open("wb") as output:
            process = subprocess.Popen(
                command,
                cwd=self.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                # A background test runner ignores SIGINT, and children would inherit that.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        process.output = path
        self._background.append(process)
        return process

    def close(self):
        self.repair()
        for process in self._background:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    # Reading what is stored, with a parser that is not ours.

    def record_paths(self):
        return sorted(self.root.glob(".swamp/workflow-runs/*/workflow-run-*.yaml"))

    def records(self, name="flow"):
        """Oldest first."""
        found = (yaml.load(path.read_bytes(), yaml.CSafeLoader) for path in self.record_paths())
        return sorted((r for r in found if r["workflowName"] == name), key=lambda r: r["startedAt"])

    def record(self, name="flow"):
        (only,) = self.records(name)
        return only

    def record_path(self, run_id):
        (path,) = self.root.glob(f".swamp/workflow-runs/*/workflow-run-{run_id}.yaml")
        return path

    def steps(self, name="flow"):
        return steps_of(self.record(name))

    def statuses(self, name="flow"):
        return {key: step["status"] for key, step in self.steps(name).items()}

    @contextmanager
    def rewriting(self, run_id):
        """Edits a record, and saves it in block style as swamp would."""
        path = self.record_path(run_id)
        record = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        yield record
        path.write_text(yaml.safe_dump(record, sort_keys=False))

    @contextmanager
    def untouched(self):
        """Asserts that the block writes no file, caches included, and calls no step."""

        def state():
            paths = (path for path in self.root.rglob("*") if path.suffix != ".lock")
            return {path: path.read_bytes() for path in paths if path.is_file()}, self.calls

        before = state()
        yield
        assert state() == before


def steps_of(record):
    return {step["stepName"]: step for job in record["jobs"] for step in job["steps"]}
