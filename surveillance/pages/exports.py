from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

from django.http import FileResponse, Http404

from audit import trail
from surveillance.tables.writing import to_csv, to_xlsx

WRITERS = {"csv": to_csv, "xlsx": to_xlsx}


def export_table(name: str, suffix: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> FileResponse:
    """A table to download, with the export written in the trail."""
    if suffix not in WRITERS:
        raise Http404
    rows = list(rows)
    content = WRITERS[suffix](header, rows)
    trail.record("exported", after={"table": name, "format": suffix, "rows": len(rows)})
    return FileResponse(BytesIO(content), as_attachment=True, filename=f"{name}.{suffix}")
