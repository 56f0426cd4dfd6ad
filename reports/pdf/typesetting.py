"""Blocks as ReportLab's flowables. This is the only way that text gets into a PDF: as text, never as markup."""

import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape

from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from svglib.svglib import svg2rlg

from reports.content import Block, Bullets, Chart, Figures, Finding, Note, Notice, Subheading, Table, Text
from surveillance.drift import chart_style, typefaces

INK, MUTED, LINE, ACCENT = map(HexColor, (chart_style.INK, chart_style.MUTED, chart_style.LINE, chart_style.ACCENT))
SOFT, WARNING, WARNING_SOFT = map(HexColor, ("#f1f6f7", "#7a4d00", "#fdf2d9"))
TALLEST_CHART = 380
LONGEST_UNBROKEN_TABLE = 14
_EVERYWHERE = ((0, 0), (-1, -1))

_FONTS = {font.stem: font for font in (typefaces.REGULAR, typefaces.BOLD, *typefaces.FALLBACKS)}
for _name, _file in _FONTS.items():
    pdfmetrics.registerFont(TTFont(_name, _file))
REGULAR, BOLD = typefaces.REGULAR.stem, typefaces.BOLD.stem


def _style(size: float, font: str = REGULAR, colour: Any = INK, **options: Any) -> Any:
    options = {"leading": size * 1.3, "bulletFontName": REGULAR, **options}
    return ParagraphStyle("", fontName=font, fontSize=size, textColor=colour, **options)


TITLE = _style(21, BOLD, leading=25, spaceAfter=4)
FACTS = _style(10, colour=MUTED, spaceAfter=12)
HEADING = _style(13, BOLD, ACCENT, spaceBefore=16, spaceAfter=6)
SUBHEADING = _style(10.5, BOLD, spaceBefore=8, spaceAfter=4)
HEADLINE = _style(16, BOLD, spaceAfter=4)
LEAD = _style(11.5)
BODY = _style(10, spaceAfter=5)
BULLET = _style(10, spaceAfter=3, leftIndent=11)
NOTE = _style(8.5, colour=MUTED, spaceBefore=2, spaceAfter=5)
KEY_FIGURE = _style(21, BOLD, leading=25)
CELL = _style(9.5)
COLUMN_HEADING = _style(9, BOLD, MUTED)
_RIGHT = {style: ParagraphStyle("", style, alignment=TA_RIGHT) for style in (CELL, COLUMN_HEADING)}


def text(words: str, style: Any = BODY, **options: Any) -> Any:
    runs = groupby(typefaces.printable(words), lambda character: typefaces.font_for(character, _FONTS[style.fontName]))
    markup = "".join(
        f'<font face="{(font or typefaces.REGULAR).stem}">{escape("".join(run))}</font>' for font, run in runs
    )
    return platypus.Paragraph(markup, style, **options)


def flowables(block: Block, width: float) -> Iterator[Any]:
    match block:
        case Finding():
            yield _box([text(block.headline, HEADLINE), text(block.sentence, LEAD)], width, ACCENT, SOFT)
        case Notice():
            yield _box([text(block.text, CELL)], width, WARNING, WARNING_SOFT)
        case Figures():
            cards = [
                [text(value, KEY_FIGURE), text(label, CELL), text(note, NOTE)] for label, value, note in block.items
            ]
            rules = ("LINEBEFORE", (1, 0), (-1, 0), 0.5, LINE), ("LEFTPADDING", *_EVERYWHERE, 12)
            yield _grid([cards], [width / len(cards)] * len(cards), *rules, spaceAfter=6)
        case Subheading():
            yield text(block.text, SUBHEADING)
        case Text():
            yield from (text(line) for line in block.text.splitlines() if line.strip())
        case Note():
            yield text(block.text, NOTE)
        case Bullets():
            yield from (text(item, BULLET, bulletText="•") for item in block.items)
        case Table() if block.rows or block.headings:
            yield _table(block, width)
        case Chart():
            flush = ((f"{edge}PADDING", *_EVERYWHERE, 0) for edge in ("LEFT", "RIGHT"))
            yield _grid([[[_drawing(block.svg, width), text(block.caption, NOTE)]]], [width], *flush)


def is_whole(block: Block) -> bool:
    """Whether a block is moved to the next page rather than broken."""
    return not isinstance(block, Table) or len(block.rows) <= LONGEST_UNBROKEN_TABLE


def _grid(cells: Sequence[Sequence[Any]], widths: Sequence[float], *commands: Any, **options: Any) -> Any:
    style = [("FONTNAME", *_EVERYWHERE, REGULAR), ("VALIGN", *_EVERYWHERE, "TOP"), *commands]
    return platypus.Table(cells, widths, style=style, **options)


def _box(paragraphs: Sequence[Any], width: float, edge: Any, fill: Any) -> Any:
    return _grid(
        [[paragraphs]],
        [width],
        ("BACKGROUND", *_EVERYWHERE, fill),
        ("LINEBEFORE", *_EVERYWHERE, 3, edge),
        *((f"{side}PADDING", *_EVERYWHERE, 11) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
        spaceAfter=10,
    )


def _table(block: Table, width: float) -> Any:
    def line(cells: Sequence[str], style: Any) -> list[Any]:
        return [text(cell, _RIGHT[style] if block.figures and column else style) for column, cell in enumerate(cells)]

    head = [line(block.headings, COLUMN_HEADING)] if block.headings else []
    cells = [*head, *(line(row, CELL) for row in block.rows)]
    shares = block.shares or [1.7, *[1] * (len(cells[0]) - 1)]
    return _grid(
        cells,
        [width * share / sum(shares) for share in shares],
        ("LINEBELOW", *_EVERYWHERE, 0.5, LINE),
        *([("BACKGROUND", (0, 0), (-1, 0), SOFT)] if head else []),
        repeatRows=len(head),
        splitInRow=60,
        spaceBefore=5,
        spaceAfter=7,
    )


def _drawing(svg: str, width: float) -> Any:
    drawing: Any = svg2rlg(io.BytesIO(svg.encode()))
    scale = min(width / drawing.width, TALLEST_CHART / drawing.height)
    drawing.scale(scale, scale)
    drawing.width, drawing.height, drawing.initialFontName = drawing.width * scale, drawing.height * scale, REGULAR
    return drawing
