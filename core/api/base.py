"""The base of every API view."""

from typing import Any, ClassVar, cast

from django.db.models import QuerySet
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from core import limits
from core.models import User
from core.roles import Can
from core.web.throttle import check_rate


class Endpoint(GenericAPIView):
    # By HTTP method. A tuple means any one of them.
    needs: ClassVar[dict[str, Can | tuple[Can, ...]]] = {}
    rate: ClassVar[tuple[str, int]] = ("requests", limits.REQUESTS_A_MINUTE)

    @property
    def member(self) -> User:
        return cast(User, self.request.user)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """An endpoint has one kind of reply, so a client that asks a download for text/csv is not refused."""
        renderer = self.get_renderers()[0]
        return renderer, renderer.media_type

    def check_throttles(self, request: Request) -> None:
        if request.user.is_authenticated:
            check_rate(self.member, *self.rate)

    def valid(self, declared: type[BaseSerializer], data: Any = None, **arguments: Any) -> dict[str, Any]:
        """The request's body, or else `data`, as `declared` reads it."""
        serializer = declared(data=self.request.data if data is None else data, **arguments)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def paged(self, rows: QuerySet, shown_as: type[BaseSerializer]) -> Response:
        page = shown_as(self.paginate_queryset(rows), many=True, context=self.get_serializer_context())
        return self.get_paginated_response(page.data)
