"""Temporary files, such as an Excel export under way, hold personal rows and must not outlive a process."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


@contextmanager
def own_scratch_folder() -> Iterator[None]:
    """Keep this process's temporary files in the data folder, and remove what killed processes left there."""
    parent = settings.FIELDSCORE_DATA / "scratch"
    parent.mkdir(mode=0o700, exist_ok=True)
    _remove_abandoned(parent)
    folder = parent / uuid.uuid4().hex
    try:
        with FileLock(folder.with_suffix(".lock")):
            folder.mkdir()
            tempfile.tempdir = str(folder)
            yield
    finally:
        tempfile.tempdir = None
        _remove_abandoned(parent)


def _remove_abandoned(parent: Path) -> None:
    for folder in filter(Path.is_dir, list(parent.iterdir())):
        lock = folder.with_suffix(".lock")
        with suppress(Timeout):
            with FileLock(lock, blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)
