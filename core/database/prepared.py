"""Queries that run on every submission. Building and planning one costs more than running it."""

import sys
from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet


def run_prepared(sql: str, params: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Run a statement whose text never varies, and return its rows."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor != "postgresql":
        with database.cursor() as cursor:
            cursor.execute(sql, params)
            return cursor.fetchall()
    database.ensure_connection()
    sql = sys.intern(sql)  # psycopg keeps a cursor's adapters while it is given the very same text
    kept = vars(database.connection).setdefault("prepared_cursors", {})
    if sql not in kept:
        # Django's own cursors write the values into the text, so the server cannot keep their plans.
        kept[sql] = database.Database.Cursor(database.connection)
    cursor = (database.make_debug_cursor if database.queries_logged else database.make_cursor)(kept[sql])
    cursor.execute(sql, params)
    return cursor.fetchall()


class Compiled:
    """A `values_list` query, compiled once. `rows` takes new values for its filters, in their order."""

    def __init__(self, query: QuerySet[Any, Any]) -> None:
        self._compiler: Any = query.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, _ = self._compiler.as_sql()
        self._converters = self._compiler.get_converters([column for column, _, _ in self._compiler.select])

    def rows(self, *values: Any) -> list[Sequence[Any]]:
        return list(self._compiler.apply_converters(run_prepared(self._sql, values), self._converters))
