from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from core.actions.sites import find_sites, save_site
from core.api.base import Endpoint
from core.models import Site
from core.roles import Can


class SiteSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    code = serializers.CharField(max_length=100)
    name = serializers.CharField(max_length=200, required=False)
    part_of = serializers.CharField(
        source="parent.code", required=False, allow_null=True, help_text="The code of the site above."
    )
    needs_review = serializers.BooleanField(read_only=True)


class SiteEndpoint(Endpoint):
    serializer_class = SiteSerializer

    def save(self, site: Site, given: dict[str, Any]) -> dict[str, Any]:
        site.code = given.get("code", site.code)
        site.name = given.get("name", site.name)
        if "parent" in given:
            code = given["parent"]["code"]
            site.parent = find_sites(site.organisation, [code])[0] if code else None
        return SiteSerializer(save_site(self.member, site)).data


class SiteList(SiteEndpoint):
    needs = {"GET": Can.SIGN_IN, "POST": Can.ADMINISTER}

    @extend_schema(responses=SiteSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The sites that you may see."""
        return self.paged(Site.objects.visible_to(self.member).select_related("parent"), SiteSerializer)

    def post(self, request: Request) -> Response:
        """Add a site."""
        site = Site(organisation=self.member.organisation)
        return Response(self.save(site, self.valid(SiteSerializer)), status=201)


class SiteDetail(SiteEndpoint):
    needs = {"PATCH": Can.ADMINISTER}

    def patch(self, request: Request, pk: int) -> Response:
        """Rename or move a site. It then needs no review."""
        site = get_object_or_404(Site.objects.visible_to(self.member), pk=pk)
        return Response(self.save(site, self.valid(SiteSerializer, partial=True)))
