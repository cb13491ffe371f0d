"""Who made each interview, by position in a list of names. Position 0 stands for nobody known."""

import numpy as np

from analytics.columns.frames import Labels
from core.errors import InputError
from core.models import User
from core.text import fold

# Imports keep the name of an agent who has no account as this attribute.
UNREGISTERED = ("attribute", "agent")


class Agents:
    """Only those who made one of the `visible` interviews are listed."""

    def __init__(
        self,
        organisation_id: int,
        keys: np.ndarray,
        unregistered: tuple[Labels, np.ndarray] | None,
        visible: np.ndarray | slice,
    ) -> None:
        names = dict(User.objects.filter(organisation=organisation_id).values_list("pk", "name"))
        if unregistered:
            labels, codes = unregistered
            first = max(names, default=0) + 1
            names |= dict(enumerate(list(labels.texts), first))
            keys = np.where((keys == 0) & (codes >= 0), codes + first, keys)
        seen = [key for key in np.flatnonzero(np.bincount(keys[visible])).tolist() if key]
        folded = {key: fold(names[key]) for key in seen}
        spellings = {folded[key]: names[key] for key in reversed(seen)}
        self._positions = {name: position for position, name in enumerate(sorted(spellings), 1)}
        self.names = ["", *(spellings[name] for name in self._positions)]
        self._keys = keys
        self._position_of_key = np.zeros(max(names, default=0) + 1, np.int32)
        self._position_of_key[seen] = [self._positions[name] for name in folded.values()]

    def of(self, rows: np.ndarray) -> np.ndarray:
        return self._position_of_key.take(self._keys.take(rows))

    def find(self, name: str) -> int:
        if fold(name) not in self._positions:
            raise InputError(f"There are no interviews by '{name[:80]}'.", "agent")
        return self._positions[fold(name)]
