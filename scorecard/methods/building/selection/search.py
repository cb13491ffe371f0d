"""The default method's search: a forward pass, then swaps, with answers regrouped beside the other questions.

Cards are compared by deviance plus a cost for each answer, which is steadier than c on the same households.
"""

from collections.abc import Sequence

import numpy as np

from core.progress import Progress, silent
from scorecard.methods.building.monotone import monotone
from scorecard.methods.building.selection.candidates import Candidate
from scorecard.methods.building.selection.grouping import group_levels
from scorecard.methods.building.selection.logit import Fit, Model, Target, fit_logit
from scorecard.methods.building.selection.ranking import Ranking, leaders

SWAPS_TRIED = 2
MOST_SWAPS = 8
# In units of the labels' own variance. A split costs little, since wrongly merging answers loses more.
ANSWER_COST = 2.0
SPLIT_COST = 0.25


def search(
    candidates: Sequence[Candidate],
    target: Target,
    count: int,
    forced: Sequence[str] = (),
    progress: Progress = silent,
) -> list[Model]:
    """The best model found with each number of questions. Only the last has had swaps and regrouping."""
    named = {candidate.name: candidate for candidate in candidates}
    count = min(count, len(candidates))
    fit, path = fit_logit((), target), []
    for name in forced:
        fit = fit_logit((*fit.questions, named[name]), target, fit.model)
        path.append(fit.model)
    if len(path) < count:
        ranking = Ranking(candidates, target)
        answers = np.array([candidate.size for candidate in candidates])
        while len(path) < count:
            progress(0.6 * len(path) / count, f"Choosing question {len(path) + 1}")
            cost = ANSWER_COST * dispersion(fit)
            best = candidates[int(np.argmax(ranking.additions(fit) - cost * answers))]
            fit = fit_logit((*fit.questions, best), target, fit.model)
            path.append(fit.model)
        progress(0.6, "Trying swaps")
        fit = _swap(fit, ranking, target, len(forced))
    progress(0.9, "Regrouping the answers")
    return [*path[:-1], settle([named[question.name] for question in fit.questions], target)]


def dispersion(fit: Fit) -> float:
    """How noisy the labels are, where plain poor or not gives 1."""
    return float(fit.residuals @ fit.residuals / fit.variances.sum())


def _loss(fit: Fit, cost: float) -> float:
    return fit.deviance + cost * len(fit.model.coefficients)


def _swap(fit: Fit, ranking: Ranking, target: Target, fixed: int) -> Fit:
    cost = ANSWER_COST * dispersion(fit)
    answers = np.array([candidate.size for candidate in ranking.candidates])
    fit = regroup(fit, target)
    for _ in range(MOST_SWAPS):
        freed = np.array([question.size for question in fit.questions])
        promises = ranking.swaps(fit) - cost * (answers - freed[:, None])
        promises[:fixed] = -np.inf
        for best in leaders(promises.ravel(), SWAPS_TRIED):
            leaving, entering = divmod(int(best), len(answers))
            questions = list(fit.questions)
            questions[leaving] = ranking.candidates[entering]
            trial = regroup(fit_logit(tuple(questions), target, fit.model), target, only=leaving)
            if _loss(trial, cost) < _loss(fit, cost) - 0.1:
                fit = trial
                break
        else:
            break
    return fit


def settle(questions: Sequence[Candidate], target: Target) -> Model:
    """The final model for these questions, with answers regrouped and points in order."""
    fit = fit_logit(tuple(questions), target)
    for _ in range(2):
        fit = regroup(fit, target)
    while True:
        ordered = tuple(map(_in_order, fit.questions, fit.model.effects))
        if ordered == fit.questions:
            break
        fit = fit_logit(ordered, target, fit.model)
    # The analyst's own answers are never merged, so any that go against the trend get equal points instead.
    coefficients = fit.model.coefficients.copy()
    for question, effects, span in zip(fit.questions, fit.model.effects, fit.model.spans, strict=True):
        if question.ranges > 2:
            effects[: question.ranges] = monotone(
                effects[: question.ranges], question.shares[: question.ranges]
            )
            coefficients[0] += effects[0]
            coefficients[span] = effects[1:] - effects[0]
    return Model(fit.questions, coefficients)


def regroup(fit: Fit, target: Target, only: int | None = None) -> Fit:
    """Gather each question's levels anew, by their effects beside the other questions."""
    questions = list(fit.questions)
    cost = SPLIT_COST * dispersion(fit)
    for place, (question, effects) in enumerate(zip(fit.questions, fit.model.effects, strict=True)):
        size = len(question.groups)
        if size == 2 or question.column.is_region or only not in (None, place):
            continue
        levels = question.levels.astype(np.intp)
        weights = np.bincount(levels, fit.variances, size)
        centred = effects[question.groups] - np.average(effects[question.groups], weights=weights)
        sums = np.bincount(levels, fit.residuals, size) + weights * centred
        groups = group_levels(question.column, sums, weights, cost, in_order=True)
        if groups.any():
            questions[place] = question.regrouped(groups)
    return fit if tuple(questions) == fit.questions else fit_logit(tuple(questions), target, fit.model)


def _in_order(question: Candidate, effects: np.ndarray) -> Candidate:
    """Merge neighbouring ranges whose effects go against the trend."""
    ranges = question.ranges
    if ranges < 3 or question.column.fixed_groups is not None:
        return question
    steps = np.diff(effects[:ranges])
    if np.all(steps >= 0) or np.all(steps <= 0):
        return question
    begins = np.ones(question.size, int)
    begins[1:ranges] = np.diff(monotone(effects[:ranges], question.shares[:ranges])) != 0
    return question.regrouped((begins.cumsum() - 1)[question.groups].astype(np.uint8))
