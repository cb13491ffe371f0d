"""Run the analysis that suits a study, on a frozen snapshot of its interviews."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Max

from core import audit
from core.actions.uploads import save_content
from core.errors import InputError
from core.models import User
from core.tables import table_bytes
from evaluation.analyses.actions import start_analysis
from evaluation.kinds.base import MAIN
from evaluation.models import Study, StudyResult
from evaluation.reports.structure import sections_to_json
from evaluation.studies.actions import pick
from evaluation.studies.check_report import cautions, sections_for_report
from evaluation.studies.checks import Checks
from evaluation.studies.cohort import Cohort
from evaluation.studies.outcomes import Outcome
from evaluation.studies.snapshots import Snapshot, Snapshots
from fieldwork.actions.programmes import hold

FILE_NAME = "study-snapshot.csv.gz"
METHOD_TITLES = {"arms": "", "did": ", by difference in differences", "pool": ", pooled over regions"}


def analyse_study(
    actor: User,
    study: Study,
    method: str | None = None,
    outcome: str | None = None,
    model: str | None = None,
    depth: int | None = None,
    **settings: Any,
) -> tuple[list[StudyResult], list[str]]:
    """The results that were started, and why any outcome has none. `settings` are `level` and `seed`."""
    cohort = Cohort(study)
    checks = Checks(cohort)
    outcomes = cohort.outcomes
    if outcome:
        outcomes = [pick(outcome, {each.key: each for each in outcomes}, "outcome", "outcome")]
    planned, skipped = [], []
    for each in outcomes:
        try:
            for snapshot in _snapshots(Snapshots(cohort, each), method, model, depth):
                planned.append(
                    (each, snapshot, _context(checks, each, snapshot), table_bytes(snapshot.table, FILE_NAME))
                )
        except InputError as error:
            skipped.append(error)
    if not planned:
        raise skipped[0]

    frozen, results = cohort.measures.portfolio.snapshot, []
    with transaction.atomic():
        hold(study.programme)
        if not Study.objects.filter(pk=study.pk, programme__counter__epoch=frozen.epoch).exists():
            raise InputError("A household was erased while the snapshot was being taken. Run it again.")
        run = 1 + (study.results.aggregate(last=Max("run"))["last"] or 0)
        for each, snapshot, context, content in planned:
            arm = f", {snapshot.arm}" if snapshot.arm and len(study.arms) > 2 else ""
            analysis = start_analysis(
                actor,
                snapshot.kind,
                snapshot.options | settings,
                {MAIN: save_content(actor, FILE_NAME, content)},
                title=f"{study.name}: {each.title}{arm}{METHOD_TITLES[snapshot.kind]}",
                context=context,
            )
            results.append(
                StudyResult.objects.create(
                    study=study,
                    analysis=analysis,
                    run=run,
                    outcome=each.key,
                    arm=snapshot.arm,
                    stamp=frozen.stamp,
                )
            )
        audit.record(actor, "analyse_study", study, analyses=[result.analysis_id for result in results])
    return results, [str(error) for error in skipped]


def _snapshots(source: Snapshots, method: str | None, model: str | None, depth: int | None) -> list[Snapshot]:
    arms = source.cohort.treated_arms
    if method == "pool":
        return [source.pool(arm, depth) for arm in arms]
    if method == "arms" or (method is None and source.study.randomised):
        found = [source.arms()]
    else:
        found = [source.did(arm, model) for arm in arms]
    for arm in arms if method is None else ():
        # Pooling comes unasked only where the sites allow it.
        with suppress(InputError):
            found.append(source.pool(arm, depth))
    return found


def _context(checks: Checks, outcome: Outcome, snapshot: Snapshot) -> dict[str, Any]:
    """What the report needs of the study as it is now, since its definition may change later."""
    cohort, study = checks.cohort, checks.cohort.study
    questions = cohort.measures.main_card[0].card.questions if outcome.from_card else ()
    return {
        "study": study.pk,
        "arms": study.arms,
        "arm": snapshot.arm,
        "randomised": study.randomised,
        "unit": study.unit,
        "weighted": cohort.sampling.weights is not None,
        "rounds": [study.baseline.name, study.follow_up.name],
        "line": cohort.measures.line.title,
        "outcome": asdict(outcome),
        "questions": [{"text": each.text, "supplied": each.key in study.supplied} for each in questions],
        "cautions": [*cautions(checks, outcome, snapshot.arm), *filter(None, [snapshot.note])],
        "checks": sections_to_json(sections_for_report(checks)),
    }
