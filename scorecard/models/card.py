"""Published cards, which never change, and their checks against later surveys."""

from functools import cached_property
from typing import Any, ClassVar, Self

import msgspec
from django.db import models
from django.urls import reverse

from core.cache import RefreshingCache
from core.models import Job, Owned, ScopedQuerySet, User
from scorecard.methods.card import Card as Definition
from scorecard.methods.figures import Accuracy

_ORIGINS = {
    "default": "Built from a survey",
    "classic": "Built by the classic recipe",
    "recalibrated": "Recalibrated",
    "imported": "Imported",
    "typed": "Typed in",
}
_definitions = RefreshingCache[Definition](size_of=lambda _: 1, most_size=64, most_keys=64)


class CardQuerySet(ScopedQuerySet["Card"]):
    def visible_to(self, user: User) -> Self:
        return super().visible_to(user).defer("content")

    def latest_versions(self) -> Self:
        newer = Card.objects.filter(
            organisation=models.OuterRef("organisation"),
            name=models.OuterRef("name"),
            version__gt=models.OuterRef("version"),
        )
        return self.filter(~models.Exists(newer))


class Card(Owned):
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField()
    # The card file as text, since a JSON column would reorder its keys.
    content = models.TextField()
    digest = models.CharField(max_length=64)
    # Copied from the content, so that lists need not read it.
    method = models.CharField(max_length=40)
    question_count = models.PositiveSmallIntegerField()
    line_count = models.PositiveSmallIntegerField()
    c = models.FloatField(null=True)
    published_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    published_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar = CardQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organisation", "name", "version"], name="card_version_once"),
        ]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A published card never changes. Publish a new version.")
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("scorecard:card", args=[self.pk])

    @property
    def origin(self) -> str:
        return _ORIGINS.get(self.method, self.method)

    @cached_property
    def definition(self) -> Definition:
        """Read once in each process. The digest is the key because a restore can reuse ids."""
        return _definitions.get(self.digest, lambda kept: kept or Definition.from_json(self.content))


class CardCheck(models.Model):
    """How one line of a card fared on a survey that it was not made from."""

    card = models.ForeignKey(Card, on_delete=models.PROTECT, related_name="checks")
    line = models.CharField(max_length=200)
    survey = models.CharField(max_length=255)
    checksum = models.CharField(max_length=64)
    options = models.JSONField()
    figures = models.JSONField()
    job = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    checked_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.card} against {self.survey}"

    def get_absolute_url(self) -> str:
        return reverse("scorecard:card_check", args=[self.card_id, self.pk])

    @cached_property
    def accuracy(self) -> Accuracy:
        return msgspec.convert(self.figures, Accuracy)
