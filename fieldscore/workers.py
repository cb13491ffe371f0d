"""The worker processes that `serve` starts, restarts and stops."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

logger = logging.getLogger(__name__)


def _spawn(queue: str) -> subprocess.Popen[bytes]:
    # It finds a checkout by PYTHONPATH and keeps our folder, so that a relative path names the same file.
    paths = filter(None, [str(Path(__file__).resolve().parent.parent), os.environ.get("PYTHONPATH")])
    # The worker exits when this pipe closes, so it cannot outlive a server that was killed.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fieldscore", "worker", "--queue", queue, "--attached"],
        stdin=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
        start_new_session=os.name != "nt",
    )


@contextmanager
def running_workers(queues: list[str]) -> Iterator[None]:
    """Keep one worker alive for each entry of `queues`."""
    processes = [_spawn(queue) for queue in queues]
    stopping = threading.Event()

    def restart_the_dead() -> None:
        while not stopping.wait(2):
            for index, queue in enumerate(queues):
                if processes[index].poll() is not None:
                    logger.warning("A worker for %s jobs stopped; starting another.", queue)
                    processes[index] = _spawn(queue)

    watcher = threading.Thread(target=restart_the_dead, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        # A job cut short here runs again at the next start, when its lease has run out.
        for process in processes:
            process.kill()
        for process in processes:
            process.wait()
