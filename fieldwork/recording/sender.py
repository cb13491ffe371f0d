from dataclasses import dataclass
from functools import cached_property

from core.models import User
from core.roles import Can
from fieldwork.models import Source


@dataclass(frozen=True)
class Sender:
    """Who sends, and by which way. A command has no user, and may do everything."""

    organisation_id: int
    user: User | None
    source: str = Source.API
    device_id: int | None = None
    hand_in: bool = False  # record nothing, and keep everything for review
    extras_checked: bool = False  # store the extra answers as they are

    @cached_property
    def user_id(self) -> int | None:
        return self.user.pk if self.user else None

    @cached_property
    def site_ids(self) -> frozenset[int] | None:
        return self.user.site_ids if self.user else None

    @cached_property
    def supervises(self) -> bool:
        return self.user is None or self.user.can(Can.SUPERVISE)

    @cached_property
    def is_device(self) -> bool:
        """A device cannot mend what it has sent, so nothing that has an id is turned away."""
        return self.hand_in or self.source in (Source.TABLET, Source.OPENROSA)

    @cached_property
    def may_be_late(self) -> bool:
        """A device was offline, and a supervisor may record what one sent long ago."""
        return self.is_device or self.source == Source.CORRECTION

    @cached_property
    def is_import(self) -> bool:
        return self.source == Source.IMPORT

    @cached_property
    def from_records(self) -> bool:
        """Old records may lack the household's size, or hold only a score."""
        return self.source in (Source.IMPORT, Source.PAPER, Source.CORRECTION)

    @property
    def whose(self) -> str:
        """For a message. What is wrong with a device's submission is read by a supervisor."""
        return "the agent's" if self.is_device else "your"

    def reaches(self, site_id: int | None) -> bool:
        return self.site_ids is None or site_id in self.site_ids
