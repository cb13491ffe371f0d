"""What the endpoints of cards and drafts share."""

from rest_framework.generics import get_object_or_404
from rest_framework.response import Response

from core.api.base import Endpoint
from core.api.jobs import JobSerializer
from core.models import Job, Upload
from scorecard.models import Card

STARTED = {202: JobSerializer}


def started(job: Job) -> Response:
    return Response(JobSerializer(job).data, status=202)


class CardEndpoint(Endpoint):
    def card(self, pk: int) -> Card:
        return get_object_or_404(Card.objects.visible_to(self.member), pk=pk)

    def survey(self, pk: int) -> Upload:
        return get_object_or_404(Upload.objects.visible_to(self.member), pk=pk)
