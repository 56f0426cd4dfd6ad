"""A drawing on a page."""

from dataclasses import astuple
from typing import Any

from django.core.cache import cache
from django.utils.safestring import mark_safe

from audit.signatures import digest
from surveillance.monitoring.drawings import Drawing
from surveillance.monitoring.models import StreamKind
from surveillance.stats.wording import figure

PAGE_WIDTH_IN = 9.5
KEEP_S = 7 * 24 * 3600
VALUES = {
    StreamKind.UNIT.value: "FPD {}%",
    StreamKind.VERSION.value: "{} × baseline",
    StreamKind.QUALITY.value: "quality {}",
}


def chart_context(drawing: Drawing) -> dict[str, Any]:
    """For monitoring/chart.html. Drawing takes most of a page's time, so the picture is kept under its content."""

    def draw() -> str:
        from surveillance.monitoring.charts import drawing_svg

        return drawing_svg(drawing, width_in=PAGE_WIDTH_IN)

    svg = cache.get_or_set(f"chart-{digest(astuple(drawing))}", draw, KEEP_S)
    marks = [
        (pk, f"Procedure {pk}, {day}: {VALUES[drawing.kind].format(figure(value))}")
        for pk, day, value in zip(drawing.procedures, drawing.days, drawing.values, strict=True)
    ]
    changes = [f"{word} ({drawing.days[min(place, len(marks) - 1)]})" for place, word in drawing.marks]
    return {"chart": {"svg": mark_safe(str(svg)), "marks": marks, "kind": drawing.kind, "changes": changes}}
