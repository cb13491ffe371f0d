"""What a card's pages share."""

from typing import Any

from django.shortcuts import get_object_or_404

from core.web.access import MemberRequest
from scorecard.charts.lines import likelihood_chart
from scorecard.methods.card import Card as Definition
from scorecard.methods.card import Line
from scorecard.models import Card
from scorecard.tables import likelihood_rows


def get_card(request: MemberRequest, pk: int) -> Card:
    return get_object_or_404(Card.objects.visible_to(request.user), pk=pk)


def card_context(request: MemberRequest, card: Card, tab: str) -> dict[str, Any]:
    """What scorecard/card_base.html needs."""
    versions = Card.objects.visible_to(request.user).filter(name=card.name).order_by("-version")
    line = card.definition.line(request.GET.get("line"))
    return {"card": card, "definition": card.definition, "line": line, "versions": list(versions), "tab": tab}


def content_context(definition: Definition, line: Line, language: str = "") -> dict[str, Any]:
    """What scorecard/parts/content.html needs to show a card, published or not."""
    questions = [
        {
            "question": question,
            "text": question.text_in(language),
            "guidance": question.guidance_in(language),
            "answers": [
                (answer.letter, answer.label_in(language), value)
                for answer, value in zip(question.answers, points, strict=True)
            ],
        }
        for question, points in zip(definition.questions, line.points, strict=True)
    ]
    return {
        "definition": definition,
        "line": line,
        "language": language if language in definition.languages else definition.languages[0],
        "questions": questions,
        "likelihood_chart": likelihood_chart(line, with_table=False),
        "likelihoods": likelihood_rows(line),
    }
