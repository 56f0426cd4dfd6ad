"""ARBS-YOLOv8, and the cheap screen that picks frames for it. Both take bytes of YUV."""

import copy

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv, RepConv
from ultralytics.nn.tasks import DetectionModel, yaml_model_load

from inference.overlay.classes import CLASSES
from inference.training.recipe import Recipe

STAGE_STARTS = (0, 1, 3, 5, 7)
HEAD_CHANNELS = 32
SPREAD = torch.tensor([64.0, 32.0, 32.0]).view(1, 3, 1, 1)


def centred(yuv: Tensor) -> Tensor:
    return (yuv.float() - 128) / SPREAD.to(yuv.device)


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
    detector = DetectionModel(layout, verbose=False)
    for index in STAGE_STARTS if recipe.repvgg_siou else ():
        plain = detector.model[index]
        block = RepVGGBlock(plain.conv.in_channels, plain.conv.out_channels)
        block.i, block.f = plain.i, plain.f
        detector.model[index] = block
    # The stock box branch has 64 channels at any width, which at this width is a third of all the work.
    for branch in detector.model[-1].cv2:
        branch[0] = Conv(branch[0].conv.in_channels, HEAD_CHANNELS, 3)
        branch[1] = Conv(HEAD_CHANNELS, HEAD_CHANNELS, 3)
        branch[2] = nn.Conv2d(HEAD_CHANNELS, branch[2].out_channels, 1)
    detector.model[-1].bias_init()
    return detector


def build_screen() -> nn.Sequential:
    """One logit for each 16 × 16 cell: is part of a marker here?"""
    layers = ((3, 32, 4, 4, 0), (32, 32, 2, 2, 0), (32, 16, 4, 2, 1), (16, 16, 3, 1, 1))
    return nn.Sequential(*(Conv(*layer, act=nn.ReLU()) for layer in layers), nn.Conv2d(16, 1, 1))


class Networks(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.detector = build_detector(recipe)
        self.screen = build_screen()


class FoldedDetector(nn.Module):
    """For inference: gives centre x, centre y, width, height and a score for each class, by anchor."""

    def __init__(self, detector: DetectionModel) -> None:
        super().__init__()
        self.detector = copy.deepcopy(detector).eval().fuse(verbose=False)
        head = self.detector.model[-1]
        head.export, head.dynamic, head.format = True, True, "onnx"

    def forward(self, yuv: Tensor) -> Tensor:
        result: Tensor = self.detector(centred(yuv))
        return result


class FoldedScreen(nn.Module):
    """For inference: centring is folded into the first convolution, since it would cost a quarter of the time."""

    def __init__(self, screen: nn.Sequential) -> None:
        super().__init__()
        *blocks, last = copy.deepcopy(screen).eval()
        folded = [nn.utils.fuse_conv_bn_eval(block.conv, block.bn) for block in blocks]  # type: ignore[type-var]
        first = folded[0]
        first.weight.data /= SPREAD
        first.bias.data -= 128 * first.weight.data.sum((1, 2, 3))
        self.layers = nn.Sequential(*(layer for conv in folded for layer in (conv, nn.ReLU())), last)

    def forward(self, yuv: Tensor) -> Tensor:
        result: Tensor = self.layers(yuv.float())
        return result
