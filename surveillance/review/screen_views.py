"""The reviewer's pages. The screen is a frame round the API, and shows nothing that the API does not."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from surveillance.access.rules import Rule, signed_in
from surveillance.pages.middleware import CONTENT_POLICY
from surveillance.review import panels
from surveillance.review.answering import assignments_of
from surveillance.review.choices import CHOICES
from surveillance.review.models import REVIEWERS

REVIEWING = Rule(REVIEWERS, REVIEWERS, blind=True)
# Clips are fetched ahead and played from memory.
SCREEN_POLICY = CONTENT_POLICY.replace("img-src 'self'", "media-src blob:; img-src blob: 'self'")


@REVIEWING
def mine(request: HttpRequest) -> HttpResponse:
    return render(request, "review/mine.html", {"title": "My reviews", **panels.own_assignments(request)})


@REVIEWING
def screen(request: HttpRequest, pk: int) -> HttpResponse:
    assignment = assignments_of(signed_in(request)).filter(pk=pk).first()
    if assignment is None or not assignment.is_due:
        return redirect("review:mine")
    context = {"title": str(assignment.sample), "assignment": assignment, "choices": CHOICES[assignment.sample.kind]}
    response = render(request, "review/screen.html", context)
    response["Content-Security-Policy"] = SCREEN_POLICY
    return response
