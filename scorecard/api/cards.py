"""Published cards: listing, adding, rewording and downloading them."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.roles import Can
from scorecard import files
from scorecard.actions.cards import delete_card, publish_card
from scorecard.api.base import CardEndpoint
from scorecard.methods.card import Card as Definition
from scorecard.methods.importing import import_card
from scorecard.methods.rewording import reword
from scorecard.models import Card
from scorecard.options import ImportOptions, PrintOptions, RewordOptions, TypedCardOptions, named, typed


class CardSummarySerializer(serializers.ModelSerializer):
    class Meta:
        model = Card
        fields = ["id", "name", "version", "method", "question_count", "line_count", "c", "published_at"]
        read_only_fields = fields


class CardSerializer(CardSummarySerializer):
    card = serializers.SerializerMethodField(help_text="The card file.")

    class Meta(CardSummarySerializer.Meta):
        fields = [*CardSummarySerializer.Meta.fields, "card"]

    def get_card(self, card: Card) -> dict[str, Any]:
        return card.definition.to_dict()


def _preview_field() -> serializers.BooleanField:
    return serializers.BooleanField(
        default=False, help_text='Answer 200 with only "card", and publish nothing.'
    )


class CardImportSerializer(ImportOptions):
    file = serializers.FileField()
    lookup = serializers.FileField(required=False)
    preview = _preview_field()


class TypedCardSerializer(TypedCardOptions):
    preview = _preview_field()


class PublishingEndpoint(CardEndpoint):
    def published(self, definition: Definition, preview: bool = False) -> Response:
        if preview:
            return Response({"card": definition.to_dict()})
        card = publish_card(self.member, self.member.organisation, definition)
        return Response(CardSerializer(card).data, status=201)


class CardList(PublishingEndpoint):
    needs = {"GET": Can.SEE_CARDS, "POST": Can.IMPORT_CARDS}

    @extend_schema(responses=CardSummarySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every version of every card."""
        return self.paged(Card.objects.visible_to(self.member), CardSummarySerializer)

    @extend_schema(request=OpenApiTypes.OBJECT, responses={201: CardSerializer})
    def post(self, request: Request) -> Response:
        """Publish a card file. Sending the same one again gives the same version."""
        return self.published(Definition.from_dict(request.data))


class CardDetail(CardEndpoint):
    needs = {"GET": Can.SEE_CARDS, "DELETE": Can.IMPORT_CARDS}
    serializer_class = CardSerializer

    def get(self, request: Request, pk: int) -> Response:
        """One version, with its card file."""
        return Response(CardSerializer(self.card(pk)).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Delete a version that no programme has used."""
        delete_card(self.member, self.card(pk))
        return Response(status=204)


class CardImport(PublishingEndpoint):
    needs = {"POST": Can.IMPORT_CARDS}
    parser_classes = [MultiPartParser]

    @extend_schema(request=CardImportSerializer, responses={201: CardSerializer, 200: OpenApiTypes.OBJECT})
    def post(self, request: Request) -> Response:
        """Import an IPA workbook, tables of points and likelihoods, or a card file."""
        options = self.valid(CardImportSerializer)
        definition = import_card(*files.card_sources(options), options.get("card"))
        return self.published(named(definition, options), options["preview"])


class TypedCard(PublishingEndpoint):
    needs = {"POST": Can.IMPORT_CARDS}

    @extend_schema(request=TypedCardSerializer, responses={201: CardSerializer, 200: OpenApiTypes.OBJECT})
    def post(self, request: Request) -> Response:
        """Make a card from typed text."""
        options = self.valid(TypedCardSerializer)
        return self.published(typed(options), options["preview"])


class CardVersions(PublishingEndpoint):
    needs = {"POST": Can.IMPORT_CARDS}

    @extend_schema(request=RewordOptions, responses={201: CardSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Publish a new version with other wording, guidance or a translation."""
        return self.published(reword(self.card(pk).definition, **self.valid(RewordOptions)))


class CardPdf(CardEndpoint):
    needs = {"GET": Can.SEE_CARDS}

    @extend_schema(parameters=[PrintOptions], responses={(200, "application/pdf"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The paper card."""
        return files.card_pdf(self.card(pk), self.valid(PrintOptions, request.query_params))
