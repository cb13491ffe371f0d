"""Large exports, between the job that makes them and their download."""

from django.db import models
from django.utils import timezone

from core.models import Job
from fieldwork.models.programmes import Programme


class ExportPiece(models.Model):
    """A piece of the job's file. It is no `Upload`, because not even an admin may use it."""

    programme = models.ForeignKey(Programme, models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    content = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Piece {self.pk}"
