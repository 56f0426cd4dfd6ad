"""Deciding an upgrade once, and saying so when the records no longer give what decided it."""

from dataclasses import replace

from django.core.exceptions import ValidationError

from audit import signatures, trail
from surveillance.access.rules import OFFICERS
from surveillance.accounts.models import User
from surveillance.drift.comparing import Arm, Finding, judge, only_instrument
from surveillance.drift.models import Decision, Upgrade
from surveillance.drift.samples import Sample, draw
from surveillance.outbox.mail import absolute_url, queue_mail
from surveillance.outbox.webhooks import announce
from surveillance.stats import wording
from surveillance.stats.comparison import Verdict

MEANING = "I supersede this upgrade's decision with one on the records as they now stand."


def finding_of(decision: Decision) -> Finding:
    """On its frozen sample, with its verdict as decided. Only the allowance is today's."""
    finding = _judged(decision.upgrade, _sample_of(decision))
    return replace(finding, verdict=Verdict(decision.verdict), summary=decision.summary)


def review(upgrade_id: int) -> None:
    """Decide it if its sample is complete; if it is decided, note how its records have changed since."""
    upgrade, sample = _drawn(upgrade_id)
    decision = upgrade.decision
    changed = decision is not None and sample.tested != _sample_of(decision).tested
    # The tests are slow, so they run before the lock is taken, and count only if the sample is then the same.
    finding = _judged(upgrade, sample) if not sample.waiting_for and (changed or not decision) else None
    with trail.transaction():
        upgrade, again = _drawn(upgrade_id)
        if (again, upgrade.decision) != (sample, decision):
            return
        if decision:
            _note_correction(upgrade, _correction(decision, sample, finding) if changed else "")
        elif finding:
            _decide(upgrade, sample, finding)
        _note_progress(upgrade, sample)


def decide_again(upgrade: Upgrade, signer: signatures.Signer, reason: str) -> Decision:
    """By the same terms and instrument. It is refused while nothing has changed, so it is no second look."""
    if not reason.strip():
        raise ValidationError({"reason": "Say why."})
    upgrade, sample = _drawn(upgrade.pk)
    if (decision := upgrade.decision) is None:
        raise ValidationError("It has not been decided yet.")
    if sample.waiting_for:
        raise ValidationError(f"It cannot be decided on the records as they stand. {sample.waiting_for}")
    finding = _judged(upgrade, sample)
    if (sample.tested, finding.verdict) == (_sample_of(decision).tested, decision.verdict):
        raise ValidationError("Nothing that decided it has changed.")
    with trail.transaction():
        upgrade, again = _drawn(upgrade.pk)
        if (again, upgrade.decision) != (sample, decision):
            raise ValidationError("Its records changed just now. Look at it again.")
        decision = _decide(upgrade, sample, finding, number=decision.number + 1, reason=reason)
        signatures.sign(signer, decision, MEANING, bytes(decision.sample))
        upgrade.correction = ""
        trail.save(upgrade, "decided again", reason=reason)
        _note_progress(upgrade, sample)
    return decision


def _drawn(upgrade_id: int) -> tuple[Upgrade, Sample]:
    upgrade = Upgrade.objects.select_related(*Upgrade.named_by).get(pk=upgrade_id)
    return upgrade, draw(upgrade, upgrade.decision.instrument if upgrade.decision else None)


def _sample_of(decision: Decision) -> Sample:
    return Sample.from_bytes(bytes(decision.sample), decision.instrument)


def _judged(upgrade: Upgrade, sample: Sample) -> Finding:
    old, new = upgrade.previous, upgrade.version
    arms = Arm.of(str(old), old, sample.before), Arm.of(str(new), new, sample.after)
    return judge(arms, only_instrument(sample.sides), upgrade.method, [upgrade.site])


def _decide(upgrade: Upgrade, sample: Sample, finding: Finding, *, number: int = 1, reason: str = "") -> Decision:
    result = finding.result
    assert finding.instrument
    decision = Decision(upgrade=upgrade, number=number, reason=reason, instrument=finding.instrument)
    decision.sample, decision.verdict, decision.summary = sample.to_bytes(), finding.verdict.value, finding.summary
    decision.ratio, decision.p_value = result.ratio, result.p_value
    trail.save(decision, "decided", reason=reason)
    upgrade.decision = decision
    _tell(upgrade, "decided", wording.HEADLINES[finding.verdict].lower(), finding.summary)
    return decision


def _correction(decision: Decision, sample: Sample, finding: Finding | None) -> str:
    then, now = _sample_of(decision).tested, sample.tested
    changes = {
        "left it": len(then.keys() - now.keys()),
        "entered it": len(now.keys() - then.keys()),
        "changed side or counts": sum(then[pk] != now[pk] for pk in then.keys() & now.keys()),
    }
    listed = ", ".join(f"{count} {what}" for what, count in changes.items() if count)
    if finding is None:
        outcome = f"It could not be decided today. {sample.waiting_for}"
    elif finding.verdict == decision.verdict:
        outcome = "The verdict would be the same."
    else:
        outcome = f"The verdict would now be “{wording.HEADLINES[finding.verdict]}”."
    return f"Procedures of its sample have changed since the decision: {listed}. {outcome}"


def _note_correction(upgrade: Upgrade, correction: str) -> None:
    """Officers hear of it when it starts, and when its bearing on the verdict changes: not for each procedure."""
    is_news = correction.split(". ")[1:2] != upgrade.correction.split(". ")[1:2]
    upgrade.correction = correction
    trail.save(upgrade, "its records changed" if correction else "its records are as decided again")
    if correction and is_news:
        _tell(upgrade, "corrected", "its records changed after the decision", correction)


def _note_progress(upgrade: Upgrade, sample: Sample) -> None:
    settled = upgrade.decision and not sample.waiting_for
    Upgrade.objects.filter(pk=upgrade.pk).update(
        stale=False,
        procedures_before=len(sample.before.procedures),
        procedures_after=len(sample.after.procedures),
        waiting_for=sample.waiting_for,
        sample_until=sample.after.procedures[-1].started_at if settled else None,
    )
    upgrade.sampled.set(sample.tested)


def _tell(upgrade: Upgrade, event: str, headline: str, text: str) -> None:
    decision, url = upgrade.decision, absolute_url(upgrade.get_absolute_url())
    assert decision
    officers = User.objects.addresses_to_tell(upgrade.site_id, OFFICERS)
    queue_mail(officers, f"[cadewatch] {upgrade}: {headline}", f"{text}\n\n{url}\n")
    data = {"upgrade": upgrade.pk, "site": upgrade.site_id, "previous": upgrade.previous_id, "url": url}
    data |= {"version": upgrade.version_id, "verdict": decision.verdict, "ratio": decision.ratio}
    key = f"upgrade {event} at entry {trail.history(upgrade, decision)[0].sequence}"
    announce(f"upgrade.{event}", data, key=key, site=upgrade.site_id)
