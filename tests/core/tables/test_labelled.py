import pandas as pd
import pyreadstat
import pytest

from core.errors import InputError
from core.tables import flags, numbers, read_table, try_numbers
from tests.core.tables.files import cells


def test_old_stata_text_is_read_or_refused_but_not_garbled(tmp_path):
    data = pd.DataFrame({"village": ["Sévaré", "SÃO JOÃO"]})
    data.to_stata(tmp_path / "latin.dta", version=117, write_index=False)
    assert cells(read_table(tmp_path / "latin.dta")) == cells(data)
    pyreadstat.write_dta(data[:1], tmp_path / "utf8.dta", version=13)
    with pytest.raises(InputError, match="garbled.*Stata 14"):
        read_table(tmp_path / "utf8.dta")


def test_labelled_amounts_and_districts_are_not_taken_for_missing(tmp_path):
    labels = {
        "age": {99: "Ninety-nine or older"},
        "district": {code: "Ward " + "i" * code for code in range(1, 80)},
        "loan": {1: "Took it", 2: "Refused the loan", 3: "Refused"},
    }
    data = pd.DataFrame({"age": [99, 5], "district": [77, 1], "loan": [2, 3]})
    pyreadstat.write_sav(data, tmp_path / "survey", variable_value_labels=labels)
    frame = read_table(tmp_path / "survey")
    assert [numbers(frame, name)[0] for name in data] == [99, 77, 2]
    assert pd.isna(numbers(frame, "loan")[1])


def test_labelled_codes_for_no_answer_are_missing(tmp_path):
    data = pd.DataFrame({"saves": [1, 2, 9, 8], "income": [10, -888, 99998, 99], "aware": [1, 0, 0, 1]})
    labels = {
        "aware": {0: "Does not know", 1: "Knows"},
        "saves": {1: "Sí", 2: "No", 9: "NS/NR", 8: "Don't know"},
        "income": {-888: "Skipped", 99998: "Omiso", 99: "99 or more"},
    }
    pyreadstat.write_sav(data, tmp_path / "survey", variable_value_labels=labels)
    frame, gap = read_table(tmp_path / "survey"), float("nan")
    assert flags(frame, "saves") == pytest.approx([1, 0, gap, gap], nan_ok=True)
    assert numbers(frame, "aware").tolist() == flags(frame, "aware").tolist() == [1, 0, 0, 1]
    assert numbers(frame, "income") == pytest.approx([10, gap, gap, 99], nan_ok=True)


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_labels_are_applied_and_their_codes_kept(tmp_path, write):
    data = pd.DataFrame({"arm": [1, 0, 1], "rooms": [2, 99, 5], "village": [1, 2, 2]})
    labels = {
        "arm": {1: "Cash", 0: "Nothing"},
        "rooms": {99: "Don't know", 5: "5+"},
        "village": {1: "A", 2: "A"},
    }
    write(data, tmp_path / "survey", column_labels={"rooms": "Rooms?"}, variable_value_labels=labels)
    frame = read_table(tmp_path / "survey")
    assert cells(frame)["village"] == ["A", "A (2)", "A (2)"]
    assert frame.attrs["labels"] == {"rooms": "Rooms?"}
    assert frame.attrs["value_order"]["arm"] == ["Nothing", "Cash"]
    assert flags(frame, "arm").tolist() == [1, 0, 1]
    assert numbers(frame, "rooms") == pytest.approx([2, float("nan"), 5], nan_ok=True)
    assert try_numbers(frame, "rooms") is None
