"""The real `swamp` command, with a mishap at a chosen call.

    tripwire.py LOG count            WORDS...   only list the calls
    tripwire.py LOG kill:NAME:SIDE:N WORDS...   SIGKILL `before` or `after` the Nth call of NAME
    tripwire.py LOG full:N           WORDS...   the disk is full from the Nth write on
    tripwire.py LOG read-only        WORDS...   nothing under the current folder can change

LOG gets a line for each call, and the line `tripped` when the mishap happens.
"""

import errno
import functools
import itertools
import os
import pkgutil
import signal
import sys

POINTS = {
    "OwnedRunFiles.save": "swamp_shell.store.owned_run:OwnedRunFiles",
    "files.append": "swamp_shell.store.files",
    "JournalFile.append": "swamp_shell.store.journal_file:JournalFile",
    "FileDataStore.write": "swamp_shell.store.data:FileDataStore",
    "files.replace": "swamp_shell.store.files",
    "os.replace": "os",
    "os.fsync": "os",
    "os.fdatasync": "os",
    "os.unlink": "os",
    "Popen.__init__": "subprocess:Popen",
    "Popen.wait": "subprocess:Popen",
}
TRIPPED = "tripped"


def _watch(name, log, fatal):
    owner, attribute = pkgutil.resolve_name(POINTS[name]), name.rpartition(".")[2]
    real, numbers = getattr(owner, attribute), itertools.count(1)

    def reach(side, number):
        if [name, side, str(number)] == fatal:
            log(TRIPPED)
            os.kill(os.getpid(), signal.SIGKILL)

    @functools.wraps(real)
    def watched(*arguments, **keywords):
        number = next(numbers)
        log(name)
        reach("before", number)
        try:
            return real(*arguments, **keywords)
        finally:
            reach("after", number)

    setattr(owner, attribute, watched)


def _fill_disk(log, first):
    """As on a real disk, the first write that does not fit is cut short."""
    real, numbers = os.write, itertools.count(1)

    def write(descriptor, content):
        number = next(numbers)
        log("os.write")
        if number < first:
            return real(descriptor, content)
        if number == first:
            return real(descriptor, content[: len(content) // 2])
        log(TRIPPED)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    os.write = write


def _forbid_changes(log):
    """Permissions would not do, since they do not bind root."""
    root = os.getcwd()

    def audit(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changes = opens_to_write or event in ("os.mkdir", "os.rename", "os.remove", "os.link")
        if changes and str(arguments[0]).startswith(root):
            log(TRIPPED)
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), arguments[0])

    sys.addaudithook(audit)


def _launch():
    from swamp_shell.cli.main import main

    path, (mishap, *details) = sys.argv.pop(1), sys.argv.pop(1).split(":")
    with open(path, "wb", buffering=0) as file:

        def log(line):
            file.write(f"{line}\n".encode())

        if mishap == "full":
            _fill_disk(log, int(details[0]))
        elif mishap == "read-only":
            _forbid_changes(log)
        else:
            for name in POINTS:
                _watch(name, log, details)
        main()


if __name__ == "__main__":
    _launch()
