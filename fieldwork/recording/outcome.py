from dataclasses import dataclass, field
from typing import Any

from core.errors import InputError
from fieldwork.definition import Version

ERASED = "This household's data was erased on request, so it cannot be stored again."


@dataclass(slots=True)
class Outcome:
    """What became of one item: added, revised, updated, unchanged, conflict, invalid, erased or kept."""

    id: str | None
    status: str
    errors: dict[str, str] = field(default_factory=dict)
    kept: bool = False  # it waits for a supervisor
    version: Version | None = None
    score: int | None = None
    packed_scores: str = ""
    problem: str = ""
    household_uuid: str | None = None
    overruled: bool = False  # another revision counts in its place, or a stored date of leaving

    @property
    def acknowledged(self) -> bool:
        """Whether a device may let go of it: it is on disk, or must never be."""
        return self.status != "invalid" or self.kept

    @property
    def message(self) -> str:
        return " ".join(self.errors.values())

    @property
    def listed_errors(self) -> dict[str, list[str]]:
        """As the rest of the API gives them."""
        return {name: [message] for name, message in self.errors.items()}

    def raise_for_errors(self) -> None:
        if self.errors:
            raise InputError(self.message, next(iter(self.errors)))

    def as_json(self) -> dict[str, Any]:
        body: dict[str, Any] = {"id": self.id, "status": self.status}
        if self.version:
            body.update(self.version.result(self.score, self.packed_scores), problem=self.problem or None)
        if self.household_uuid:
            body["household_uuid"] = self.household_uuid
        if self.errors:
            body["errors"] = self.listed_errors
        if self.kept:
            body["kept"] = True
        return body
