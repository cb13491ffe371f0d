"""Who sees which results, and the panels that show them on other apps' pages."""

from typing import Any

from django.template.loader import render_to_string

from core.models import User
from core.roles import Can
from core.web.access import MemberRequest
from evaluation.models import Analysis, Study, StudyResult
from evaluation.models.study import StudyResultQuerySet
from evaluation.reports.structure import Report
from fieldwork.models import Programme

# A study spans the whole programme, so a supervisor who is limited to some sites sees none of it.
READERS = (Can.EVALUATE, Can.RUN_PROGRAMMES)


def readable_results(user: User) -> StudyResultQuerySet:
    results = StudyResult.objects.visible_to(user).for_listing()
    return results if user.can(Can.EVALUATE) else results.filter(published_at__isnull=False)


def published_in(programme: Programme) -> list[StudyResult]:
    results = StudyResult.objects.filter(study__programme=programme, published_at__isnull=False)
    return list(results.for_listing().order_by("-study", "pk"))


def dashboard_panel(request: MemberRequest, programme: Programme, **_: Any) -> str:
    if not request.user.can(*READERS) or not (published := published_in(programme)):
        return ""
    return render_to_string("evaluation/studies/published.html", {"published": published})


def analysis_panel(request: MemberRequest, analysis: Analysis) -> str:
    study = Study.objects.visible_to(request.user).filter(pk=analysis.context.get("study", 0)).first()
    if study is None:
        return ""
    result = study.results.filter(analysis=analysis).first()
    others = study.results.filter(run=result.run).exclude(pk=result.pk).count() if result else 0
    context = {"study": study, "result": result, "others": others}
    return render_to_string("evaluation/studies/analysis_panel.html", context, request)


def add_study_report(analysis: Analysis, result: Any, report: Report) -> Report:
    if not analysis.of_study:
        return report
    from evaluation.studies.reporting import study_report

    return study_report(analysis, result, report)
