"""Uploaded files live in the database, so that every machine and every backup has them."""

import io
from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.db import models

from core.models.organisation import Owned, ScopedQuerySet
from core.models.user import User
from core.roles import Can

if TYPE_CHECKING:
    import pandas as pd


class UploadQuerySet(ScopedQuerySet["Upload"]):
    def visible_to(self, user: User) -> Self:
        """A file can hold anything, names included, so only its owner and admins can use it."""
        uploads = super().visible_to(user)
        return uploads if user.can(Can.ADMINISTER) else uploads.filter(uploaded_by=user)


class Upload(Owned):
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    size = models.BigIntegerField()
    uploaded_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(auto_now_add=True)
    # What `read_table` must be told since rows were taken out, unless the caller says otherwise.
    reading = models.JSONField(default=dict, db_default={})

    objects: ClassVar = UploadQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def content(self) -> bytes:
        whole = io.BytesIO()
        whole.writelines(self.pieces.order_by("pk").values_list("content", flat=True).iterator(1))
        return whole.getvalue()

    def table(self, **reading: Any) -> "pd.DataFrame":
        from core.tables import read_table

        unstated = {option: value for option, value in self.reading.items() if not reading.get(option)}
        return read_table(self.content, self.name, **reading | unstated)


class UploadPiece(models.Model):
    """Files are stored in pieces: on its way to the database, a value takes up to ten times its size."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"Piece {self.pk}"
