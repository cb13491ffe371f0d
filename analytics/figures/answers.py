"""Scores and answers: how they are spread, and how they moved. Each takes one card version at a time."""

from dataclasses import dataclass

import numpy as np

from analytics.figures.counted import Counted
from analytics.figures.portfolio import Portfolio
from scorecard.methods.fields import SCORES

BAND_WIDTH, MOVEMENT_WIDTH = 5, 20


@dataclass(frozen=True)
class ScoreBand:
    low: int
    high: int
    n: int
    share: float
    likelihood: float | None


@dataclass(frozen=True)
class AnswerShare:
    answer: str
    points: int
    n: int
    share: float


@dataclass(frozen=True)
class Answered:
    question: str
    answers: list[AnswerShare]


@dataclass(frozen=True)
class CardProfile:
    """`card` is the version's number in the programme. Records that hold only a score have no answers."""

    card: int
    name: str
    n: int
    mean_score: float
    bands: list[ScoreBand]
    questions: list[Answered]


@dataclass(frozen=True)
class MovedQuestion:
    """The mean change in a question's points, and the shares that gained and lost some."""

    question: str
    points: float
    up: float
    down: float


@dataclass(frozen=True)
class Movement:
    """`shares[i][j]` of the households went from band i to band j."""

    card: int
    n: int
    bands: list[str]
    shares: list[list[float]]
    up: float
    down: float
    questions: list[MovedQuestion]


def _band_edges(width: int) -> list[tuple[int, int]]:
    return [
        (low, low + width - 1 if low + width < SCORES - 1 else SCORES - 1)
        for low in range(0, SCORES - 1, width)
    ]


def card_profiles(portfolio: Portfolio, counted: Counted, people: bool) -> list[CardProfile]:
    """The newest card first."""
    profiles = []
    for position, (version, line) in enumerate(zip(counted.line.versions, counted.line.lines, strict=True)):
        own = counted.only(counted.sample.cell // SCORES == position)
        weight, score = own.sample.weights(people), own.sample.cell - position * SCORES
        if not weight.sum() > 0:
            continue
        counts = np.bincount(score, minlength=SCORES)
        shares = np.bincount(score, weight, minlength=SCORES) / weight.sum()
        bands = []
        for low, high in _band_edges(BAND_WIDTH):
            share = float(shares[low : high + 1].sum())
            poor = float(shares[low : high + 1] @ np.array(line.likelihoods[low : high + 1]))
            bands.append(
                ScoreBand(
                    low, high, int(counts[low : high + 1].sum()), share, poor / share if share else None
                )
            )

        questions = []
        for index, question in enumerate(version.card.questions):
            if (column := portfolio.interviews.named.get(("answer", index))) is None:
                continue
            choice = column.take(own.rows).astype(np.intp) + 1
            given = np.bincount(choice, minlength=len(question.answers) + 1)[1:]
            weighed = np.bincount(choice, weight, minlength=len(question.answers) + 1)[1:]
            if weighed.sum() > 0:
                rows = zip(question.answers, line.points[index], given, weighed / weighed.sum(), strict=True)
                answers = [
                    AnswerShare(answer.label, points, int(n), float(s)) for answer, points, n, s in rows
                ]
                questions.append(Answered(question.text, answers))
        mean = float(shares @ np.arange(SCORES))
        profiles.append(CardProfile(version.number, version.card.name, len(score), mean, bands, questions))
    return profiles[::-1]


def movement(portfolio: Portfolio, before: Counted, after: Counted, people: bool) -> Movement | None:
    """For the pairs made with one card version, the commonest: scores of different cards do not compare."""
    card = before.sample.cell // SCORES
    same_card = card == after.sample.cell // SCORES
    position = int(np.bincount(card[same_card], minlength=1).argmax())
    pairs = same_card & (card == position)
    before, after = before.only(pairs), after.only(pairs)
    weight = before.sample.weights(people)
    if not weight.sum() > 0:
        return None

    edges = _band_edges(MOVEMENT_WIDTH)
    band_of = np.minimum(np.arange(SCORES) // MOVEMENT_WIDTH, len(edges) - 1)
    first, second = (band_of.take(side.sample.cell - position * SCORES) for side in (before, after))
    shares = _cross(first, second, weight, len(edges)) / weight.sum()

    version, line = before.line.versions[position], before.line.lines[position]
    questions = []
    for index, question in enumerate(version.card.questions):
        if (column := portfolio.interviews.named.get(("answer", index))) is None:
            continue
        first, second = (column.take(side.rows).astype(np.intp) + 1 for side in (before, after))
        moves = _cross(first, second, weight, len(question.answers) + 1)[1:, 1:]
        if moves.sum() > 0:
            moves, points = moves / moves.sum(), np.array(line.points[index])
            gain = points[None, :] - points[:, None]
            figures = ((moves * gain).sum(), moves[gain > 0].sum(), moves[gain < 0].sum())
            questions.append(MovedQuestion(question.text, *map(float, figures)))
    return Movement(
        card=version.number,
        n=len(weight),
        bands=[f"{low}–{high}" for low, high in edges],
        shares=shares.tolist(),
        up=float(np.triu(shares, 1).sum()),
        down=float(np.tril(shares, -1).sum()),
        questions=sorted(questions, key=lambda moved: -abs(moved.points)),
    )


def _cross(first: np.ndarray, second: np.ndarray, weight: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(first * size + second, weight, minlength=size * size).reshape(size, size)
