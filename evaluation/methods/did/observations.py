"""The arrays that every difference in differences is fitted to, and the checks that they can be."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from core.errors import InputError
from evaluation.methods.codes import units_by_group

# A cell's number is 2 x treated + post.
CELLS = ("comparison, before", "comparison, after", "treated, before", "treated, after")
DOUBLE_DIFFERENCE = np.array([1.0, -1.0, -1.0, 1.0])


@dataclass(frozen=True, kw_only=True)
class Observations:
    """One entry a row. Units, clusters and periods are integer codes; weights average one."""

    outcome: np.ndarray
    treated: np.ndarray
    post: np.ndarray
    exposure: np.ndarray
    weights: np.ndarray
    covariates: np.ndarray
    covariate_names: tuple[str, ...] = ()
    units: np.ndarray | None = None
    clusters: np.ndarray | None = None
    periods: np.ndarray | None = None
    period_names: tuple[str, ...] = ()
    # For messages: the outcome's column, and each row's label in its table.
    name: str = "the outcome"
    rows: np.ndarray
    # How rounds were split into before and after, where the table did not say.
    reading: str = ""

    @classmethod
    def unweighted(cls, outcome: np.ndarray, **design: Any) -> Self:
        """Rows that come from no table, and have no exposure, weights or covariates."""
        count = len(outcome)
        return cls(
            outcome=outcome,
            exposure=np.ones(count),
            weights=np.ones(count),
            covariates=np.empty((count, 0)),
            rows=np.arange(count),
            **design,
        )

    @cached_property
    def cells(self) -> np.ndarray:
        return 2 * self.treated.astype(np.int64) + self.post

    @property
    def independent(self) -> np.ndarray | None:
        """What errors treat as independent: clusters, else units, else rows (None)."""
        return self.units if self.clusters is None else self.clusters

    @property
    def clustered_by(self) -> str:
        if self.clusters is not None:
            return "cluster"
        return "row" if self.units is None else "unit"

    @cached_property
    def clusters_by_cell(self) -> np.ndarray:
        return units_by_group(self.cells, 4, self.independent)

    def cell_totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.cells, self.weights * values, 4)

    @cached_property
    def means(self) -> np.ndarray:
        """Each cell's outcome per unit of exposure."""
        return self.cell_totals(self.outcome) / self.cell_totals(self.exposure)

    def check_cells(self) -> None:
        sizes = np.bincount(self.cells, minlength=4)
        if sizes.all():
            return
        if sizes[2] == 0 and sizes[0] and sizes[3]:
            fix = "The treated column must mark the treated group in every round, before it starts too."
        elif sizes[1] == 0 and sizes[0] and sizes[2] and sizes[3]:
            fix = "The post column must mark the later rounds in the comparison group too."
        elif sizes[:2].any() and sizes[2:].any():
            fix = "To compare groups at one time, use arms."
        else:
            fix = "Without both groups, a change cannot be told from the trend; check the treated column."
        empty = " or ".join(f"'{CELLS[cell]}'" for cell in np.flatnonzero(sizes == 0))
        raise InputError(
            f"No rows are {empty}. Difference in differences needs both groups before and after, "
            f"with no cell empty. {fix}"
        )

    def check_counts(self) -> None:
        faults = {"negative": self.outcome < 0, "fractional": self.outcome != np.floor(self.outcome)}
        for fault, found in faults.items():
            if found.any():
                first = int(found.argmax())
                raise InputError(
                    f"Row {self.rows[first]}: {self.name} is {self.outcome[first]:g}, and a count cannot be "
                    f"{fault}. For amounts, scores and poverty likelihoods, use the linear model "
                    "(--model linear).",
                    "model",
                )

    def check_clusters(self) -> None:
        fewest = int(self.clusters_by_cell.argmin())
        if self.clusters_by_cell[fewest] < 2:
            noun = self.clustered_by
            raise InputError(
                f"The cell '{CELLS[fewest]}' has only one {noun}, so the programme's impact cannot be told "
                f"from that {noun}'s own luck and no honest interval exists. Each group needs at least two. "
                "The plain model gives an interval, but assumes that there is no such luck.",
                "cluster",
            )
