#!/usr/bin/env python
"""Django's management commands; the same as `cadewatch manage`."""

from cadewatch.commands.manage import command

if __name__ == "__main__":
    command()
