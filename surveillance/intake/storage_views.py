from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.views.decorators.http import require_safe

from surveillance.access.rules import ADMINISTRATORS, MANAGERS, STAFF, Rule, only
from surveillance.access.scopes import visible
from surveillance.intake import retention, store
from surveillance.intake.forms import PolicyForm, UploadForm
from surveillance.intake.models import Hold, Recording, StoragePolicy
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.values import Badge


@Rule(MANAGERS)
@require_safe
def upload(request: HttpRequest) -> HttpResponse:
    from inference.video.container import VIDEO_SUFFIXES

    context = {
        "title": "Upload recordings",
        "intro": "Parts of a split recording become one procedure. Copies and second channels do not count twice.",
        "form": bind(UploadForm, request),
        "suffixes": ",".join(sorted(VIDEO_SUFFIXES)),
        "most_bytes": int(max(0, min(settings.MAX_UPLOAD_GB * store.GB, store.room_bytes()))),
    }
    return render(request, "intake/upload.html", context)


@Rule(STAFF)
def storage(request: HttpRequest) -> HttpResponse:
    policy = StoragePolicy.current()
    kept = visible(Recording, request.user).filter(stored=True).aggregate(size=Sum("size", default=0))["size"]
    facts = {
        "Intake": Badge("Running", "good") if store.room_bytes() > 0 else Badge("Paused: disk nearly full", "bad"),
        "Video kept": _gigabytes(kept),
        "Free on the disk": _gigabytes(store.free_bytes()),
        "Intake pauses below": f"{policy.reserve_gb} GB",
        "Video is kept for": f"{policy.keep_days} days",
        "Video that cannot count is kept for": f"{policy.keep_excluded_days} days",
        "Open holds": visible(Hold, request.user).filter(released_at=None).count(),
    }
    return detail_page(
        request,
        policy,
        facts,
        actions=[Link("Change", reverse("intake:change-storage"))],
        title="Storage",
        kind="",
        intro="Our copy of a video is erased when its time is over, unless a hold keeps it. Its results stay.",
    )


@only(ADMINISTRATORS, all_sites=True)
def change_storage(request: HttpRequest) -> HttpResponse:
    def act(form: PolicyForm) -> str:
        retention.set_policy(**form.cleaned_data)
        return reverse("intake:storage")

    form = bind(PolicyForm, request, instance=StoragePolicy.current())
    intro = "A shorter time applies to the video already kept, and erases it within the hour."
    return form_page(request, "Change the storage policy", form, act, back=reverse("intake:storage"), intro=intro)


def _gigabytes(size: int) -> str:
    return f"{floatformat(size / store.GB, '1g')} GB"
