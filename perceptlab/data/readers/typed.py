"""Loads columns that have types of their own, such as a Parquet file's."""

from pathlib import Path

import duckdb

from perceptlab.data.readers.headers import by_position, fit, no_column
from perceptlab.data.readers.source import TYPED, Loaded, Source, store

NUMBERS = ("tinyint", "smallint", "integer", "bigint", "hugeint", "float", "double", "decimal")


def load_parquet(db: duckdb.DuckDBPyConnection, source: Source, link: Path) -> Loaded:
    link.symlink_to(source.path.resolve())  # DuckDB would read * and [ in a name as a pattern
    return load_relation(db.read_parquet(str(link)), source)


def load_relation(relation: duckdb.DuckDBPyRelation, source: Source) -> Loaded:
    """For any relation in an `opening.database`. `Table(db, source, loaded)` then reads it."""
    names = list(relation.columns)
    source.require_size(relation.count("*").fetchall()[0][0], len(names))
    found = fit(names, source).found
    if source.options.header is False and found < len(source.wanted):
        names = by_position(len(names), source)
    elif not found:
        raise no_column(names, source)
    marks = [TYPED if kind.id.removeprefix("u") in NUMBERS else "" for kind in relation.types]
    cells = (f"'{mark}' || #{at + 1}::VARCHAR AS c{at}" for at, mark in enumerate(marks))
    store(relation.project(", ".join(cells)), source)
    return Loaded(names)
