"""Using a card: scoring, cut-offs, and checks against a survey."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.jobs import JobSerializer
from core.models import Upload
from core.roles import Can
from scorecard import files
from scorecard.api.cards import CardEndpoint
from scorecard.building.options import SurveyColumnsOptions
from scorecard.checking import start_check
from scorecard.methods.scoring import score_answers
from scorecard.methods.targeting import advise, count_scores
from scorecard.models import CardCheck
from scorecard.options import CutoffOptions, FileCutoffOptions, goal_of


class ScoreSerializer(serializers.Serializer):
    answers = serializers.DictField(write_only=True, help_text="By question.")
    score = serializers.IntegerField(read_only=True, allow_null=True)
    scores = serializers.DictField(child=serializers.IntegerField(), read_only=True)
    likelihoods = serializers.DictField(child=serializers.FloatField(), read_only=True)
    problem = serializers.CharField(read_only=True)


class AnswersFileSerializer(serializers.Serializer):
    file = serializers.FileField()


class FileCutoffSerializer(FileCutoffOptions):
    file = serializers.FileField()
    where = None  # type: ignore[assignment]


class CardCheckSerializer(serializers.ModelSerializer):
    class Meta:
        model = CardCheck
        fields = ["id", "line", "survey", "checksum", "figures", "checked_at"]
        read_only_fields = fields


class StartCheckSerializer(SurveyColumnsOptions):
    upload = serializers.IntegerField(min_value=1, max_value=2**63 - 1, help_text="The uploaded survey's id.")
    recalibrate = serializers.BooleanField(
        default=False, help_text="Also publish a version with the same points and new tables."
    )


class Score(CardEndpoint):
    needs = {"POST": Can.SEE_CARDS}
    serializer_class = ScoreSerializer

    def post(self, request: Request, pk: int) -> Response:
        """Score one household, and store nothing."""
        scored = score_answers(self.card(pk).definition, self.valid(ScoreSerializer)["answers"])
        return Response(ScoreSerializer(scored).data)


class ScoreFile(CardEndpoint):
    needs = {"POST": Can.SEE_CARDS}
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=AnswersFileSerializer,
        responses={(200, "text/csv"): OpenApiTypes.BINARY},
        parameters=[
            OpenApiParameter(
                files.NOTES_HEADER,
                location=OpenApiParameter.HEADER,
                response=[200],
                description="A JSON list of sentences that name the rows and sheets left out.",
            )
        ],
    )
    def post(self, request: Request, pk: int) -> FileResponse:
        """Send a table of answers back with its scores, and store nothing."""
        return files.scored_file(self.card(pk), self.valid(AnswersFileSerializer)["file"])


class Cutoffs(CardEndpoint):
    needs = {"GET": Can.SEE_CARDS, "POST": Can.SEE_CARDS}
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[CutoffOptions], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """Every cut-off and the best one, for the card's survey or for `counts`."""
        definition = self.card(pk).definition
        options = self.valid(CutoffOptions, _joined(request.query_params))
        advice = advise(definition.line(options.get("line")), options.get("counts"), **goal_of(options))
        return Response(advice.as_json())

    @extend_schema(request=FileCutoffSerializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, pk: int) -> Response:
        """The same for a table of your own interviews."""
        card = self.card(pk)
        options = self.valid(FileCutoffSerializer, _joined(request.data))
        line = card.definition.line(options.get("line"))
        frame = files.read_answers(card, options["file"])
        counts, unscored = count_scores(card.definition, line, frame, options.get("weight"))
        advice = advise(line, counts, **goal_of(options))
        return Response(advice.as_json() | {"unscored": unscored, "notes": frame.attrs["notes"]})


def _joined(given: Any) -> dict[str, Any]:
    """A list may come as benefits=3,-2,-1,0 or as a repeated parameter."""
    lists = given.lists() if given else ()
    return {name: values if len(values) > 1 else values[0] for name, values in lists}


class Checks(CardEndpoint):
    needs = {"GET": Can.SEE_CARDS, "POST": Can.BUILD_CARDS}

    @extend_schema(responses=CardCheckSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The card's checks against other surveys."""
        return self.paged(self.card(pk).checks.all(), CardCheckSerializer)

    @extend_schema(request=StartCheckSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Start checking the card against an uploaded survey."""
        card = self.card(pk)
        columns = self.valid(StartCheckSerializer)
        survey = get_object_or_404(Upload.objects.visible_to(self.member), pk=columns.pop("upload"))
        recalibrate = columns.pop("recalibrate")
        return Response(
            JobSerializer(start_check(self.member, card, survey, columns, recalibrate)).data, status=202
        )
