"""ARBS-YOLOv8, and the cheap screen that picks frames for it. Both take bytes of YUV."""

import copy
from typing import Any, Self

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv, RepConv
from ultralytics.nn.tasks import DetectionModel, yaml_model_load

from inference.overlay.classes import CLASSES
from inference.training.recipe import Recipe

STAGE_STARTS = (0, 1, 3, 5, 7)
STEM_CHANNELS = 16
HEAD_CHANNELS = 32
SPREAD = torch.tensor([64.0, 32.0, 32.0]).view(1, 3, 1, 1)


def centred(yuv: Tensor) -> Tensor:
    return (yuv.float() - 128) / SPREAD.to(yuv.device)


class EdgeConv(nn.Conv2d):
    """A first convolution that starts out blind to flat colour and learns it slowly.

    Broad shading is far stronger than a faint stroke, and would otherwise drown it in every filter.
    """

    damping = 0.93

    @classmethod
    def like(cls, conv: Any) -> Self:
        return cls(conv.in_channels, conv.out_channels, conv.kernel_size, conv.stride, conv.padding, bias=False)

    def kernel(self) -> Tensor:
        kernel: Tensor = self.weight - self.damping * self.weight.mean((2, 3), keepdim=True)
        return kernel

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.conv2d(x, self.kernel(), self.bias, self.stride, self.padding)


def _settled(network: nn.Module) -> Any:
    """A copy for inference, whose every `weight` is the kernel that is applied."""
    network = copy.deepcopy(network).eval()
    for module in network.modules():
        if isinstance(module, EdgeConv):
            module.weight.data, module.damping = module.kernel().detach(), 0
    return network


class RepVGGBlock(RepConv):
    """A stride-2 RepVGG block (Ding et al. 2021): a 3×3 and a 1×1 branch that fold into one 3×3 convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, s=2, act=nn.ReLU())
        # torch's CPU backward pass crashes on a strided 1×1 convolution of channels-last input; slicing is equal.
        self.conv2.conv.stride = (1, 1)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.act(self.conv1(x) + self.conv2(x[:, :, ::2, ::2]))
        return result


def build_detector(recipe: Recipe) -> DetectionModel:
    layout = yaml_model_load("yolov8n.yaml") | {"scales": {"n": [0.33, recipe.width, 1024]}, "nc": len(CLASSES)}
    # Strokes of two directions, brighter or darker in three channels, do not fit a stem of under 16 filters.
    layout["backbone"][0][3][0] = max(64, round(STEM_CHANNELS / recipe.width))
    detector = DetectionModel(layout, verbose=False)
    for index in STAGE_STARTS if recipe.repvgg_siou else ():
        plain = detector.model[index]
        block = RepVGGBlock(plain.conv.in_channels, plain.conv.out_channels)
        block.i, block.f = plain.i, plain.f
        detector.model[index] = block
    stem = detector.model[0].conv1 if recipe.repvgg_siou else detector.model[0]
    stem.conv = EdgeConv.like(stem.conv)
    if recipe.repvgg_siou:
        nn.init.constant_(detector.model[0].conv2.bn.weight, 0.1)  # a 1×1 branch sees only flat colour
    # The stock box branch has 64 channels at any width, which at this width is a third of all the work.
    for branch in detector.model[-1].cv2:
        branch[0] = Conv(branch[0].conv.in_channels, HEAD_CHANNELS, 3)
        branch[1] = Conv(HEAD_CHANNELS, HEAD_CHANNELS, 3)
        branch[2] = nn.Conv2d(HEAD_CHANNELS, branch[2].out_channels, 1)
    detector.model[-1].bias_init()
    return detector


def build_screen() -> nn.Sequential:
    """One logit for each 16 × 16 cell: is part of a marker here?"""
    # The first layer's slope of -1 takes the absolute value, so a stroke is the same brighter or darker than tissue.
    blocks = [Conv(3, 32, 6, 4, 0, act=nn.LeakyReLU(-1))]
    blocks += [Conv(*layer, act=nn.ReLU()) for layer in ((32, 16, 3, 2, 1), (16, 32, 4, 2, 1), (32, 16, 3, 1, 1))]
    blocks[0].conv = EdgeConv.like(blocks[0].conv)
    last = nn.Conv2d(16, 1, 1)
    last.bias = nn.Parameter(torch.tensor([-3.5]))  # about the share of cells that hold a corner
    return nn.Sequential(*blocks, last)


class Networks(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.detector = build_detector(recipe)
        self.screen = build_screen()


class FoldedDetector(nn.Module):
    """For inference: gives centre x, centre y, width, height and a score for each class, by anchor."""

    def __init__(self, detector: DetectionModel) -> None:
        super().__init__()
        self.detector = _settled(detector).fuse(verbose=False)
        head = self.detector.model[-1]
        head.export, head.dynamic, head.format = True, True, "onnx"

    def forward(self, yuv: Tensor) -> Tensor:
        result: Tensor = self.detector(centred(yuv))
        return result


class FoldedScreen(nn.Module):
    """For inference: centring is folded into the first convolution, since it would cost a quarter of the time."""

    def __init__(self, screen: nn.Sequential) -> None:
        super().__init__()
        *blocks, last = _settled(screen)
        folded = [nn.utils.fuse_conv_bn_eval(block.conv, block.bn) for block in blocks]
        first = folded[0]
        first.weight.data /= SPREAD
        first.bias.data -= 128 * first.weight.data.sum((1, 2, 3))
        self.layers = nn.Sequential(
            *(layer for conv, block in zip(folded, blocks, strict=True) for layer in (conv, block.act)), last
        )

    def forward(self, yuv: Tensor) -> Tensor:
        result: Tensor = self.layers(yuv.float())
        return result
