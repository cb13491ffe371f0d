"""Background jobs."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.base import Endpoint
from core.jobs import cancel_job
from core.models import Job
from core.roles import Can


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "title",
            "state",
            "progress",
            "note",
            "attempt",
            "result",
            "error",
            "created_at",
            "ended_at",
        ]
        read_only_fields = fields


class JobList(Endpoint):
    needs = {"GET": Can.SIGN_IN}

    @extend_schema(responses=JobSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your background jobs; for an admin, everyone's."""
        return self.paged(Job.objects.visible_to(self.member), JobSerializer)


class JobDetail(Endpoint):
    needs = {"GET": Can.SIGN_IN, "DELETE": Can.SIGN_IN}
    serializer_class = JobSerializer

    def get(self, request: Request, pk: int) -> Response:
        """A job's state and progress, and its result or error once it has ended."""
        return Response(JobSerializer(get_object_or_404(Job.objects.visible_to(self.member), pk=pk)).data)

    @extend_schema(responses=JobSerializer)
    def delete(self, request: Request, pk: int) -> Response:
        """Cancel the job."""
        job = get_object_or_404(Job.objects.visible_to(self.member), pk=pk)
        cancel_job(self.member, job)
        return Response(JobSerializer(job).data)
