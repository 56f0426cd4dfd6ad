"""Times the draw, the reviewer's requests and the pages of results on a large network.

.ci/with-servers python -m benchmarks.review.pages [--procedures 100000] [--samples 20]
"""

import os
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.pipeline.pages import seed, slowest_ms
from cadewatch.home import isolate, start_django


@click.command()
@click.option("--procedures", default=100_000)
@click.option("--units", default=500)
@click.option("--samples", default=20, help="Finished ones of each kind, each of two versions and the default size.")
@click.option("--repeats", default=20)
def main(procedures: int, units: int, samples: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
        start_django(migrate=True)
        seed(procedures, 100, units)
        time_review(samples, repeats)


def time_review(samples: int, repeats: int) -> None:
    from surveillance.registry.models import SoftwareVersion
    from surveillance.review.drawing import draw_sample

    (officer, overseeing), *reviewers = (signed_in(n, role) for n, role in enumerate(["officer", *["reviewer"] * 3]))
    versions, people = list(SoftwareVersion.objects.all()[:2]), [person for person, _ in reviewers]
    for number in range(samples):
        finished = [finish(draw_sample(officer, kind, versions, people, seed=number)) for kind in ("causes", "frames")]
    began = time.perf_counter()
    sample = draw_sample(officer, "causes", versions, people)
    print(f"Drawing {sample.items().count()} events took {time.perf_counter() - began:.1f} s.\n")
    reviewing, api = reviewers[0][1], f"/api/v1/review-assignments/{sample.assignments.all()[0].pk}/"
    began = time.perf_counter()
    for item in (items := reviewing.get(api).json()["items"]):
        assert reviewing.post(f"{api}items/{item['token']}/answer/", {"choice": "folds"}).status_code == 204
    print(f"An answer took {1000 * (time.perf_counter() - began) / len(items):.0f} ms on average.\n")
    query = f"?version={versions[0].pk}&compared={versions[1].pk}"
    urls = ["/review/samples/", "/api/v1/review-samples/", *(one.get_absolute_url() for one in (sample, *finished))]
    urls += [f"/review/results/{query}", f"/api/v1/review-samples/summary/{query}"]
    print("| Address | ms at the 95th percentile |\n|---|---|")
    for client, url in [(reviewing, "/review/mine/"), (reviewing, api), *((overseeing, url) for url in urls)]:
        print(f"| `{url}` | {slowest_ms(client, url, repeats)} |", flush=True)


def signed_in(number: int, role: str) -> tuple[Any, Any]:
    from django.test import Client

    from audit import trail
    from surveillance.accounts.models import User

    trail.save(user := User(email=f"{number}@example.org", name=f"Timer {number}", role=role))
    (client := Client(headers={"host": "localhost"})).force_login(user)
    return user, client


def finish(sample: Any) -> Any:
    """With invented answers, written straight to the database."""
    from django.utils import timezone

    from audit import trail
    from surveillance.review.models import Answer
    from surveillance.review.stages import advance
    from surveillance.stats.causes import CAUSES

    chance, parts = random.Random(sample.pk), list(sample.assignments.all())
    causes = {item: chance.choice(list(CAUSES)) for item in sample.items()}
    answers = {item: cause if item.event_id else "box" if item.flagged else "no_box" for item, cause in causes.items()}
    with trail.transaction():
        Answer.objects.bulk_create(
            Answer(assignment=part, item=item, consensus=False, choice=answer)
            for part in parts
            for item, answer in answers.items()
        )
        sample.assignments.update(handed_in_at=timezone.now())
        advance(sample)
    return sample


if __name__ == "__main__":
    main()
