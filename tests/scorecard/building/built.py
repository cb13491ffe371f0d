"""Looking into a built card."""

from scorecard.methods.card import Card
from scorecard.methods.table_scoring import score_table

LOW = {"welfare": "welfare", "lines": {"low": 100}, "cluster": "village"}


def assert_sound(card, frame):
    points = card.lines[0].points
    assert all(type(value) is int and value >= 0 for own in points for value in own)
    assert sum(map(min, points)) == 0
    assert sum(map(max, points)) == 100
    assert score_table(card, frame).scored.all()
    assert Card.from_json(card.to_json()) == card


def answers(card, name):
    return next(question for question in card.questions if question.name == name).answers


def answer_to(card, name, value):
    place = card.matcher.question(name)
    choice = card.matcher.answers[place].match(value)
    return card.questions[place].answers[choice].label if choice >= 0 else None
