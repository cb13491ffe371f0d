"""Who is poor under each line, with the sample's weights, clusters and regions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Outcomes:
    """Arrays with an entry for each household kept. `rows` are their places in the table."""

    rows: np.ndarray
    lines: list[str]
    poor_by_line: np.ndarray
    # How far above the first line a household is, in logs. None where only poor or not is known.
    margins: np.ndarray | None
    weights: np.ndarray
    sizes: np.ndarray | None
    clusters: np.ndarray
    regions: np.ndarray | None
    region_names: list[str]
    left_out: dict[str, int]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def poor(self) -> np.ndarray:
        return self.poor_by_line[0]

    @property
    def clustered(self) -> bool:
        return bool(self.clusters.max() + 1 < len(self))

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            rows=self.rows[rows],
            poor_by_line=self.poor_by_line[:, rows],
            margins=None if self.margins is None else self.margins[rows],
            weights=self.weights[rows],
            sizes=None if self.sizes is None else self.sizes[rows],
            clusters=pd.factorize(self.clusters[rows])[0],
            regions=None if self.regions is None else self.regions[rows],
        )
