"""Whatever is read from a file after rows are taken out equals what was read before, less those rows."""

import datetime
import io
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from core import limits
from core.errors import InputError
from core.tables import dates, flags, numbers, read_sheets, read_table
from core.tables.excel_writing import copy_sheets
from core.tables.removing import without_rows

GONE = "H-0"


def names_them(frame):
    return (frame.astype(str) == GONE).any(axis=1).to_numpy()


def meanings(frame, rows):
    found = {}
    for name in frame.columns:
        found[name, "text"] = frame[name].to_numpy()[rows].tolist()
        for read in (numbers, dates, flags):
            with suppress(InputError):
                found[name, read.__name__] = read(frame, name)[rows].astype(str).tolist()
    return found


def assert_reads_the_same(content, *readings):
    rest = without_rows(content, "file", {}, names_them)
    for reading in readings or [{}]:
        before, after = read_table(content, **reading), read_table(rest.content, **reading | rest.reading)
        was, now = meanings(before, ~names_them(before)), meanings(after, slice(None))
        assert {key: now.get(key) for key in was} == was
        assert list(after.columns) == list(before.columns)
    return rest


def workbook(sheets, hidden=(), merged=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy", "in_memory": True}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.hide() if title in hidden else sheet.activate()
            for cells in merged:
                sheet.merge_range(cells, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "hh;income;area\nH-0;1.100;0,5\nH-1;2.500;1\nH-2;12.250;2\n",
        'hh,income\nH-0,"1.250.000"\nH-1,2.500\nH-2,12.250\n',
        "hh,day\nH-1,01/02/2026\nH-0,01/13/2026\nH-2,03/04/2026\n",
        "hh,income\nH-1,100\nH-0,250\nH-2,300\nH-3,410\n,1060\n",
        'sep=;\r\nRound one\r\n\r\nhh;note;y\r\nH-1;"two\r\nlines";1\r\n\r\nH-0;"a;\nb";2\r\nH-2;\'=é;3',
        "hh\rH-1\rH-0\rH-2, junior\r",
    ],
    ids=["mark in another column", "mark in its own", "order of dates", "sums", "layout", "one column"],
)
@pytest.mark.parametrize("encoding", ["utf_8_sig", "utf_16", "cp1252"])
def test_text(text, encoding):
    assert_reads_the_same(text.encode(encoding))


def test_a_header_that_only_the_expected_names_show():
    text = b"Household,Goats owned\nhh,goats\nH-1,3\nH-0,4\nH-2,5\n"
    assert_reads_the_same(text, {}, {"expect": ["hh", "goats"]})


def test_a_workbook_keeps_its_numbers_dates_and_hidden_sheets():
    day, moment = datetime.date(2026, 2, 3), datetime.datetime(2026, 4, 5, 6, 7, 8)
    data = [
        ["Round 2"],
        [],
        ["hh", "rate", "area", "day", "poor", "note"],
        ["H-1", 1.234, "0,5", day, True, "007"],
        [GONE, 2.345, "1,5", day, False, "x"],
        ["H-2", 3.456, "2,25", moment, False, "_x0041_ <&>"],
    ]
    old = [["key", "old", "older"], [GONE, 1, 2], ["H-3", 3, 4]]
    content = workbook({"Old": old, "Data": data, "Empty": [], "Notes": [["By hand"]]}, hidden=["Old"])
    rest = assert_reads_the_same(content, {}, {"sheet": "Old"}, {"expect": ["key", "old"]}, {"decimal": ","})
    assert list(read_sheets(rest.content)) == ["Old", "Data", "Empty", "Notes"]
    assert list(numbers(read_table(rest.content), "rate")) == [1.234, 3.456]


def test_a_number_keeps_all_its_digits():
    file = io.BytesIO()
    book = zipfile.ZipFile(io.BytesIO(workbook({"A": [["hh", "y"], [GONE, 1], ["H-1", 77]]})))
    with zipfile.ZipFile(file, "w") as changed:
        for name in book.namelist():
            changed.writestr(name, book.read(name).replace(b"<v>77<", b"<v>0.30000000000000004<"))
    assert list(numbers(read_table(assert_reads_the_same(file.getvalue()).content), "y")) == [0.1 + 0.2]


def test_a_title_that_excel_would_refuse_stays():
    title, rows = "A title of 2026/27 that is too long for Excel", [["hh", "y"], [GONE, 1.0], ["H-1", 2.0]]
    assert_reads_the_same(copy_sheets([(title, True, rows)]), {"sheet": title})


def test_cells_merged_down_several_rows():
    rows = [
        ["village", "hh", "age"],
        ["North", GONE, 40],
        [None, None, 12],
        [None, "H-1", 33],
        ["Bay", "H-2", 9],
    ]
    rest = assert_reads_the_same(workbook({"A": rows}, merged=["A2:A4", "B2:B3"]))
    assert read_table(rest.content).to_numpy().tolist() == [["North", "H-1", "33"], ["Bay", "H-2", "9"]]


def test_a_sum_that_no_longer_adds_up_does_not_become_a_record():
    rows = [["hh", "income"], ["H-1", 100], [GONE, 250], ["H-2", 300], ["H-3", 410], [None, 1060]]
    assert_reads_the_same(workbook({"Data": rows, "Notes": [["By hand"]]}))


def test_every_sheet_of_a_large_workbook_is_searched_and_kept(monkeypatch):
    monkeypatch.setattr(limits, "GRID_CELLS", 10)
    monkeypatch.setattr(limits, "SHEET_CELLS", 6_000)
    sheets = {title: [["hh", title], *([f"H-{row}", row] for row in range(2_500))] for title in "ABC"}
    assert_reads_the_same(workbook(sheets), *({"sheet": title} for title in sheets))


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_labelled_values_keep_their_codes(write, tmp_path):
    columns = {"hh": [1, 2, 3, 4], "arm": [0, 1, 0, 1], "rooms": [5, 9, 2, -99], "y": [1.234, 2, np.nan, 0.1]}
    labels = {
        "hh": {1: GONE, 2: "Average", 3: "H-2", 4: "Total"},
        "arm": {0: "Waiting list", 1: "Cash"},
        "rooms": {9: "Nine or more", -99: "Refused", 0: "None at all"},
    }
    path = tmp_path / "file"
    write(pd.DataFrame(columns), path, column_labels={"y": "Income"}, variable_value_labels=labels)
    rest = assert_reads_the_same(path.read_bytes(), {}, {"only": ["arm", "hh"]})
    after = read_table(rest.content, **rest.reading)
    np.testing.assert_array_equal(numbers(after, "rooms"), [9, 2, np.nan])
    assert after.attrs["labels"] == {"y": "Income"}
    assert after.attrs["value_order"]["rooms"] == ["Refused", "None at all", "Nine or more"]
    assert GONE not in f"{after.attrs} {after['hh'].cat.categories}"


def test_what_cannot_be_searched_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "SHEET_CELLS", 100)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("form.csv", "hh,y\nH-1,1\n")
        archive.writestr("form-members.csv", f"hh,age\n{GONE},40\n")
    open_quote = f'hh,note\nH-1,"tall\n{GONE},short\n'.encode()
    for content in (file.getvalue(), open_quote, workbook({"A": [["hh", "y"]] * 51}), b"%PDF-1.7"):
        with pytest.raises(InputError):
            without_rows(content, "file", {}, names_them)
