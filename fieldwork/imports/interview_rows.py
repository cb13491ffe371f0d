"""An interview file's rows."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from django.utils import timezone

from core import limits
from core.errors import InputError
from core.tables import parse_dates, parse_flags, parse_numbers
from core.text import fold, quoted
from fieldwork.definition import Definition, Version
from fieldwork.imports import survey_tools
from fieldwork.imports.answers import answer_meant
from fieldwork.imports.fields import DATE_NAMES, bare, looks_personal
from fieldwork.imports.keys import content_keys, contents_as_before, digest, kind_key, numbered
from fieldwork.imports.mapping import Mapping
from fieldwork.imports.rows import Cells, Item, Rows, date_cells, filled_cells, number_cells
from fieldwork.models import ExtraQuestion
from fieldwork.recording.history import ROW, UNLISTED
from scorecard.methods.matching import answer_key

TURNED_DOWN = "Rejected in the review of the tool that it came from."
NO_CODE = "The household's code is empty. Fill it in, or give the row an id."
WRITTEN_DATE = re.compile(r"\d{1,4}[-/. ]+(\d\d?|[^\W\d]{3,})[-/. ]+\d{2,4}|[^\W\d]{3,}\.? \d\d?,? \d{4}")


def _size_in_answer(text: str) -> int | str:
    """An answer such as "Six or more" is no fault, but gives no size."""
    size = answer_key(text)
    return int(size) if size in range(1, limits.HOUSEHOLD_SIZE + 1) else ""


class InterviewRows(Rows):
    def __init__(
        self, definition: Definition, frame: pd.DataFrame, mapping: Mapping, options: dict[str, Any]
    ) -> None:
        super().__init__(definition, frame, mapping)
        self.name = frame.attrs["name"]
        self.turned_down = np.zeros(len(self), dtype=bool)
        if "review" in mapping.columns:
            self.turned_down = survey_tools.turned_down(frame, mapping.columns["review"])
            self.reject(self.turned_down, TURNED_DOWN)
        self.take(self.names, "round", "kind", "agent", "checks")
        self.take(self.numbers, "weight")
        self._read_dates(options.get("date"))
        self._read_size()
        self._read_duration()
        self._read_extras()
        self.versions = self._read_versions(options.get("card"))
        self.answers = {number: self._read_answers(definition.versions[number]) for number in self.versions}
        self._read_scores()
        self._make_ids()
        self._read_consent()

    def items(self, places: np.ndarray) -> list[Item]:
        items = super().items(places)
        for number, in_version in self.versions.items():
            own = np.flatnonzero(in_version[places])
            columns = self.answers[number]
            rows = zip(*(cells[places[own]].tolist() for cells in columns.values()), strict=True)
            for place, row in zip(own.tolist(), rows, strict=False):
                if self.answered[places[place]]:
                    items[place]["answers"] = dict(zip(columns, row, strict=True))
            for place, scores in zip(
                own.tolist(), filled_cells(self.scores[number], places[own]), strict=True
            ):
                if scores:
                    items[place]["scores"] = scores
        return items

    def _read_dates(self, default: str | None) -> None:
        self.dated_today = "date" not in self.mapping.columns and not default
        if self.dated_today:
            self._refuse_unnamed_dates()
            default = timezone.localdate().isoformat()
            self.notes.append(
                f"The file has no dates, so new rows are dated today, {default}. "
                "To change that, import the same file with a date (--date)."
            )
        self.take(self.dates, "date")
        days = self.cells("date")
        for name in DATE_NAMES.split() if survey_tools.tool_of(self.frame) and "date" in self.fields else ():
            column = survey_tools.column_like(self.frame, name, f"_{name}") if (days == "").any() else None
            if column:
                days = np.where(days == "", date_cells(parse_dates(self.frame, column)[0]), days)
        self.fields["date"] = np.where(days == "", str(default or ""), days)
        self.reject(self.fields["date"] == "", "The date is empty. Fill it in, or give one for all (--date).")

    def _refuse_unnamed_dates(self) -> None:
        for column in self.frame.columns.difference(list(self.mapping.columns.values()), sort=False):
            texts = [text for text in self.frame[column].head(200).unique() if text]
            if texts and all(map(WRITTEN_DATE.match, texts)) and not looks_personal(column):
                raise InputError(
                    f"{self.name} has no date column by name, but {quoted(column)} holds dates. Choose the "
                    "column (--map date=COLUMN), or give the date of the interviews (--date 2027-01-31)."
                )

    def _read_size(self) -> None:
        asked = self.mapping.of_group("answer")
        question = self.definition.current.card.size_question
        column = self.mapping.columns.get("size") or asked.get(question.name if question else "", "")
        if column in asked.values():
            # Values that a person had to explain are codes, not counts.
            if not self.mapping.answers.get(fold(column)):
                self.fields["size"] = self.texts(column, _size_in_answer)
        elif column:
            sizes = self.fields["size"] = self.numbers(column)
            # Other forms write 0 or -999 where the count was skipped. That must not cost the interview.
            skipped = (parse_numbers(self.frame, column)[0] <= 0) & bool(survey_tools.tool_of(self.frame))
            if skipped.any():
                sizes[skipped] = ""
                self.notes.append(f"Taken without a household size, as it is 0 or less: {skipped.sum():,}.")

    def _read_duration(self) -> None:
        column = self.mapping.columns.get("duration")
        seconds = parse_numbers(self.frame, column)[0] if column else survey_tools.seconds_taken(self.frame)
        if seconds is not None:
            self.fields["duration"] = number_cells(seconds)

    def _read_extras(self) -> None:
        extras = self.groups["extra"] = {}
        for name, column in self.mapping.of_group("extra").items():
            question, texts = self.definition.extra_named(name), self.texts(column)
            if question is None or question.type == ExtraQuestion.Type.CHOICE:
                extras[name] = texts
                continue
            # What is neither goes on as text: recording knows "don't know", and notes the rest.
            parse = parse_flags if question.type == ExtraQuestion.Type.YES_NO else parse_numbers
            values, faulty = parse(self.frame, column)
            cells = number_cells(values)
            if question.type == ExtraQuestion.Type.YES_NO:
                cells = np.where(np.isnan(values), "", (values == 1).astype(object))
            extras[name] = np.where(faulty, texts, cells)

    def _read_versions(self, stated: int | None) -> dict[int, np.ndarray]:
        """The rows of each card version that the file uses."""
        latest = self.definition.current.number
        if stated:
            if stated not in self.definition.versions:
                raise InputError(f"The programme's card versions run from 1 to {latest}.", "card")
            self.fields["card"] = self.filled(stated)
        else:
            self.take(self.numbers, "card")
        numbers = np.where(self.cells("card") == "", latest, self.cells("card"))
        rows = {number: numbers == number for number in self.definition.versions}
        return {number: own for number, own in rows.items() if own.any()}

    def _read_answers(self, version: Version) -> dict[str, Cells]:
        card, columns = version.card, self.mapping.of_group("answer")
        absent = [question for question in card.questions if question.name not in columns]
        listed = "; ".join(f"{question.name} ({quoted(question.text)})" for question in absent)
        if absent and (2 * len(absent) <= len(card.questions) or not self._may_hold_only_scores()):
            raise InputError(
                f"{self.name} has no single column for: {listed}. "
                "Choose each one's column (--map QUESTION=COLUMN), or name an earlier card version (--card)."
            )
        if absent:
            if len(self.definition.versions) > 1 and "card" not in self.fields:
                raise InputError(
                    f"{self.name} has scores but no answers. Say which card version made them (--card)."
                )
            self.notes.append("The file lacks the card's questions, so only its scores are taken.")
            return {}
        answers = {}
        for index, question in enumerate(card.questions):
            column = columns[question.name]
            chosen = self.mapping.answers.get(fold(column), {})
            answers[question.name] = self.texts(column, partial(answer_meant, card, index, chosen))
        return answers

    def _may_hold_only_scores(self) -> bool:
        """Our own export says which rows had answers. If they fit no question, it is of another card."""
        had_answers = "score_only" in self.frame and (self.frame["score_only"] == "0").any()
        return "score" in self.mapping.columns and not had_answers

    def _read_scores(self) -> None:
        """A score counts only in a row without answers: otherwise the server works it out."""
        self.answered = np.zeros(len(self), dtype=bool)
        for number, columns in self.answers.items():
            for cells in columns.values():
                self.answered |= self.versions[number] & (cells != "")

        def read(column: str) -> Cells:
            values, faulty = parse_numbers(self.frame, column)
            self.reject_cells(faulty & ~self.answered, column, "is not a number")
            return number_cells(np.where(self.answered, np.nan, values))

        self.take(read, "score")
        by_line = {line: read(column) for line, column in self.mapping.of_group("score").items()}
        self.scores = {}
        for number in self.versions:
            own_name = self.definition.versions[number].own_name
            self.scores[number] = {name: cells for line, cells in by_line.items() if (name := own_name(line))}

    def _read_consent(self) -> None:
        if "consent" in self.mapping.columns:
            refused = parse_flags(self.frame, self.mapping.columns["consent"])[0] == 0
            self.fields["kind"] = np.where(refused, "refused", self.cells("kind"))
            self.answered &= ~refused
            for group in (self.groups["details"], self.groups["extra"]):
                group.update({name: np.where(refused, "", cells) for name, cells in group.items()})

    def _make_ids(self) -> None:
        ids = self.filled("")
        tool = survey_tools.tool_of(self.frame)
        for column in (
            self.mapping.columns.get("id"),
            tool and survey_tools.column_like(self.frame, "_uuid"),
        ):
            if column:
                ids = np.where(ids == "", self.texts(column, lambda text: text.removeprefix("uuid:")), ids)
        keyless = np.flatnonzero(ids == "")
        self.uncoded = self.cells("household") == ""
        self.has_new_layout = False
        self.contents: dict[int, str] = {}  # of the rows that have neither id nor code
        days = self._key_days() if len(keyless) else self.fields["date"]
        if not self.uncoded.all():
            # Without an id, the row would be imported a second time once its code is filled in.
            self.reject(self.uncoded & (ids == ""), NO_CODE)
            parts = (self.cells(name)[keyless] for name in ("household", "site", "kind"))
            for place, day, code, site, kind in zip(keyless.tolist(), days[keyless], *parts, strict=True):
                ids[place] = ROW + digest(fold(code), day, fold(site), kind_key(kind))
        elif len(keyless):
            # The day is in the key already, however it is spelt.
            content = self.frame.iloc[keyless].drop(columns=self.mapping.columns.get("date", []))
            layouts = self.mapping.memory["layouts"]
            self.has_new_layout = sorted(set(map(bare, content.columns))) not in layouts.values()
            contents = contents_as_before(content, days[keyless], layouts)
            self.contents = dict(zip(keyless.tolist(), contents, strict=True))
            ids[keyless] = [ROW + key for key in numbered(contents, {})]
        self._reject_reused(ids)
        self.set_ids(ids)
        if unlisted := int(self.uncoded[self.accepted()].sum()):
            self.notes.append(f"Without a household code, so each is its own household: {unlisted:,}.")

    def _key_days(self) -> Cells:
        """The dates that go into keys. A file that has none keeps those of its first import.

        Another file with another date is another survey, even where some of their rows are equal.
        """
        if "date" in self.mapping.columns:
            return self.fields["date"]
        given = "" if self.dated_today else self.fields["date"][0]
        file = digest(*sorted(content_keys(self.frame, self.filled(""))))
        first = self.mapping.memory["undated"].setdefault(file, given)
        # A household and a stated date are a key of their own.
        return self.filled(given if given and first and not self.uncoded.all() else first)

    def set_ids(self, ids: Cells) -> None:
        self.fields["id"] = ids
        codes = self.fields["household"] = self.cells("household")
        codes[self.uncoded] = [f"{UNLISTED}{digest(each)[:16]}" for each in ids[self.uncoded]]

    def _reject_reused(self, ids: Cells) -> None:
        """One id for two visits is a slip. As a revision, the second would take the first out of rates."""
        codes, days = self.cells("household"), self.fields["date"]
        first: dict[str, int] = {}
        for place in np.flatnonzero(pd.Index(ids, dtype=object).duplicated(keep=False)).tolist():
            if place in self.faults:
                continue
            earlier = first.setdefault(ids[place], place)
            if (fold(codes[earlier]), days[earlier]) != (fold(codes[place]), days[place]):
                row = self.frame.index[earlier]
                self.faults[place] = f"Row {row} has the same id, with another household or date."
