"""The manual against the code that it describes."""

import ast
import re
from pathlib import Path

import click
import pytest
from django.urls import URLResolver, get_resolver

from cadewatch.cli import program

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, target):
    name, _, anchor = target.partition("#")
    file = page.parent / name if name else page
    return file.exists() and (not anchor or anchor in anchors(file))


def commands(group, words=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


def addresses(patterns, before=""):
    for pattern in patterns:
        address = before + str(pattern.pattern).lstrip("^")
        yield from addresses(pattern.url_patterns, address) if isinstance(pattern, URLResolver) else [address]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    assert [target for target in links(page) if not resolves(page, target)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} - set(links(ROOT / "README.md")) == set()


def test_every_control_names_tests_that_exist():
    rows = [line for line in (DOCS / "controls.md").read_text().splitlines() if line.startswith("| ")][1:]
    assert rows
    for row in rows:
        cited = re.findall(r"\[`(test_\w+)`\]\((.+?)\)", row)
        assert len(cited) == row.count("`test_") > 0, row
        for name, file in cited:
            module = ast.parse((DOCS / file).read_text())
            assert name in {node.name for node in module.body if isinstance(node, ast.FunctionDef)}, file


def test_the_command_reference_has_every_command_with_its_options_and_no_others():
    sections = re.split(r"^## (.+)", (DOCS / "commands.md").read_text(), flags=re.MULTILINE)[1:]
    documented = {
        name: set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))
        for name, text in zip(sections[::2], sections[1::2], strict=True)
    }
    documented["manage"] = set()  # Its options are Django's.
    assert documented == {
        name: {word for option in command.params for word in (*option.opts, *option.secondary_opts) if word[:2] == "--"}
        for name, command in commands(program)
    }


def test_the_api_reference_has_every_resource():
    served = set(re.findall(r"^api/v1/([\w-]+)/", "\n".join(addresses(get_resolver().url_patterns)), re.MULTILINE))
    documented = set(re.findall(r"`(?:/api/v1/)?([\w-]+)/`", (DOCS / "api.md").read_text()))
    assert served and served - documented == set()
