"""Service points, in a tree."""

from collections import defaultdict
from typing import Any, ClassVar

from django.db import models

from core.database.prepared import run_prepared
from core.models.organisation import Owned, ScopedQuerySet
from core.text import fold


def ids_under(roots: str, key: int) -> frozenset[int]:
    """The sites that the query `roots` selects for `key`, and every site below them.

    It is one query, because every submission of an agent needs it.
    """
    below = "SELECT site.id FROM core_site site JOIN found ON site.parent_id = found.id"
    query = f"WITH RECURSIVE found(id) AS ({roots} UNION {below}) SELECT id FROM found"
    return frozenset(site_id for (site_id,) in run_prepared(query, [key]))


class SiteQuerySet(ScopedQuerySet["Site"]):
    site_path = "pk"

    def as_tree(self) -> list[tuple[int, "Site"]]:
        """Each site with its depth, parents before their children."""
        sites = {site.pk: site for site in self}
        children = defaultdict(list)
        for site in sorted(sites.values(), key=lambda site: fold(site.name), reverse=True):
            children[site.parent_id if site.parent_id in sites else None].append(site)
        tree = []
        waiting = [(0, site) for site in children[None]]
        while waiting:
            depth, site = waiting.pop()
            tree.append((depth, site))
            waiting += [(depth + 1, child) for child in children[site.pk]]
        return tree


class Site(Owned):
    code = models.CharField(max_length=100)
    # The code without case or stray spaces. Folding can lengthen text.
    key = models.TextField(editable=False)
    name = models.CharField(max_length=200)
    parent = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.PROTECT, related_name="children"
    )
    needs_review = models.BooleanField(default=False)

    objects: ClassVar = SiteQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "key"], name="one_site_a_code")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = fold(self.code)
        self.name = self.name or self.code
        super().save(*args, **kwargs)

    def ids_within(self) -> frozenset[int]:
        """Its own id, and that of every site below it."""
        return ids_under("SELECT id FROM core_site WHERE id = %s", self.pk)


class FormerCode(models.Model):
    """A code that a site has given up, and that a device which was offline may still send."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="former_codes")
    key = models.TextField()

    def __str__(self) -> str:
        return self.key
