"""Households, their personal details, and merges."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone

from core.models import ScopedQuerySet, Site
from fieldwork.models.programmes import Programme

# For a row that has a `household`: the id of the record that stands for it.
FAMILY = Coalesce("household__merged_into", "household", output_field=models.BigIntegerField())


class HouseholdQuerySet(ScopedQuerySet["Household"]):
    organisation_path = "programme__organisation"
    site_path = "site"


class Household(models.Model):
    # Only keys that a query starts from are indexed, and only the link from interview to household is
    # checked by the database: each index and check is paid for on every row of a large import.
    programme = models.ForeignKey(
        Programme, models.PROTECT, related_name="households", db_index=False, db_constraint=False
    )
    uuid = models.UUIDField(default=uuid.uuid4)
    code = models.CharField(max_length=200)
    key = models.TextField()  # fold(code)
    site = models.ForeignKey(
        Site, models.PROTECT, null=True, blank=True, related_name="+", db_index=False, db_constraint=False
    )
    joined = models.DateField(null=True, blank=True)
    left = models.DateField(null=True, blank=True)
    attributes = models.JSONField(default=dict, blank=True)  # {name: text}
    # Its code was already taken, or came from ODK though the list is complete, and nobody has checked yet.
    flagged = models.BooleanField(default=False)
    # The household that stands for this one now: always the end of a chain of merges, never a middle link.
    # Interviews keep pointing here, which is what lets a merge be undone.
    merged_into = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False, db_constraint=False
    )
    stamp = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    objects = HouseholdQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["uuid", "programme"], name="household_uuid")]
        indexes = [
            models.Index(fields=["key", "programme"], name="household_key"),
            models.Index(fields=["programme", "stamp"], name="household_stamp"),
            models.Index(fields=["programme"], condition=Q(flagged=True), name="household_flagged"),
            models.Index(
                fields=["merged_into"], condition=Q(merged_into__isnull=False), name="household_merged"
            ),
        ]

    def __str__(self) -> str:
        return self.code

    def get_absolute_url(self) -> str:
        return reverse("fieldwork:household", args=[self.programme.slug, self.uuid])

    @property
    def standing(self) -> "Household":
        """The record that counts for this family."""
        return self.merged_into or self

    def with_merged(self) -> HouseholdQuerySet:
        """Every record of this family: the household that stands, and those merged into it."""
        standing = self.merged_into_id or self.pk
        return Household.objects.filter(Q(pk=standing) | Q(merged_into=standing))


class PersonalDetails(models.Model):
    """What identifies a family. Kept apart, so that a query shows it only by asking for it."""

    household = models.OneToOneField(Household, models.CASCADE, primary_key=True, related_name="details")
    name = models.CharField(max_length=200, blank=True)
    phone = models.CharField(max_length=200, blank=True)
    address = models.CharField(max_length=500, blank=True)
    latitude = models.FloatField(null=True, blank=True)
    longitude = models.FloatField(null=True, blank=True)
    accuracy = models.FloatField(null=True, blank=True)  # metres
    members = models.JSONField(default=list, blank=True)  # the roster: [{"name", "age", ...}]
    # The id of the interview that gave each, if one did. They follow it to another household.
    position_from = models.TextField(blank=True)
    members_from = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Details of household {self.pk}"


class Merge(models.Model):
    """A supervisor's finding that `source` is the same family as `target`."""

    source = models.ForeignKey(Household, models.CASCADE, related_name="merges")
    target = models.ForeignKey(Household, models.CASCADE, related_name="+")
    reason = models.TextField(max_length=2000)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["source"], condition=Q(undone_at=None), name="merged_once")
        ]

    def __str__(self) -> str:
        return f"Merge {self.pk}"
