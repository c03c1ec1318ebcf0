"""Run as a program: kills a run before each of its changes to the disk, and checks what is left."""

import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import plugfolio

CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir"}


def run(top, out):
    data = {"name": "synthetic", "stocks": 4, "days": 50}
    tables = {"signal": {"name": "momentum", "days": 5}, "select": {"top": top}}
    plugfolio.run(data=data, **tables, jobs=1, out=out, report=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def survives(changes):
    """Whether a run in a child process ends before it makes one change more than these."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status == 0
    made = count()

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in CHANGES) and next(made) == changes:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    run(2, "work/out")
    os._exit(0)


if __name__ == "__main__":
    run(1, "old")
    run(2, "new")
    for changes in count():
        shutil.rmtree("work", ignore_errors=True)
        shutil.rmtree(os.environ["PLUGFOLIO_CACHE_DIR"])
        shutil.copytree("old", "work/out")
        if survives(changes):
            break
        left = [contents(folder) for folder in Path("work").glob("out*")]
        assert left and all(each in (contents("old"), contents("new")) for each in left), changes
        run(2, "work/out")
        assert contents("work/out") == contents("new"), changes
    print(changes)
