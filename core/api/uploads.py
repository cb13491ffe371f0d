"""Stored files."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.actions.uploads import UPLOADERS, delete_upload, save_upload
from core.api.base import Endpoint
from core.models import Upload


class UploadSerializer(serializers.ModelSerializer):
    file = serializers.FileField(write_only=True)

    class Meta:
        model = Upload
        fields = ["id", "name", "size", "sha256", "uploaded_at", "file"]
        read_only_fields = ["name", "size", "sha256"]


class UploadList(Endpoint):
    needs = {"GET": UPLOADERS, "POST": UPLOADERS}
    parser_classes = [MultiPartParser]
    serializer_class = UploadSerializer

    @extend_schema(responses=UploadSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your own files; for an admin, everyone's."""
        return self.paged(Upload.objects.visible_to(self.member), UploadSerializer)

    def post(self, request: Request) -> Response:
        """Store a file. Builds, imports and analyses then name it by its id."""
        upload = save_upload(self.member, self.valid(UploadSerializer)["file"])
        return Response(UploadSerializer(upload).data, status=201)


class UploadDetail(Endpoint):
    needs = {"DELETE": UPLOADERS}
    serializer_class = UploadSerializer

    def delete(self, request: Request, pk: int) -> Response:
        """Cards and drafts made from the file stay. An analysis's file cannot be deleted."""
        delete_upload(self.member, get_object_or_404(Upload.objects.visible_to(self.member), pk=pk))
        return Response(status=204)
