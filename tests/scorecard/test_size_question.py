"""Finding the question on household size by its wording."""

import pytest

from scorecard.methods.importing.files import import_card
from tests.fieldwork.programmes import published_card


@pytest.mark.parametrize(
    ("text", "is_size"),
    [
        ("How many members are 12 or younger?", False),
        ("Combien de membres le ménage compte-t-il\u00a0?", True),
        ("Combien de personnes sont membres du ménage ?", True),
        ("Combien de membres du ménage ont moins de 15 ans ?", False),
        ("¿Cuántos miembros tiene el hogar?", True),
        ("¿Cuántas personas son miembros del hogar?", True),
        ("¿Cuántos miembros del hogar trabajan?", False),
    ],
)
def test_only_a_question_on_all_the_members_is_the_size(text, is_size):
    assert (published_card(text).size_question is not None) == is_size


@pytest.mark.parametrize(("file", "card"), [("ghana2019", None), ("uganda2022", None), ("benin2022", "6Q")])
def test_the_question_on_size_is_found_on_published_cards(shared_data, file, card):
    question = import_card(shared_data / f"cards/ipa_{file}.xlsx", card=card).size_question
    assert question.text.startswith("How many") and question.text.endswith("the household?")
