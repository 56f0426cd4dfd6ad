"""What a person sees: tables on standard output, and progress on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table


def plain_console() -> "Console":
    """Users' text stays text in it."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False)


def table_of_figures(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> "Table":
    """Each row is a label, then its figures."""
    from rich import box
    from rich.table import Column, Table

    figures = (Column(heading, justify="right", overflow="fold") for heading in headings[1:])
    table = Table(Column(headings[0], overflow="fold"), *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    return table


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share done. Shows nothing unless a person is watching."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        task = progress.add_task(escape(label), total=1)
        yield lambda done: progress.update(task, completed=done)
