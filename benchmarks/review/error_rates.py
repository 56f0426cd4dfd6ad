"""How often a cause is said to have changed when none has, and how often a true rise is found.

    python -m benchmarks.review.error_rates [--runs 2000]

Procedures differ in their rate (dispersion 0.25) and, further, in each cause (dispersion 1). 200 events a side are
reviewed, with the causes in the shares of the paper's CAD EYE column.
"""

import click
import numpy as np

from surveillance.stats.causes import CAUSES, ReviewedProcedure, compare_causes

SHARES = np.array([121, 50, 21, 19, 17, 13, 13, 11, 7, 6, 6, 5, 5, 4, 4, 3, 2, 0]) / 307
EVENTS_A_MINUTE, REVIEWED = 8.5, 200


def side(rng: np.random.Generator, n: int, factors: dict[str, float]) -> list[ReviewedProcedure]:
    minutes, rates = rng.uniform(4, 12, n), EVENTS_A_MINUTE * SHARES * [factors.get(cause, 1) for cause in CAUSES]
    counts = rng.poisson(np.outer(minutes * rng.gamma(4, 0.25, n), rates) * rng.gamma(1, 1, (n, len(CAUSES))))
    drawn = rng.multivariate_hypergeometric(counts.ravel(), min(REVIEWED, counts.sum())).reshape(counts.shape)
    chance = drawn.sum() / counts.sum()
    rows = zip(minutes, drawn.tolist(), strict=True)
    return [ReviewedProcedure(length, chance, dict(zip(CAUSES, row, strict=True))) for length, row in rows]


def changed(rng: np.random.Generator, sizes: tuple[int, int], factors: dict[str, float]) -> set[str]:
    rows = compare_causes(side(rng, sizes[0], {}), side(rng, sizes[1], factors))
    return {row.cause for row in rows if row.change}


@click.command()
@click.option("--runs", default=2000)
def main(runs: int) -> None:
    rng = np.random.default_rng(1)
    print(
        "| Procedures | Any cause, with no change | Folds doubled, found | Stool fivefold, found |\n|---|---|---|---|"
    )
    for sizes in ((6, 6), (5, 50), (20, 20), (50, 50), (200, 200)):
        false = np.mean([bool(changed(rng, sizes, {})) for _ in range(runs)])
        folds, stool = (
            np.mean([cause in changed(rng, sizes, {cause: factor}) for _ in range(runs // 4)])
            for cause, factor in (("folds", 2), ("stool", 5))
        )
        print(f"| {sizes[0]} and {sizes[1]} | {false:.1%} | {folds:.0%} | {stool:.0%} |", flush=True)


if __name__ == "__main__":
    main()
