"""What a file's columns can supply, and the names that people and other tools give them."""

import re
from dataclasses import dataclass, replace

from core.text import unaccented


def bare(name: str) -> str:
    """A name without case, accents, spaces or punctuation: "HH-ID" and "hh_id" are the same."""
    return re.sub(r"[\W_]+", "", unaccented(name))


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    # Its other names, the likeliest first.
    synonyms: str = ""
    # Whether "group/name" counts in a form server's export. "crop/weight" is not a sampling weight.
    in_groups: bool = False

    @property
    def names(self) -> list[str]:
        return [bare(name) for name in (self.name, *self.synonyms.split())]


HOUSEHOLD_NAMES = """household_code household_id household_number household_no hhid hh_code hh_no
    client_id client_code client_number client_no customer_id customer_number customer_no
    beneficiary_id participant_id"""
# Where a row has no date, the later of these stand in for it.
DATE_NAMES = """interview_date date_of_interview survey_date date_of_survey visit_date date_of_visit fecha
    today start starttime end endtime submissiondate submission_time"""
VILLAGE_NAMES = "village villagename community"


def _dates_of(events: str) -> str:
    """Offices write "Exit date", "Date of exit", "Date exited" or "Exited on"."""
    return " ".join(f"date_{event} {event}_on {event}_date date_of_{event}" for event in events.split())


SITE = Field("site", "Site", "site_code site_id site_name branch branch_code branch_name office", True)
HOUSEHOLD_UUID = Field("household_uuid", "Household UUID")
DETAILS = (
    Field("name", "Name", "full_name client_name customer_name household_name head_name respondent_name"),
    Field("first_name", "First name", "given_name"),
    Field("last_name", "Last name", "surname family_name"),
    Field("phone", "Phone", "phone_number phone_no telephone mobile mobile_number mobile_no"),
    Field("address", "Address"),
    Field("position", "GPS position", "gps geopoint gps_location"),
    Field("latitude", "Latitude", "gps_latitude position_latitude household_latitude lat", True),
    Field("longitude", "Longitude", "gps_longitude position_longitude household_longitude lon lng", True),
)
INTERVIEW_FIELDS = (
    Field("id", "Interview id", "interview_id meta/rootUuid KEY _uuid meta/instanceID instanceID"),
    Field("household", "Household code", HOUSEHOLD_NAMES, True),
    Field("date", "Date", DATE_NAMES, True),
    Field("size", "Household size", "household_size hhsize household_count family_size", True),
    SITE,
    Field(
        "agent",
        "Agent",
        "enumerator enumerator_name enum_name interviewer interviewer_name "
        "username _submitted_by SubmitterName",
        True,
    ),
    Field("score", "Score, where there are no answers", "ppi_score poverty_score total_score"),
    Field("round", "Round"),
    Field("weight", "Sampling weight", "sampling_weight"),
    Field("card", "Card version"),
    Field("kind", "Kind of visit"),
    Field("consent", "Consent", in_groups=True),
    Field("duration", "Seconds taken"),
    Field("checks", "Id that a back-check repeats"),
    Field("review", "Review state", "ReviewState _validation_status review_status"),
    HOUSEHOLD_UUID,
    *DETAILS,
)
HOUSEHOLD_FIELDS = (
    Field(
        "household",
        "Household code",
        f"code {HOUSEHOLD_NAMES} member_id member_no member_number cif id",
    ),
    replace(SITE, synonyms=f"{SITE.synonyms} {VILLAGE_NAMES}"),
    Field("parent", "Region that the site is in", "district region province"),
    Field(
        "joined",
        "Date of joining",
        _dates_of("joined join joining activation activated enrolment enrollment enrolled")
        + f" {_dates_of('registration registered')} member_since client_since"
        + f" {_dates_of('opened opening')} start_date",
    ),
    Field(
        "left",
        "Date of leaving",
        _dates_of("left leaving exit exited dropout dropped_out closed closing closure") + " end_date",
    ),
    HOUSEHOLD_UUID,
    *DETAILS,
)

# Evaluators see attributes, so a column that may identify someone becomes one only when a person says so.
PERSONAL_WORDS = re.compile(
    r"name|\bnom|apellido|phone|\btel\b|telefono|mobile|contact|mail|address|adresse|direccion|street"
    r"|birth|\bdob\b|passport|national.?id|\bn?id\b|\bid.?(no|num)|account|\bgps|latitude|longitude"
    r"|spouse|\bkin\b|guarantor|\bnotes?\b|comment|remark"
)
NAMED_THINGS = re.compile(r"(product|branch|group|village|district|region|programm?e?|centre|center).?name")


def looks_personal(column: str) -> bool:
    words = unaccented(column).replace("_", " ")
    return bool(PERSONAL_WORDS.search(NAMED_THINGS.sub("", words)))
