"""What analytics changes: cut-offs and random samples."""

from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analytics.figures.filters import Period
from analytics.figures.planning import listed_households
from analytics.figures.portfolio import Portfolio
from analytics.figures.targeting import version_for
from analytics.methods.sampling import Allocation, draw_in_two_stages, draw_sample
from core import audit, limits
from core.errors import InputError
from core.models import User
from core.wording import counted
from fieldwork.actions.programmes import hold
from fieldwork.actions.visits import save_visits
from fieldwork.models import Cutoff, Draw, Programme, Purpose


def record_cutoff(
    actor: User,
    programme: Programme,
    *,
    score: int | None,
    reason: str,
    line: str = "",
    card: int | None = None,
    decided_on: date | None = None,
    basis: dict[str, object] | None = None,
) -> Cutoff:
    """Decide to serve those who score up to `score`. None withdraws the cut-off."""
    shared = version_for(Portfolio(programme), line, card)
    today = timezone.localdate()
    if decided_on and (decided_on - today).days > 1:
        raise InputError("A decision cannot be dated in the future.", "decided_on")
    with transaction.atomic():
        cutoff = Cutoff.objects.create(
            programme=programme,
            version=shared.versions[0].row,
            line=shared.lines[0].name,
            score=score,
            reason=reason,
            basis=basis or {},
            decided_on=decided_on or today,
            decided_by=actor,
        )
        audit.record(actor, "record_cutoff", cutoff, programme=programme.pk, score=score)
    return cutoff


def samples_open_to(user: User) -> QuerySet[Draw]:
    draws = Draw.objects.filter(programme__in=Programme.objects.visible_to(user), purpose=Purpose.SAMPLE)
    return draws.select_related("round", "programme").order_by("-pk")


def draw_households(
    actor: User,
    programme: Programme,
    *,
    n: int,
    allocation: Allocation,
    seed: int,
    round: str = "",
    sites: int | None = None,
) -> Draw:
    """Draw a sample of the listed households. It becomes agents' lists, and weights its interviews."""
    if n > limits.SAMPLE_HOUSEHOLDS:
        raise InputError(f"A sample holds at most {limits.SAMPLE_HOUSEHOLDS:,} households.", "n")
    portfolio = Portfolio(programme)
    position = portfolio.window(Period(round)).round
    for_round = None if position is None else portfolio.rounds[position]
    listed = listed_households(portfolio)
    if not len(listed):
        raise InputError("The programme lists no households yet. Import its client list first.")
    site = portfolio.households.site.take(listed)
    design: dict[str, object]
    if sites is None:
        sample, design = draw_sample(site, n, allocation, seed), {"allocation": allocation}
    elif site.all():
        sample, design = draw_in_two_stages(site, n, sites, seed), {"sites": sites}
    else:
        without = counted(int((site == 0).sum()), "listed household")
        raise InputError(f"To draw sites, first give a site to the {without} without one.", "sites")
    keys = portfolio.households.pk.take(listed.take(sample.rows)).tolist()

    with transaction.atomic():
        hold(programme)
        programme.new_edition()
        if for_round and programme.draws.filter(purpose=Purpose.SAMPLE, round=for_round).exists():
            raise InputError(f"{for_round.name} has a sample already. Withdraw it to draw another.", "round")
        options = {"n": len(keys), **design, "listed": len(listed)}
        draw = Draw.objects.create(
            programme=programme,
            purpose=Purpose.SAMPLE,
            round=for_round,
            seed=seed,
            options=options,
            author=actor,
        )
        pairs = zip(keys, sample.weights.tolist(), strict=True)
        save_visits([{"draw_id": draw.pk, "household_id": key, "weight": w} for key, w in pairs])
        audit.record(actor, "draw_sample", draw, programme=programme.pk, seed=seed, **options)
    return draw


@transaction.atomic
def withdraw_sample(actor: User, draw: Draw) -> None:
    """Take a sample off agents' lists. Its interviews stay, without its weights."""
    audit.record(actor, "withdraw_sample", draw, programme=draw.programme_id, seed=draw.seed, **draw.options)
    draw.programme.new_edition()
    draw.delete()
