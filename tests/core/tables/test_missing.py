import numpy as np
import pytest

from core.tables.missing import means_no_answer, missing_answers, missing_codes

AGES, ROOMS = range(18, 80), range(1, 9)


@pytest.mark.parametrize(
    ("real", "added", "in_answers", "in_amounts", "in_an_outcome"),
    [
        (ROOMS, [99, 99], True, True, True),
        (ROOMS, [66, 77, 88, 97, 98, 99, 99], True, True, True),
        (ROOMS, [-9, -9, -888], True, True, True),
        (range(32), [-7, -8], True, True, False),
        ([12, 15], [88, 97], True, True, False),
        (ROOMS, [99], True, True, False),
        (ROOMS, [-99], True, True, True),
        (ROOMS, [999], True, True, True),
        (ROOMS, [-7, -888], True, True, True),
        (range(300), [-99], True, True, False),
        (ROOMS, [-1, -1], True, True, False),
        (range(300), [999, 999], True, True, False),
        (AGES, [99, 99], True, False, False),
        ([1, 2], [8, 9], True, False, False),
        (range(95), [99, 99], False, False, False),
        (range(2000), [99, 999], False, False, False),
        (range(-6, 9), [-7, -9], False, False, False),
        (range(-117, -100), [-99, -98], False, False, False),
        ([0], [99, 99], False, False, False),
    ],
)
def test_a_code_is_missing_only_far_from_the_real_values(real, added, in_answers, in_amounts, in_an_outcome):
    numbers = np.array([np.nan, *real, *added])
    assert [
        numbers[found].tolist()
        for found in (
            missing_answers(numbers, np.full(len(numbers), 10)),
            missing_codes(numbers),
            missing_codes(numbers, outcome=True),
        )
    ] == [added if expected else [] for expected in (in_answers, in_amounts, in_an_outcome)]


@pytest.mark.parametrize(
    ("label", "code", "missing"),
    [("Skipped", -888.0, True), ("Refused", 3, True), ("Maximum", 999, False), ("Worse", -1, False)],
)
def test_a_label_speaks_for_its_code(label, code, missing):
    assert means_no_answer(label, {label: code}) == missing
