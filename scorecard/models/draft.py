"""Cards in the making."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

from django.db import models
from django.urls import reverse

from core.cache import RefreshingCache
from core.models import Job, Owned, ScopedQuerySet, User
from scorecard.methods.building.workbench.plan import Plan
from scorecard.models.card import Card

if TYPE_CHECKING:
    from scorecard.methods.building.workbench.bench import Bench

_benches = RefreshingCache["Bench"](size_of=lambda _: 1, most_size=2, most_keys=2)


class DraftQuerySet(ScopedQuerySet["Draft"]):
    def visible_to(self, user: User) -> Self:
        return super().visible_to(user).defer("prepared")


class Draft(Owned):
    survey = models.CharField(max_length=255)
    checksum = models.CharField(max_length=64)
    options = models.JSONField()
    # The survey as levels and outcomes. It holds no names or other free text.
    prepared = models.BinaryField()
    prepared_digest = models.CharField(max_length=64)
    # The plan now, and before each step that can still be undone.
    decisions = models.JSONField()
    history = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=0)
    card = models.ForeignKey(Card, null=True, on_delete=models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    saved_at = models.DateTimeField(auto_now=True)

    objects: ClassVar = DraftQuerySet.as_manager()

    def __str__(self) -> str:
        return self.plan.name

    def get_absolute_url(self) -> str:
        return reverse("scorecard:draft", args=[self.pk])

    @property
    def plan(self) -> Plan:
        return Plan.from_dict(self.decisions)

    @cached_property
    def bench(self) -> "Bench":
        """Made once in each process, for the last few surveys used."""
        from scorecard.methods.building.workbench.bench import Bench
        from scorecard.methods.building.workbench.storage import unpack_survey

        return _benches.get(
            self.prepared_digest, lambda kept: kept or Bench(unpack_survey(bytes(self.prepared)))
        )
