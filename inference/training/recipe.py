"""Everything that decides what training makes."""

import math
from dataclasses import dataclass, replace

# White markers differ from glare and text only in shape, so the screen needs many more of them to learn it.
SCREEN_WHITE_SHARE = 0.25


@dataclass(frozen=True)
class Recipe:
    seed: int = 1
    epochs: int = 72
    pictures: int = 3360
    """Pictures an epoch: as many as the paper trained on."""
    batch: int = 32
    size: int = 256
    """The side of a training picture. The model is run on frames whose shorter side is up to 1.5 times this."""
    width: float = 0.125
    learning_rate: float = 0.04
    repvgg_siou: bool = True
    active: bool = True
    white_share: float = 0
    threads: int = 1
    """Sums are split by thread, so the same weights come only from the same number."""

    @property
    def largest_side(self) -> int:
        return self.size * 3 // 2 // 32 * 32

    def for_screen(self) -> "Recipe":
        """The screen sees only a corner's surroundings, so smaller pictures do, and it learns sooner."""
        epochs, size = math.ceil(self.epochs * 2 / 3), max(128, self.size * 3 // 4 // 32 * 32)
        return replace(
            self,
            epochs=epochs,
            size=size,
            learning_rate=min(0.02, self.learning_rate),
            active=False,
            white_share=SCREEN_WHITE_SHARE,
        )


PAPER = Recipe(epochs=100, batch=16, size=640, width=0.25)
TEACHING = Recipe(epochs=12, pictures=960, batch=16, learning_rate=0.015)
