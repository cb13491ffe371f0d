"""Studies in the API."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import Endpoint
from core.errors import InputError
from core.roles import Can
from evaluation.models import Assignment, Study, StudyResult
from evaluation.studies import actions
from evaluation.studies.options import LotsOptions, RunOptions, StudyOptions
from evaluation.studies.published import READERS, readable_results
from fieldwork.models import Programme


class NewStudy(StudyOptions):
    programme = serializers.SlugField()


class StudySerializer(serializers.ModelSerializer):
    programme = serializers.CharField(source="programme.slug")
    baseline = serializers.CharField(source="baseline.name")
    follow_up = serializers.CharField(source="follow_up.name")

    class Meta:
        model = Study
        fields = ["id", "programme", *StudyOptions().fields, "assigned_at", "seed", "drawn_with"]


class ProgrammeFilter(serializers.Serializer):
    programme = serializers.SlugField(required=False)


class AssignmentRow(serializers.Serializer):
    household = serializers.CharField(required=False, max_length=200)
    household_uuid = serializers.UUIDField(required=False)
    site = serializers.CharField(required=False, allow_null=True, max_length=200)
    arm = serializers.CharField(max_length=60)
    stratum = serializers.CharField(required=False, allow_blank=True, max_length=200)

    def to_representation(self, row: Assignment) -> dict[str, Any]:
        return {
            "household": row.household.code,
            "household_uuid": row.household.uuid,
            "site": row.site and row.site.code,
            "arm": row.study.arms[row.arm],
            "stratum": row.stratum,
        }


class AssignmentRequest(serializers.Serializer):
    draw = LotsOptions(required=False, help_text="Draw the arms by lot.")
    rows = serializers.ListField(
        child=AssignmentRow(),
        required=False,
        allow_empty=False,
        max_length=limits.STUDY_HOUSEHOLDS,
        help_text="Or state them, by household or by site.",
    )


class StudyResultSerializer(serializers.ModelSerializer):
    method = serializers.CharField(source="analysis.kind")
    title = serializers.CharField(source="analysis.title")
    state = serializers.CharField(source="analysis.state")
    error = serializers.CharField(source="analysis.error")
    headline = serializers.CharField(source="analysis.headline")
    cautions = serializers.ListField(source="analysis.context.cautions", child=serializers.CharField())
    newer_interviews = serializers.IntegerField()

    class Meta:
        model = StudyResult
        fields = [
            *("id", "study", "analysis", "method", "outcome", "arm", "title", "state", "error", "headline"),
            *("cautions", "findings", "newer_interviews", "published_at"),
        ]


class StartedResults(serializers.Serializer):
    results = StudyResultSerializer(many=True)
    skipped = serializers.ListField(child=serializers.CharField(), help_text="Why an outcome has no result.")


class Publishing(serializers.Serializer):
    published = serializers.BooleanField()


class StudyEndpoint(Endpoint):
    serializer_class = StudySerializer

    def find(self, pk: int) -> Study:
        return get_object_or_404(Study.objects.visible_to(self.member), pk=pk)

    def programme(self, slug: str) -> Programme:
        return get_object_or_404(Programme.objects.visible_to(self.member), slug=slug)

    def programme_filter(self, path: str) -> dict[str, Programme]:
        slug = self.valid(ProgrammeFilter, self.request.query_params).get("programme")
        return {path: self.programme(slug)} if slug else {}


class StudyList(StudyEndpoint):
    needs = {"GET": Can.EVALUATE, "POST": Can.EVALUATE}

    @extend_schema(
        operation_id="studies_list", parameters=[ProgrammeFilter], responses=StudySerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """The organisation's studies, or one programme's."""
        studies = Study.objects.visible_to(self.member).filter(**self.programme_filter("programme"))
        return self.paged(studies.select_related("programme", "baseline", "follow_up"), StudySerializer)

    @extend_schema(request=NewStudy, responses={201: StudySerializer})
    def post(self, request: Request) -> Response:
        """Define a study over a programme's rounds."""
        values = self.valid(NewStudy)
        study = actions.save_study(self.member, self.programme(values["programme"]), values)
        return Response(StudySerializer(study).data, status=201)


