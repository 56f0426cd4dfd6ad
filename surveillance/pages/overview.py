from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from surveillance.access.rules import ADMINISTRATORS, EVERYONE, Rule, may_open, only
from surveillance.pages import layout

SETTING_UP = only(ADMINISTRATORS, all_sites=True)


def needs_of(request: HttpRequest) -> list[layout.Need]:
    """From every application, the gravest first."""
    duties = sorted(layout.duties, key=lambda duty: duty.order)
    found = [need for duty in duties if may_open(request.user, reverse(duty.url_name)) for need in duty.needs(request)]
    return sorted(found, key=lambda need: need.tone != "bad")


@Rule(EVERYONE)
def overview(request: HttpRequest) -> HttpResponse:
    steps = sorted(layout.steps, key=lambda step: step.order) if SETTING_UP.permits(request.user) else []
    checklist = [(step, step.done()) for step in steps]
    panels = [
        render_to_string(panel.template, panel.context(request), request)
        for panel in sorted(layout.panels, key=lambda panel: panel.order)
        if may_open(request.user, reverse(panel.url_name))
    ]
    context = {
        "title": "Overview",
        "checklist": checklist,
        "steps_done": sum(done for _, done in checklist),
        "next_step": next((step for step, done in checklist if not done), None),
        "needs": needs_of(request),
        "panels": panels,
    }
    return render(request, "pages/overview.html", context)
