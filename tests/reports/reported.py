"""Drafts and reports for tests, and what they say."""

import io
import json
import os
from dataclasses import asdict
from datetime import date
from pathlib import Path

from pypdf import PdfReader

from reports.drafting import draft_report
from reports.issuing import sign_draft
from reports.orders import Order

FEBRUARY, MARCH = date(2026, 2, 1), date(2026, 3, 1)


def comparison(registry, **options):
    return draft_report(Order("comparison", reference=registry.version, compared=registry.next_version, **options))


def periodic(registry, first=MARCH, last=MARCH, **options):
    return draft_report(Order("periodic", registry.product, first, last, **options))


def issued(draft, signer):
    return sign_draft(draft, signer, draft.sha256)


def sections(draft):
    """The words of each section, by its title."""

    def words(block):
        values = {name: value for name, value in asdict(block).items() if name != "svg"}
        return json.dumps(values, ensure_ascii=False).replace('", "', " | ")

    return {section.title: " ".join(map(words, section.blocks)) for section in draft.content.sections}


def pages(pdf, keep_as=None):
    """The words of each page. The PDF is kept under $SCREENSHOTS, where that is set."""
    if keep_as and (folder := os.environ.get("SCREENSHOTS")):
        (Path(folder) / f"{keep_as}.pdf").write_bytes(pdf)
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]
