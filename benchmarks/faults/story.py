"""The work that goes on during the faults, and what must be true of it afterwards. Needs Django started.

A unit with a signed baseline is upgraded, and its new version draws ten times the boxes. So the recordings must raise
one alert and decide one upgrade, while a schedule drafts each month's report.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from django.utils import timezone

from audit import signatures, trail
from benchmarks.faults.rig import Rig
from inference.synthetic.recording import draw_recording
from reports.models import Draft, DraftState, Kind, Report, Schedule
from reports.months import add_months
from reports.schedules import due_schedules, save_schedule
from surveillance.accounts.models import User
from surveillance.accounts.tokens import issue_token
from surveillance.analyses.models import Analysis, Job, JobState
from surveillance.drift.models import Upgrade
from surveillance.intake.models import Procedure, Recording, Source
from surveillance.intake.retention import set_policy
from surveillance.intake.sources import add_source
from surveillance.monitoring.models import Alert
from surveillance.outbox.models import Mail
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import deploy, record_upgrade
from surveillance.registry.models import Product, Room, Site, SoftwareVersion, Unit, Vendor
from surveillance.registry.records import register
from tests.surveillance.analyses.made import make_procedures

PATIENT, PASSWORD = "Invented_Patient", "seven green herons"
FRAMES, BASELINE, SAMPLE = 30, 30, 10
# Each is an MP4's "free" box, which a decoder skips. See site/sitecustomize.py.
MARKS = {1: b"\0\0\0\x10freeHANG!!!!", 2: b"\0\0\0\x10freeCRASH!!!"}
CUT_OFF = 3
LEASES = ((Job, "due_at"), (Source, "scanning_until"), (Mail, "next_attempt_at"))


class Story:
    def __init__(self, rig: Rig, recordings: int) -> None:
        self.rig, self.recorder, self.leases = rig, rig.folder / "recorder", {}
        self.acknowledged: list[dict] = []
        self.asked = 0
        self.recorder.mkdir()
        upgraded_at = timezone.now() - timedelta(hours=recordings + 6)
        self.files = [self._draw(n, upgraded_at + timedelta(hours=n + 1)) for n in range(recordings + len(MARKS) + 1)]
        self._register(upgraded_at)

    def _draw(self, number: int, at) -> bytes:
        path = self.rig.folder / "drawn.mp4"
        draw_recording(path, seconds=FRAMES / 30, seed=number, flagged_share=0.5, created_at=at)
        content = path.read_bytes() + MARKS.get(number, b"")
        return content[: len(content) // 2] if number == CUT_OFF else content

    def _register(self, upgraded_at) -> None:
        product = register(Product, vendor=register(Vendor, name="Invented"), name="Detector")
        old, new = (register(SoftwareVersion, product=product, name=name) for name in "12")
        room = register(Room, site=(site := register(Site, name="Invented", time_zone="UTC")), name="1")
        unit, first = register(Unit, product=product, serial_number="1"), upgraded_at - timedelta(days=5 * BASELINE)
        deploy(unit, old, room, first)
        officer = User(email="officer@example.org", name="Invented officer", role="officer", all_sites=True)
        officer.set_password(PASSWORD)
        trail.save(officer)
        self.rig.token, signer = issue_token(officer, "faults"), signatures.identify(officer, PASSWORD)
        flagged = [1 + number % 2 for number in range(BASELINE)]
        make_procedures(room, first, flagged, frames=FRAMES, events=1, quality=None, every=timedelta(days=5))
        sign_plan(signer, site, baseline_procedures=BASELINE, baseline_endoscopists=1, upgrade_procedures=SAMPLE)
        sign_baseline(signer, propose(unit, site))
        record_upgrade([unit], new, upgraded_at)
        self.first_month = add_months(first.date().replace(day=1), 1)
        save_schedule(Schedule(), product=product, months=1, next_month=self.first_month)
        set_policy(reserve_gb=1)
        add_source(name="Recorder", room=room, folder=str(self.recorder), settle_s=0, polyp_free_only=True)

    def arrive(self, numbers: range) -> None:
        """Into the watched folder, but for every tenth, which `send` uploads."""
        for number in numbers:
            if number % 10:
                (self.recorder / ".writing").write_bytes(self.files[number])
                (self.recorder / ".writing").rename(self.recorder / f"{PATIENT}_{number}.mp4")
        self.rig.call("POST", "/api/v1/sources/1/scan/")

    def send(self, numbers: range, report: bool) -> None:
        """As a client does: an upload is repeated until it is acknowledged."""
        for number in numbers:
            if not number % 10:
                self._upload(number)
        if report:
            self.asked += 1
            if answer := self.rig.call("POST", "/api/v1/reports/", json={"reference": 1, "compared": 2}):
                self.acknowledged.append(answer.json())
            self.sign_a_draft()

    def _upload(self, number: int) -> None:
        file = {"file": (f"{PATIENT}_{number}.mp4", self.files[number])}
        upload = partial(self.rig.call, "POST", "/api/v1/recordings/", data={"room": 1, "polyp_free": True}, files=file)
        self.rig.wait(lambda: upload() or time.sleep(1), 300, "an upload")

    def sign_a_draft(self) -> None:
        listed = self.rig.call("GET", "/api/v1/report-drafts/?state=unsigned&kind=periodic")
        for draft in listed.json()["results"][-1:] if listed else ():
            signing = {"password": PASSWORD, "sha256": draft["sha256"]}
            self.rig.call("POST", f"/api/v1/report-drafts/{draft['id']}/sign/", json=signing)

    def let_time_pass(self) -> None:
        """Ends the leases and waits that nobody has renewed since the last call, which would otherwise take minutes."""
        now, earlier = timezone.now(), self.leases
        self.leases = {}
        for model, field in LEASES:
            self.leases[model] = set(model.objects.filter(**{f"{field}__gt": now}).values_list("pk", field))
            for pk, until in self.leases[model] & earlier.get(model, set()):
                model.objects.filter(pk=pk, **{field: until}).update(**{field: now})

    def outstanding(self) -> dict[str, int]:
        counts = {
            "files to take": len(self.files) + BASELINE - Recording.objects.count(),
            "analyses": Job.objects.filter(state__in=(JobState.WAITING, JobState.RUNNING)).count(),
            "points": Procedure.objects.filter(exclusion="", deployment__version=2, points=None).count(),
            "upgrades": Upgrade.objects.filter(stale=True).count(),
            "schedules": len(due_schedules()),
            "seals": Draft.objects.filter(state=DraftState.SIGNED).count(),
            "mails": Mail.objects.filter(sent_at=None).count(),
        }
        return {name: count for name, count in counts.items() if count}

    def problems(self) -> Iterator[str]:
        yield from (f"Still outstanding: {count} {name}." for name, count in self.outstanding().items())
        for number, content in enumerate(self.files):
            yield from (f"Recording {number} {problem}." for problem in _recording_problems(number, content))
        alerts = Counter(Alert.objects.values_list("kind", flat=True))
        if alerts["rise"] != 1 or max(alerts.values()) > 1:
            yield f"There should be one alert of a rise, and none twice: {dict(alerts)}."
        if (verdicts := list(Upgrade.objects.values_list("decisions__verdict", flat=True))) != ["worse"]:
            yield f"The upgrade should be decided once, as worse: {verdicts}."
        yield from self._report_problems()
        received = {str(mail["Message-ID"]).strip(" <").partition("@")[0] for mail in self.rig.mails}
        yield from (f"Mail {one.pk} never arrived." for one in Mail.objects.all() if one.message_id not in received)
        for alert in Alert.objects.all():
            if Mail.objects.filter(subject__startswith=f"New: alert {alert.pk}.").count() != 1:
                yield f"{alert} should be mailed once."

    def _report_problems(self) -> Iterator[str]:
        months = sorted(Draft.objects.filter(kind=Kind.PERIODIC).values_list("first_month", flat=True))
        due = [add_months(self.first_month, n) for n in range(12)]
        if not months or months != due[: due.index(Schedule.objects.get().next_month)]:
            yield f"Each month should have one draft: {months}."
        for draft in Draft.objects.all():
            if Report.objects.filter(draft=draft).count() != signatures.signatures_of(Draft, [draft.pk]).count():
                yield f"{draft} should be issued once if it is signed, and otherwise not."
        if not len(self.acknowledged) <= Report.objects.filter(kind=Kind.COMPARISON).count() <= self.asked:
            yield "There are more reports than were asked for, or fewer than were acknowledged."
        for report in self.acknowledged:
            pdf = self.rig.call("GET", f"/api/v1/reports/{report['id']}/pdf/")
            if not pdf or hashlib.sha256(pdf.content).hexdigest() != report["pdf_sha256"]:
                yield f"Report {report['number']} was acknowledged, and is lost."

    def totals(self) -> dict[str, object]:
        copies = Counter(mail["Message-ID"] for mail in self.rig.mails)
        jobs = Job.objects.filter(pk__gt=BASELINE)
        return {
            "analyses": dict(Counter(f"{job.state}: {job.cause}".strip(": ") for job in jobs)),
            "analyses tried more than once": jobs.filter(attempts__gt=1).count(),
            "alerts": list(Alert.objects.values_list("kind", flat=True)),
            "reports": dict(Counter(Report.objects.values_list("kind", flat=True))),
            "drafts": Draft.objects.count(),
            "mails": len(copies),
            "mails repeated under the same Message-ID": sum(count > 1 for count in copies.values()),
        }


def _recording_problems(number: int, content: bytes) -> Iterator[str]:
    procedures = Procedure.objects.filter(video__recordings__sha256=hashlib.sha256(content).hexdigest())
    if len(procedures) != 1:
        yield f"has {len(procedures)} procedures"
        return
    video, is_bad = procedures[0].video, number in (*MARKS, CUT_OFF)
    job, analyses = Job.objects.filter(video=video).first(), list(Analysis.objects.filter(video=video))
    if video.damage or job.state in (JobState.FAILED, JobState.DAMAGED):
        if analyses or not procedures[0].exclusion or not (video.damage or job.cause):
            yield "failed with no cause, or has an analysis too"
    elif is_bad or procedures[0].exclusion or analyses != [job.analysis] or job.analysis.frames != FRAMES:
        yield f"has {len(analyses)} analyses, and the exclusion {procedures[0].exclusion!r}"
