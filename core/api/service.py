"""The audit log, the service's status, and the API's own description."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.authentication import BearerAuthentication
from core.api.base import Endpoint
from core.models import AuditEntry
from core.roles import Can
from core.status import service_status
from core.web.access import public


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


schema = public(SpectacularAPIView.as_view(authentication_classes=[]))


class AuditEntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "actor", "action", "subject_kind", "subject_id", "details"]


class AuditLog(Endpoint):
    needs = {"GET": Can.ADMINISTER}

    @extend_schema(responses=AuditEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Who changed or took what, oldest first."""
        return self.paged(AuditEntry.objects.visible_to(self.member), AuditEntrySerializer)


class ServiceStatus(Endpoint):
    needs = {"GET": Can.ADMINISTER}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """Living workers and waiting jobs by queue, and the last backup."""
        return Response(asdict(service_status()))
