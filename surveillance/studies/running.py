"""Running a study on an uploaded table, and keeping what it found."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from django.core.exceptions import ValidationError

from audit import trail
from surveillance.accounts.models import User
from surveillance.intake.decoder import Decoder, DecoderError
from surveillance.registry.models import Site
from surveillance.stats.validation import pictures
from surveillance.stats.validation.design import Design, DesignError
from surveillance.studies.models import Study, pack
from surveillance.tables.errors import CellError

MOST_ZIPPED_FILES = 3_000
MOST_ZIPPED_BYTES = 2_000_000_000
PICTURE_LIMIT_S = 60


def add_study(
    user: User,
    title: str,
    table: IO[bytes],
    choices: Mapping[str, Any],
    *,
    site: Site | None = None,
    zipped_pictures: IO[bytes] | None = None,
) -> Study:
    """`choices` are the fields of a `Design`. What is wrong with the table is a `TableError`."""
    from surveillance.stats.validation import wording
    from surveillance.stats.validation.study import run_study
    from surveillance.stats.validation.table import read_cases
    from surveillance.studies.plots import draw_plots

    if site is None and not user.all_sites:
        raise ValidationError({"site": "Choose one of your sites."})
    try:
        design = Design.of(choices)
    except DesignError as error:
        raise ValidationError(error.sentence) from error
    if zipped_pictures and not design.picture:
        raise ValidationError({"picture": "Choose the column that names each case's picture in the ZIP."})
    with _hasher(zipped_pictures) as hash_of:
        cases, test_set = read_cases(table, design, hash_of)
    results = run_study(cases)
    plots = [asdict(plot) for plot in draw_plots(cases.design, results)]
    checks = [found["count"] for key in wording.LEAKS if (found := results["data_check"][key])]
    study = Study(
        title=title,
        site=site,
        summary=wording.summary(cases.design, results),
        case_count=len(cases),
        leaks=any(checks) if checks else None,
        test_set=test_set,
        packed_cases=pack(cases.as_json()),
        packed_findings=pack(
            {"design": asdict(cases.design), "notes": cases.notes, "results": results, "plots": plots}
        ),
        run_by=user.name,
    )
    with trail.transaction():
        study.test_set_use = uses_of(study) + 1 if test_set else None
        trail.save(study, "ran")
    return study


def uses_of(study: Study) -> int:
    """So far, at every site."""
    return Study.objects.filter(test_set=study.test_set).count()


@contextmanager
def _hasher(zipped: IO[bytes] | None) -> Iterator[pictures.Hasher]:
    if zipped is None:
        yield _without_pictures
        return
    try:
        archive = zipfile.ZipFile(zipped)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise ValidationError({"pictures": "This is not a ZIP file, or it is damaged."}) from error
    members = archive.infolist()
    if len(members) > MOST_ZIPPED_FILES or sum(member.file_size for member in members) > MOST_ZIPPED_BYTES:
        limit = f"{MOST_ZIPPED_FILES:,} files and {MOST_ZIPPED_BYTES // 10**9} GB"
        raise ValidationError({"pictures": f"The limit here is {limit}. The command cadewatch study takes more."})
    with archive, Decoder() as decoder:

        def hash_apart(path: Path) -> int:
            try:
                return decoder.call(pictures.hash_file, path, limit_s=PICTURE_LIMIT_S)
            except DecoderError as error:
                raise CellError(f"cannot be read as a picture: {error}") from error

        yield pictures.in_archive(archive, hash_apart)


def _without_pictures(name: str) -> int:
    raise CellError("is not a hash of 16 hexadecimal digits: add a ZIP of the pictures")
