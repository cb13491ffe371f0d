"""Checking a card against a newer survey, and fitting it new tables, as a background job."""

from typing import Any

from django.urls import reverse

from core.errors import InputError
from core.jobs import job_kind, start_job
from core.models import Job, Upload, User
from core.progress import Progress, stage
from scorecard.actions.cards import publish_card, record_check
from scorecard.building.actions import stored_survey
from scorecard.building.options import storable, survey_options
from scorecard.models import Card


def columns_url(card: Card, survey: Upload, sheet: str | None) -> str:
    query = {"sheet": sheet} if sheet else None
    return reverse("scorecard:check_columns", args=[card.pk, survey.pk], query=query)


def start_check(user: User, card: Card, survey: Upload, columns: dict[str, Any], recalibrate: bool) -> Job:
    options = {"card": card.pk, "upload": survey.pk, "columns": storable(columns), "recalibrate": recalibrate}
    return start_job(user, "check_card", options, back_url=columns_url(card, survey, columns.get("sheet")))


@job_kind("check_card", "Check a card against a survey")
def run_check(job: Job, progress: Progress) -> dict[str, Any]:
    from scorecard.methods.building.recalibration import check_card, checked_line, recalibrate
    from scorecard.methods.table_scoring import question_names

    card = Card.objects.filter(pk=job.options["card"]).first()
    if card is None:
        raise InputError("The card was deleted before it could be checked.")
    survey = stored_survey(job)
    columns = survey_options(job.options["columns"])
    progress(0.05, "Reading the survey")
    reading = {name: job.options["columns"].get(name) for name in ("sheet", "decimal")}
    frame = survey.table(expect=[*question_names(card.definition), *columns.named_columns], **reading)
    progress(0.3, "Scoring its households")
    accuracy = check_card(card.definition, frame, columns)
    check = record_check(job, card, survey, checked_line(card.definition, columns).name, accuracy)
    result = {"check": check.pk, "notes": frame.attrs["notes"]}
    if not job.options["recalibrate"]:
        return result | {"url": check.get_absolute_url()}
    renewed = recalibrate(card.definition, frame, columns, survey.sha256, stage(progress, 0.5, 0.95))
    version = publish_card(job.started_by, card.organisation, renewed)
    return result | {"card": version.pk, "url": version.get_absolute_url()}
