"""Builds and drafts."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from core.roles import Can
from scorecard.api.base import STARTED, CardEndpoint, started
from scorecard.building import actions
from scorecard.building.options import UploadedBuildOptions
from scorecard.building.steps import StepOptions
from scorecard.models import Draft


class DraftSerializer(serializers.ModelSerializer):
    plan = serializers.JSONField(source="decisions", read_only=True)

    class Meta:
        model = Draft
        fields = ["id", "survey", "checksum", "options", "plan", "revision", "card", "saved_at"]
        read_only_fields = fields


class DraftFiguresSerializer(DraftSerializer):
    figures = serializers.SerializerMethodField(
        help_text="c, the chosen questions' points, each candidate's gain, marks, and what is set aside."
    )

    class Meta(DraftSerializer.Meta):
        fields = [*DraftSerializer.Meta.fields, "figures"]

    def get_figures(self, draft: Draft) -> dict[str, Any]:
        from scorecard.methods.building.workbench.summary import show_card

        return asdict(show_card(draft.bench, draft.plan))


class ColumnQuery(serializers.Serializer):
    column = serializers.CharField(trim_whitespace=False)


class BuildingEndpoint(CardEndpoint):
    def survey_options(self) -> dict[str, Any]:
        options = self.valid(UploadedBuildOptions)
        self.survey(options["upload"])
        return options

    def draft(self, pk: int) -> Draft:
        return get_object_or_404(Draft.objects.visible_to(self.member), pk=pk)


class Builds(BuildingEndpoint):
    needs = {"POST": Can.BUILD_CARDS}

    @extend_schema(request=UploadedBuildOptions, responses=STARTED)
    def post(self, request: Request) -> Response:
        """Build and publish a card from an uploaded survey. The job's result names the card."""
        return started(actions.start_build(self.member, self.survey_options()))


class DraftList(BuildingEndpoint):
    needs = {"GET": Can.BUILD_CARDS, "POST": Can.BUILD_CARDS}

    @extend_schema(responses=DraftSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The organisation's drafts, without their figures."""
        return self.paged(Draft.objects.visible_to(self.member).defer("history"), DraftSerializer)

    @extend_schema(request=UploadedBuildOptions, responses=STARTED)
    def post(self, request: Request) -> Response:
        """Prepare an uploaded survey for the workbench. The job's result names the draft."""
        return started(actions.start_draft(self.member, self.survey_options()))


class DraftDetail(BuildingEndpoint):
    needs = {"GET": Can.BUILD_CARDS, "DELETE": Can.BUILD_CARDS}
    serializer_class = DraftFiguresSerializer

    def get(self, request: Request, pk: int) -> Response:
        """The plan, with its points, each candidate's gain, and what is set aside."""
        return Response(DraftFiguresSerializer(self.draft(pk)).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Delete a draft. Cards published from it stay."""
        actions.delete_draft(self.member, self.draft(pk))
        return Response(status=204)


class DraftSteps(BuildingEndpoint):
    needs = {"POST": Can.BUILD_CARDS}

    @extend_schema(request=StepOptions, responses=DraftSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Take one step in the workbench, or undo the last."""
        draft = self.draft(pk)
        actions.take_step(self.member, draft, **self.valid(StepOptions))
        return Response(DraftSerializer(draft).data)


class DraftQuestion(BuildingEndpoint):
    needs = {"GET": Can.BUILD_CARDS}

    @extend_schema(parameters=[OpenApiParameter("column", str, required=True)], responses=dict)
    def get(self, request: Request, pk: int) -> Response:
        """One column's answers, and the levels from which they are grouped."""
        from scorecard.methods.building.workbench.summary import show_question

        draft = self.draft(pk)
        column = self.valid(ColumnQuery, request.query_params)["column"]
        return Response(asdict(show_question(draft.bench, draft.plan, column)))


class DraftPublishing(BuildingEndpoint):
    needs = {"POST": Can.BUILD_CARDS}

    @extend_schema(request=None, responses=STARTED)
    def post(self, request: Request, pk: int) -> Response:
        """Freeze the draft as the next version of its card. The job's result names the card."""
        return started(actions.start_publishing(self.member, self.draft(pk)))
