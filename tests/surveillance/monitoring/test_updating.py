import threading
from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from surveillance.monitoring import evidence, notices, pending, streams, tasks
from surveillance.monitoring.models import Alert, Pending, Point
from surveillance.monitoring.updating import catch_up
from surveillance.outbox.models import Mail
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import deploy
from surveillance.registry.models import Unit
from surveillance.registry.records import register
from tests.surveillance.monitoring.watched import HIGH, PLAN, USUAL, alerts, chart, count, day


def mails():
    return Mail.objects.filter(subject__startswith="New: alert").count()


def test_a_commit_wakes_a_worker_once_and_the_alert_is_mailed(watched, mail_server, django_capture_on_commit_callbacks):
    waking = patch.object(tasks.update_monitors, "delay", wraps=tasks.update_monitors.delay)
    with waking as wake, django_capture_on_commit_callbacks(execute=True):
        count(watched.room, HIGH)
    (message,) = [one for one in mail_server if "alert" in one["Subject"]]
    assert wake.call_count == 1
    assert "Rise in false positives: PolypEye SN-1" in message["Subject"]
    assert "plan 1 and baseline 1" in message.get_content() and "2026" not in message.get_content()


@pytest.mark.parametrize("place", [(streams.Recalculation, "store"), (notices, "raised"), (evidence, "prepare")])
def test_a_worker_that_dies_loses_no_alert_and_the_sweep_doubles_none(watched, place):
    count(watched.room, HIGH)
    with patch.object(*place, side_effect=SystemExit), pytest.raises(SystemExit):
        catch_up()
    assert Pending.objects.exists()
    tasks.sweep()
    pending.note_site(watched.site)
    tasks.sweep()
    (alert,) = Alert.objects.filter(kind="rise")
    assert (alert.evidence["n"], alert.members.count(), Pending.objects.count()) == (5, 5, 0)
    assert Mail.objects.filter(subject__contains="Rise").count() == 1


def test_a_worker_that_is_overtaken_stores_nothing_stale(watched):
    count(watched.room, HIGH)
    recalculate, interrupted = streams.recalculate, []

    def then_overtaken(*arguments):
        stale = list(recalculate(*arguments))
        if not interrupted:
            interrupted.append(count(watched.room, USUAL[:5]))
            catch_up()
        return stale

    with patch.object(streams, "recalculate", then_overtaken):
        catch_up()
    assert [value for _, value, _, _ in chart()] == [3.0, 2.2, 3.8, 2.6, 3.4]
    assert alerts() == []


def test_two_workers_at_once_raise_one_alert(transactional_db, watched, audit_problems):
    with patch.object(tasks.update_monitors, "delay"):
        count(watched.room, HIGH)
    errors, together = [], threading.Barrier(2)

    def work():
        try:
            together.wait()
            catch_up()
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    workers = [threading.Thread(target=work) for _ in range(2)]
    for step in ("start", "join"):
        for worker in workers:
            getattr(worker, step)()
    assert (errors, Alert.objects.count(), mails(), Point.objects.count()) == ([], 1, 1, 10)
    assert audit_problems() == []


def test_a_site_that_fails_holds_up_no_other(watched, signer):
    deploy(register(Unit, product=watched.product, serial_number="SN-9"), watched.version, watched.other_room, day(0))
    sign_plan(signer, watched.other_site, **PLAN)
    count(watched.room, HIGH)
    recalculate = streams.recalculate

    def failing_there(subject, since):
        return 1 / 0 if subject.site_id == watched.other_site.pk else recalculate(subject, since)

    with patch.object(streams, "recalculate", failing_there), pytest.raises(ExceptionGroup):
        catch_up()
    assert Alert.objects.count() == 1
    assert {one.site for one in Pending.objects.all()} == {watched.other_site}


def test_a_new_procedure_takes_no_more_queries_in_a_longer_stream_and_rewrites_no_point(watched):
    def queries_for(number):
        count(watched.room, [300], number)
        with CaptureQueriesContext(connection) as queries:
            catch_up()
        return len(queries)

    queries_for(10)
    few = queries_for(11)
    count(watched.room, USUAL, 12)
    catch_up()
    before = set(Point.objects.values_list("pk", flat=True))
    assert queries_for(22) == few
    assert len(set(Point.objects.values_list("pk", flat=True)) - before) == 2
