"""A study's assignment as a table: read from one, and written to one."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from core import tables
from core.errors import InputError
from core.tables.lookup import table_name
from core.text import fold, quoted, suggest
from evaluation.models import Study
from evaluation.studies.actions import Allocation
from evaluation.studies.roster import Member, Placement, Roster

COLUMNS = ("household", "household_uuid", "site", "arm", "stratum")
# An arm's place in the study's list, and a stratum.
Place = tuple[int, str]


def assignment_table(study: Study) -> pd.DataFrame:
    fields = ("household__code", "household__uuid", "site__code", "arm", "stratum")
    rows = [
        (code, uuid.hex, site or "", study.arms[arm], stratum or "No stratum")
        for code, uuid, site, arm, stratum in study.assignments.order_by("pk").values_list(*fields)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def read_assignment(study: Study, frame: pd.DataFrame) -> Allocation:
    """The table has `arm`, perhaps `stratum`, and `site` or `household`. Whoever it omits takes no part."""
    roster = Roster(study)
    has_uuids = not study.by_site and tables.has_column(frame, "household_uuid")
    for column in ("arm", "household_uuid" if has_uuids else study.unit):
        tables.find_column(frame, column)
    places: dict[int, Place] = {}
    for row, key, place in _rows(roster, frame):
        if places.setdefault(key, place) != place:
            raise InputError(
                f"{row}: this {study.unit} is listed earlier with another arm or stratum.", "file"
            )

    assignments, start = [], study.baseline.start
    for member in roster.standing:
        # A site's former households were never part of the study, and must not count as lost.
        if study.by_site and start and member.left and member.left < start:
            continue
        listed = [site for site in roster.lineage[member.site] if site in places] if study.by_site else []
        if len(listed) > 1:
            outer, inner = (quoted(roster.names[site]) for site in listed[:2])
            raise InputError(
                f"The site {inner} lies within {outer}, and both are listed. List only one.", "file"
            )
        if listed or (not study.by_site and member.pk in places):
            arm, stratum = places[listed[0] if listed else member.pk]
            site = listed[0] if listed else member.site
            assignments.append(Placement(household_id=member.pk, arm=arm, stratum=stratum, site_id=site))
    return Allocation(assignments, roster.paths(assignments))


def _texts(frame: pd.DataFrame, column: str) -> list[str]:
    if not tables.has_column(frame, column):
        return [""] * len(frame)
    codes, texts = tables.distinct(frame, column)
    return np.array(texts, dtype=object)[codes].tolist()


def _rows(roster: Roster, frame: pd.DataFrame) -> Iterator[tuple[str, int, Place]]:
    """Each row's name for messages, the key of its site or household, and its place."""
    study = roster.study
    arms = {fold(arm): index for index, arm in enumerate(study.arms)}
    sites = {fold(name): pk for pk, name in roster.names.items()} | {
        site.key: pk for pk, site in roster.sites.items()
    }
    households: defaultdict[str, list[Member]] = defaultdict(list)
    for member in roster.records:
        households[member.key].append(member)
        households[member.uuid.hex].append(member)
    strata: dict[str, str] = {}
    for number, code, uuid, site, arm, stratum in zip(
        frame.index, *(_texts(frame, name) for name in COLUMNS), strict=True
    ):
        row = f"{table_name(frame)}, row {number}"
        if fold(arm) not in arms:
            raise InputError(f"{row}: the study has no arm {quoted(arm)}. {suggest(arm, study.arms)}", "file")
        if "\0" in stratum:
            raise InputError(f"{row}: the stratum is not text.", "file")
        place = arms[fold(arm)], strata.setdefault(fold(stratum), stratum.strip())
        if not study.by_site:
            namesakes = households[fold(uuid.replace("-", "") or code)]
            yield row, _household(roster, namesakes, sites.get(fold(site)), row, uuid or code), place
        elif fold(site) in sites:
            yield row, sites[fold(site)], place
        else:
            known = [each.code for each in roster.sites.values()]
            raise InputError(f"{row}: there is no site {quoted(site)}. {suggest(site, known)}", "file")


def _household(roster: Roster, namesakes: list[Member], site: int | None, row: str, code: str) -> int:
    if not namesakes:
        raise InputError(f"{row}: the programme has no household {quoted(code)}. Import it first.", "file")
    families = {member.merged_into or member.pk for member in namesakes}
    if len(families) > 1:
        families = {
            member.merged_into or member.pk for member in namesakes if site in roster.lineage[member.site]
        }
    if len(families) != 1:
        raise InputError(
            f"{row}: several households have the code {quoted(code)}. Add a site or household_uuid column.",
            "file",
        )
    return families.pop()