class StudyDetail(StudyEndpoint):
    needs = {"GET": Can.EVALUATE, "PATCH": Can.EVALUATE, "DELETE": Can.EVALUATE}

    def get(self, request: Request, pk: int) -> Response:
        """A study's definition, and when it was assigned."""
        return Response(StudySerializer(self.find(pk)).data)

    @extend_schema(request=StudyOptions)
    def patch(self, request: Request, pk: int) -> Response:
        """Change a study. Once it is assigned, its arms, design and unit are frozen."""
        study = self.find(pk)
        values = actions.stated(study) | self.valid(StudyOptions, partial=True)
        return Response(StudySerializer(actions.save_study(self.member, study.programme, values, study)).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Delete a study that has no results, with its assignment."""
        actions.delete_study(self.member, self.find(pk))
        return Response(status=204)


class StudyAssignment(StudyEndpoint):
    needs = {"GET": Can.EVALUATE, "POST": Can.EVALUATE}

    @extend_schema(responses=AssignmentRow(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Each assigned household's arm and stratum."""
        return self.paged(self.find(pk).assignments.select_related("household", "site"), AssignmentRow)

    @extend_schema(request=AssignmentRequest, responses={201: StudySerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Draw or state the arms, and freeze them."""
        import pandas as pd

        from evaluation.studies.assignment_tables import read_assignment
        from evaluation.studies.drawing import draw

        study, given = self.find(pk), self.valid(AssignmentRequest)
        if len(given) != 1:
            raise InputError('Send either "draw" or "rows".')
        if "draw" in given:
            allocation = draw(study, **given["draw"])
        else:
            rows = [{name: str(value or "") for name, value in row.items()} for row in given["rows"]]
            allocation = read_assignment(study, pd.DataFrame(rows, index=range(1, len(rows) + 1)).fillna(""))
        actions.freeze_assignment(self.member, study, allocation)
        return Response(StudySerializer(study).data, status=201)


class StudyChecks(StudyEndpoint):
    needs = {"GET": Can.EVALUATE}

    @extend_schema(
        responses=OpenApiTypes.OBJECT, description="The arms' sizes, balance, attrition and earlier trends."
    )
    def get(self, request: Request, pk: int) -> Response:
        from evaluation.studies.checks import Checks
        from evaluation.studies.cohort import Cohort

        return Response(Checks(Cohort(self.find(pk))).to_json())


class StudyAnalyse(StudyEndpoint):
    needs = {"POST": Can.EVALUATE}

    @extend_schema(request=RunOptions, responses={202: StartedResults})
    def post(self, request: Request, pk: int) -> Response:
        """Take a snapshot of the interviews and start the analyses that suit the design."""
        from evaluation.studies.running import analyse_study

        results, skipped = analyse_study(self.member, self.find(pk), **self.valid(RunOptions))
        return Response(StartedResults({"results": results, "skipped": skipped}).data, status=202)


class ResultList(StudyEndpoint):
    needs = {"GET": READERS}

    @extend_schema(
        operation_id="study_results_list",
        description="Managers get only published results.",
        parameters=[ProgrammeFilter],
        responses=StudyResultSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        results = readable_results(self.member).filter(**self.programme_filter("study__programme"))
        return self.paged(results, StudyResultSerializer)


class ResultDetail(Endpoint):
    needs = {"GET": READERS, "PATCH": Can.EVALUATE}
    serializer_class = StudyResultSerializer

    def get(self, request: Request, pk: int) -> Response:
        """A result's headline, cautions and findings. Managers get only a published one."""
        return Response(StudyResultSerializer(get_object_or_404(readable_results(self.member), pk=pk)).data)

    @extend_schema(request=Publishing)
    def patch(self, request: Request, pk: int) -> Response:
        """Publish a result to managers, or withdraw it."""
        result = get_object_or_404(readable_results(self.member), pk=pk)
        actions.publish_result(self.member, result, self.valid(Publishing)["published"])
        return Response(StudyResultSerializer(result).data)
