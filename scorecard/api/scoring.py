"""Scoring one household, or a file of them."""

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.options import sheet_field
from core.roles import Can
from scorecard import files
from scorecard.api.base import CardEndpoint
from scorecard.methods.scoring import score_answers


class ScoreSerializer(serializers.Serializer):
    answers = serializers.DictField(write_only=True, help_text="By question.")
    score = serializers.IntegerField(read_only=True, allow_null=True)
    scores = serializers.DictField(child=serializers.IntegerField(), read_only=True)
    likelihoods = serializers.DictField(child=serializers.FloatField(), read_only=True)
    problem = serializers.CharField(read_only=True)


class AnswersFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    sheet = sheet_field()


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
        return files.scored_file(self.card(pk), self.valid(AnswersFileSerializer))
