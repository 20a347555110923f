"""A PostgreSQL server of the tests' own, and a relay to it that can be cut."""

import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

PASSWORD = "pw-of-the-database"


def programs():
    """The folder with `initdb`, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    found = shutil.which("initdb") or next(iter(debian), None)
    return found and Path(found).resolve().parent


class DatabaseServer:
    """With PostgreSQL's default settings, but for where it listens."""

    def __init__(self, folder):
        self._folder = folder
        self._user = "nobody" if os.geteuid() == 0 else None  # It will not run as root.
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        Path(folder, "password").write_text(PASSWORD)
        self._run("initdb", "data", "-Uswamp", "-Apassword", "--pwfile=password", "-EUTF8", "-N")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    @property
    def pid(self):
        return int(Path(self._folder, "data/postmaster.pid").read_text().split()[0])

    def url(self, name, port=None):
        return f"postgresql://swamp:{PASSWORD}@127.0.0.1:{port or self.port}/{name}"

    def new_database(self):
        self.query(self.url("postgres"), f"CREATE DATABASE {(name := f'd{uuid.uuid4().hex}')}")
        return self.url(name)

    def query(self, url, statement, parameters=None):
        import psycopg

        with psycopg.connect(url, autocommit=True, options="-c search_path=swamp") as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def dump(self, url):
        """With bytes as text, so that a search finds what is in them."""
        dumped = self._run("pg_dump", url, PGOPTIONS="-c bytea_output=escape")
        return dumped.decode()

    def _run(self, program, *arguments, **variables):
        return subprocess.run(
            [programs() / program, *arguments],
            cwd=self._folder,
            user=self._user,
            env={"PATH": os.defpath, **variables},
            stdout=subprocess.PIPE,
            check=True,
        ).stdout


@contextmanager
def running_server():
    with tempfile.TemporaryDirectory() as folder:
        server = DatabaseServer(folder)
        server.start()
        try:
            yield server
        finally:
            server.crash()


class Relay:
    """While it is cut, nothing passes and nothing is closed, as when a cable is pulled."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._is_whole = threading.Event()
        self.cut, self.mend = self._is_whole.clear, self._is_whole.set
        self.mend()
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def close(self):
        self.mend()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, near, far):
        with near, far, suppress(OSError):
            while True:
                for end in select.select([near, far], [], [])[0]:
                    self._is_whole.wait()
                    if not (content := end.recv(65536)):
                        return
                    (far if end is near else near).sendall(content)
