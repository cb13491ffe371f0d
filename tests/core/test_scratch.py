import tempfile
from pathlib import Path

import pandas as pd
import pytest

from core.scratch import temporary_files_in_scratch
from core.tables import table_bytes


def test_what_a_killed_process_left_goes_and_a_living_ones_files_stay(settings, tmp_path):
    settings.FIELDSCORE_DATA = tmp_path
    left = tmp_path / "scratch" / "killed" / "rows"
    left.parent.mkdir(parents=True)
    left.write_text("Awa")
    with temporary_files_in_scratch():
        living = Path(tempfile.mkdtemp())
        assert living.is_relative_to(tmp_path) and not left.exists()
        with temporary_files_in_scratch():
            assert living.exists()
    assert not list((tmp_path / "scratch").iterdir())


def test_an_excel_file_that_is_cancelled_leaves_no_rows_behind(settings, tmp_path):
    def blocks():
        yield pd.DataFrame({"name": ["Awa"]})
        assert any(path.is_file() for path in Path(tempfile.gettempdir()).rglob("*"))
        raise KeyboardInterrupt

    settings.FIELDSCORE_DATA = tmp_path
    with temporary_files_in_scratch():
        with pytest.raises(KeyboardInterrupt):
            table_bytes(blocks(), "file.xlsx")
        assert not list(Path(tempfile.gettempdir()).iterdir())
