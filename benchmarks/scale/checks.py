"""Times each check of `cadewatch audit verify`, with how far it raises the process's memory."""

import re
import time
from pathlib import Path

from django.apps import apps

from audit import verification
from audit.models import Entry

TARGET_ENTRIES_A_SECOND = 20_000
SHOWN_FROM_S = 0.2
clock = time.perf_counter


def time_all(only: str) -> bool:
    models = {str(model._meta.verbose_name_plural): model for model in apps.get_models()} | {"chain": Entry}
    models["stored files"] = models["recordings"]
    sound, total_s = True, 0.0
    print("| Check | Rows | s | Rows a second | Memory added, MB |\n|---|---|---|---|---|")
    for name, check in verification.checks.items():
        if not re.search(only, name):
            continue
        rows = models[name]._base_manager.count() if name in models else 0
        Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
        before_mb, began = _memory_mb("VmRSS"), clock()
        problems = list(check())
        seconds, added_mb = clock() - began, _memory_mb("VmHWM") - before_mb
        total_s += seconds
        if seconds >= SHOWN_FROM_S or name == "chain":
            print(f"| {name} | {rows:,} | {seconds:.1f} | {rows / seconds:,.0f} | {added_mb:.0f} |", flush=True)
        if problems:
            print(f"{name}: {len(problems):,} problems. {problems[0]}")
        sound &= not problems and (name != "chain" or rows / seconds >= TARGET_ENTRIES_A_SECOND)
    print(f"\nIn all {total_s:.0f} s, for a trail of {Entry.objects.count():,} entries.")
    return sound


def _memory_mb(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
