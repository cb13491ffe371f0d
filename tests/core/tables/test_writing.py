import csv
import io

import openpyxl
import pandas as pd
import pytest

from core.errors import InputError
from core.tables import read_sheets, read_table, table_bytes, write_table
from core.tables.excel_writing import sheets_bytes

HOSTILE = ["=1+1", "@SUM(A1)", "+254 700", "-x", "'=1", 'a,"b"', "<r>é</r>", "x;=2", "two\nlines", "{=1}"]


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "zip", "xlsx", "dta"])
def test_a_written_file_reads_back_the_same(tmp_path, ending):
    texts = {"id": [f"{row:03}" for row in range(10)], "note": HOSTILE, "n": ["-1.5", ""] * 5}
    frame = pd.DataFrame(texts).assign(p=0.1 + 0.02, day=pd.Timestamp("2027-01-02"))
    write_table([frame[:4], frame[4:]], tmp_path / f"out.{ending}")
    back = read_table(tmp_path / f"out.{ending}")
    assert {name: back[name].tolist() for name in texts} == texts
    assert float(back["p"].iloc[0]) == pytest.approx(0.12, abs=1e-15)
    assert set(back["day"]) == {"2027-01-02"}


def test_text_never_becomes_a_formula():
    frame = pd.DataFrame({"=name": HOSTILE, "n": -1})
    rows = list(csv.reader(io.StringIO(table_bytes(frame, "x.csv").decode("utf-8-sig"))))
    assert not any(row[0].startswith(tuple("=+-@")) for row in rows)
    assert rows[1][1] == "-1"
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(frame, "x.xlsx"))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_excel_keeps_odd_text_and_long_whole_numbers():
    texts = ["a\tb", "\\N", "two\r\nlines", "=1+1", "\x01\x7f", "_x0041_", "<&]]>", "007"]
    frame = read_table(table_bytes(pd.DataFrame({"text": texts, "id": 2**53 + 1}), "odd.xlsx"))
    assert frame.to_numpy().tolist() == [[text, "9007199254740993"] for text in texts]


def test_stata_gets_labels_and_legal_names():
    frame = pd.DataFrame({"What is the roof?": ["Tin", "", "Straw"], "if": [1, 2, 3]})
    frame.attrs["value_order"] = {"What is the roof?": ["Straw", "Tin"]}
    with pd.read_stata(io.BytesIO(table_bytes(frame, "x.dta")), iterator=True) as reader:
        assert reader.variable_labels()["What_is_the_roof"] == "What is the roof?"
        assert reader.value_labels()["What_is_the_roof"] == {1: "Straw", 2: "Tin"}


def test_a_failure_keeps_the_old_file(tmp_path):
    def blocks():
        yield pd.DataFrame({"a": [1]})
        raise InputError("stopped")

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError):
        write_table(blocks(), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(InputError, match="cannot be written"):
        write_table(blocks(), tmp_path / "absent" / "out.csv")


def test_sheets_of_text_stay_text():
    grid = [["=name", "code"], *([text, "007"] for text in HOSTILE if "<r>" not in text), ["", "1.50"]]
    sheets = dict.fromkeys(["survey", "choices"], grid)
    assert read_sheets(sheets_bytes(sheets)) == sheets
