"""Opens text files, workbooks and typed columns as one kind of thing: a `Table`."""

import csv
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from perceptlab.data.readers.delimited import load_text
from perceptlab.data.readers.options import PARQUET, WORKBOOKS
from perceptlab.data.readers.source import Source
from perceptlab.data.readers.table import Table
from perceptlab.data.readers.totals import drop_totals
from perceptlab.data.readers.typed import load_parquet
from perceptlab.data.readers.workbooks import load_workbook
from perceptlab.errors import LabError

DAMAGE = (
    *(OSError, EOFError, ValueError, csv.Error, duckdb.Error),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstd.ZstdError),
)


@contextmanager
def database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A database that behaves the same on every machine, and a folder that lasts as long."""
    with tempfile.TemporaryDirectory(prefix="perceptlab-") as scratch:
        limits: Any = {"memory_limit": "1500MB", "temp_directory": scratch}
        with duckdb.connect(config={**limits, "autoinstall_known_extensions": False}) as db:
            db.execute("SET enable_progress_bar = false")
            db.execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'")
            yield db, Path(scratch)


@contextmanager
def open_table(source: Source) -> Iterator[Table]:
    path, suffix = source.path, source.path.suffix.lower()
    load = (
        load_parquet if suffix in PARQUET else load_workbook if suffix in WORKBOOKS else load_text
    )
    with database() as (db, scratch):
        try:
            loaded = load(db, source, scratch / "body")
        except UnicodeError:
            raise LabError(
                f"{path} is not {source.options.encoding} text. Save it as UTF-8 CSV, or set "
                "`encoding`, such as cp1252 or utf-16."
            ) from None
        except DAMAGE as error:
            cause = str(error).split("\n")[0].rstrip(".")
            raise LabError(f"{path} cannot be read: {cause}. Save or download it again.") from None
        yield drop_totals(Table(db, source, loaded))
