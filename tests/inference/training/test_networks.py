import itertools
import math

import numpy as np
import pytest
import torch

from inference.errors import InputError
from inference.overlay.model import SHIPPED, Model
from inference.synthetic.tiles import draw_tiles
from inference.training.export import UNFOLDED_FILE
from inference.training.losses import siou_loss
from inference.training.networks import STAGE_STARTS, FoldedDetector, FoldedScreen, Networks, RepVGGBlock, centred
from inference.training.recipe import PAPER, Recipe
from inference.training.run import CHECKPOINTS, train

TINY = Recipe(epochs=4, pictures=6, batch=3, size=128)


@pytest.fixture(scope="module")
def shipped():
    networks = Networks(Recipe())
    networks.load_state_dict(torch.load(SHIPPED / UNFOLDED_FILE)["state"])
    return networks.eval()


@pytest.fixture(scope="module")
def tile():
    return next(tile for tile in draw_tiles(np.random.default_rng(5), 256) if len(tile.boxes))


@torch.no_grad()
def test_folded_and_unfolded_agree(shipped, tile):
    yuv = torch.from_numpy(tile.yuv)[None]
    folded = FoldedDetector(shipped.detector)
    assert all(isinstance(shipped.detector.model[index], RepVGGBlock) for index in STAGE_STARTS)
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in folded.modules())
    torch.testing.assert_close(folded(yuv), shipped.detector(centred(yuv))[0], atol=0.01, rtol=1e-3)
    torch.testing.assert_close(FoldedScreen(shipped.screen)(yuv), shipped.screen(centred(yuv)), atol=0.01, rtol=1e-3)


@torch.no_grad()
def test_the_shipped_onnx_is_the_shipped_checkpoint(shipped, tile):
    pictures = centred(torch.from_numpy(tile.yuv)[None])
    best = shipped.detector(pictures)[0][0, 4:].max().item()
    assert Model().detect(tile.yuv, best / 2)[0].confidence == pytest.approx(best, abs=1e-3)
    assert Model().screen(tile.yuv) == pytest.approx(shipped.screen(pictures)[0, 0].numpy(), abs=0.01)
    assert Model().sha256 in (SHIPPED / "MODEL_CARD.md").read_text()
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 15_000_000


def test_siou_against_the_formula_worked_by_hand():
    truth = torch.tensor([[0.0, 0, 4, 4]] * 4)
    found = torch.tensor([[0.0, 0, 4, 4], [2, 0, 6, 4], [2, 2, 6, 6], [1, 0, 3, 4]])
    sideways = 2 / 3 + (1 - math.exp(-2 / 9)) / 2
    diagonal = 6 / 7 + (1 - math.exp(-1 / 9))
    narrower = 1 / 2 + (1 - math.exp(-1 / 2)) ** 4 / 2
    assert siou_loss(found, truth).tolist() == pytest.approx([0, sideways, diagonal, narrower], abs=1e-5)


def test_the_papers_setting_builds_yolov8n():
    detector = Networks(PAPER).detector
    assert (PAPER.size, PAPER.epochs, PAPER.batch) == (640, 100, 16)
    assert [detector.model[index].c2 for index in STAGE_STARTS] == [16, 32, 64, 128, 256]


def test_drawn_tiles_follow_from_the_seed():
    first, again, other = (
        next(itertools.islice(draw_tiles(np.random.default_rng(s), 128), 8, None)) for s in (1, 1, 2)
    )
    assert np.array_equal(first.yuv, again.yuv)
    assert not np.array_equal(first.yuv, other.yuv)


def test_the_same_seed_gives_the_same_weights_even_after_an_interruption(tmp_path):
    def interrupt(done):
        if done > 0.8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "b", TINY, progress=interrupt)
    assert (tmp_path / "b" / CHECKPOINTS[0]).exists()
    assert train(tmp_path / "b", TINY).sha256 == train(tmp_path / "a", TINY).sha256
    with pytest.raises(InputError, match="already holds a model"):
        train(tmp_path / "a", TINY)
