"""Imported files, and what is remembered from one to the next."""

from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.models import Job, ScopedQuerySet, Upload, User
from core.roles import Can
from fieldwork.models.programmes import Programme


class ImportKind(models.TextChoices):
    INTERVIEWS = "interviews"
    HOUSEHOLDS = "households", "Client list"


class ImportQuerySet(ScopedQuerySet["Import"]):
    organisation_path = "programme__organisation"

    def visible_to(self, user: User) -> Self:
        """A file may name families of any site, so a supervisor sees only their own."""
        imports = super().visible_to(user).defer("rejected_file", "preview")
        return imports if user.can(Can.RUN_PROGRAMMES) else imports.filter(author=user)


class Import(models.Model):
    programme = models.ForeignKey(Programme, models.CASCADE, related_name="imports")
    kind = models.CharField(max_length=10, choices=ImportKind)
    name = models.CharField(max_length=255)
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, blank=True, related_name="+")  # until done
    options = models.JSONField(default=dict, blank=True)
    # Of a large file under these options. JSON as text, since PostgreSQL's JSON cannot hold every cell.
    preview = models.TextField(blank=True, default="")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    result = models.JSONField(default=dict, blank=True)  # counts, notes and the first reasons for rejection
    rejected_file = models.BinaryField(default=b"", blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # null for a command
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = ImportQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("fieldwork:import", args=[self.programme.slug, self.pk])

    @property
    def has_started(self) -> bool:
        """Not if its job failed or was cancelled."""
        return bool(self.finished_at or (self.job and self.job.is_open))

    @property
    def counts(self) -> list[tuple[str, int]]:
        """In reading order, which PostgreSQL does not keep."""
        counts = self.result.get("counts", {})
        return [
            (name, counts[name])
            for name in ("added", "revised", "updated", "unchanged", "rejected")
            if name in counts
        ]


class ImportMapping(models.Model):
    """The columns and answers that people chose against the automatic match."""

    programme = models.ForeignKey(Programme, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=ImportKind)
    choices = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["programme", "kind"], name="one_import_mapping")]

    def __str__(self) -> str:
        return f"Mapping for {self.kind}"


class IdLink(models.Model):
    """Leads from a digest that recognises an imported row to an id that it has had.

    For Kobo, that is from what an edit leaves the same to the first id. For a row that came without an id,
    it is from its key to the id that a later file gave it.
    """

    programme = models.ForeignKey(Programme, models.CASCADE, related_name="+", db_index=False)
    mark = models.CharField(max_length=24)
    client_id = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mark", "programme"], name="one_id_link")]

    def __str__(self) -> str:
        return self.client_id
