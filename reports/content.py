"""What a report says, as plain values. The PDF and the page that previews it are both set from this."""

import base64
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

# No character that is taken for another when it is read aloud or copied by hand.
_NUMBER_CHARACTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"


def new_number() -> str:
    """Random, so that it tells a reader of no other report."""
    return "-".join("".join(secrets.choice(_NUMBER_CHARACTERS) for _ in range(5)) for _ in range(2))


@dataclass(frozen=True)
class Block:
    type: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "type", type(self).__name__.lower())


@dataclass(frozen=True)
class Finding(Block):
    headline: str
    sentence: str


@dataclass(frozen=True)
class Figures(Block):
    items: Sequence[tuple[str, str, str]]
    """A label, a figure and a note each."""


@dataclass(frozen=True)
class Subheading(Block):
    text: str


@dataclass(frozen=True)
class Text(Block):
    text: str


@dataclass(frozen=True)
class Note(Block):
    text: str


@dataclass(frozen=True)
class Notice(Block):
    """Something that must not be missed."""

    text: str


@dataclass(frozen=True)
class Bullets(Block):
    items: Sequence[str]


@dataclass(frozen=True)
class Table(Block):
    headings: Sequence[str] | None
    rows: Sequence[Sequence[str]]
    shares: Sequence[float] | None = None
    """Of the page's width, for each column. By default the first is the widest."""
    figures: bool = False
    """Every column but the first is set flush right."""


@dataclass(frozen=True)
class Chart(Block):
    svg: str
    caption: str

    @property
    def data_url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


_BLOCKS: dict[str, Any] = {
    block.__name__.lower(): block for block in (Finding, Figures, Subheading, Text, Note, Notice, Bullets, Table, Chart)
}


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Content:
    title: str
    subtitle: str
    facts_line: str
    sections: Sequence[Section]
    """The first is page one."""
    synthetic: bool = False
    paper: str = "A4"

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Content":
        """The reverse of `dataclasses.asdict`."""

        def block(type: str, **fields: Any) -> Any:
            return _BLOCKS[type](**fields)

        sections = [Section(one["title"], [block(**each) for each in one["blocks"]]) for one in values["sections"]]
        return cls(**{**values, "sections": sections})


@dataclass(frozen=True)
class Signed:
    name: str
    signed_at: datetime
    meaning: str


@dataclass(frozen=True)
class Imprint:
    """What is printed about the issue of a report, and is no part of its snapshot."""

    number: str
    issued_at: datetime
    issued_by: str
    seal_fingerprint: str
    """Empty on a draft, which has no seal."""
    signatures: Sequence[Signed] = ()
    watermark: str = ""
    snapshot_sha256: str = ""
    audit_head: str = ""

    @property
    def issue_date(self) -> str:
        return f"{self.issued_at.astimezone(UTC):%Y-%m-%d}"
