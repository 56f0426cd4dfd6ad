"""What the two networks are trained to lower."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_convert, box_iou
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.loss import BboxLoss, v8DetectionLoss
from ultralytics.utils.metrics import bbox_iou
from ultralytics.utils.tal import make_anchors

from inference.overlay.classes import FRAMED, SCREEN_CELL

EPSILON = 1e-7
# From a network's output, the labels and the pictures' side: the loss, and each picture's doubt where that is known.
Loss = Callable[[Any, list[Tensor], int], tuple[Tensor, list[float]]]


def siou_loss(found: Tensor, truth: Tensor) -> Tensor:
    """Gevorgyan 2022, with θ = 4: 1 - IoU + (distance cost + shape cost) / 2, for rows of x1, y1, x2, y2."""
    offset = (truth[:, :2] + truth[:, 2:] - found[:, :2] - found[:, 2:]) / 2
    # The paper's angle cost, 1 - 2 sin²(α - π/4), is sin 2α.
    angle = 2 * offset.prod(1).abs() / (offset.square().sum(1) + EPSILON)
    hull = torch.maximum(found[:, 2:], truth[:, 2:]) - torch.minimum(found[:, :2], truth[:, :2])
    distance = (1 - torch.exp((angle[:, None] - 2) * (offset / (hull + EPSILON)).square())).sum(1)
    size, true_size = found[:, 2:] - found[:, :2], truth[:, 2:] - truth[:, :2]
    shape = (1 - torch.exp(-(size - true_size).abs() / (torch.maximum(size, true_size) + EPSILON))).pow(4).sum(1)
    overlap: Tensor = bbox_iou(found, truth, xywh=False)[:, 0]
    return 1 - overlap + (distance + shape) / 2


class SiouBoxLoss(BboxLoss):
    def forward(self, *arguments: Any) -> tuple[Tensor, Tensor]:
        _, found, _, truth, scores, total, assigned, *_ = arguments
        loss = (siou_loss(found[assigned], truth[assigned]) * scores[assigned].sum(-1)).sum() / total
        return loss, super().forward(*arguments)[1]


class DetectorLoss:
    def __init__(self, detector: DetectionModel, siou: bool) -> None:
        detector.args = get_cfg(overrides={"cls": 1.5})
        self.stock = v8DetectionLoss(detector)
        if siou:
            self.stock.bbox_loss = SiouBoxLoss(self.stock.reg_max)

    def __call__(self, output: dict[str, Any], labels: list[Tensor], side: int) -> tuple[Tensor, list[float]]:
        output = output | {"boxes": output["boxes"].float(), "scores": output["scores"].float()}
        rows = torch.cat([functional.pad(boxes, (0, 1), value=index) for index, boxes in enumerate(labels)])
        rows = rows[rows[:, 4] >= 0]
        batch = {
            "bboxes": box_convert(rows[:, :4], "xyxy", "cxcywh") / side,
            "cls": rows[:, 4],
            "batch_idx": rows[:, 5],
        }
        return self.stock(output, batch)[0].sum() / len(labels), self._doubts(output, labels)

    @torch.no_grad()
    def _doubts(self, output: dict[str, Any], labels: list[Tensor]) -> list[float]:
        """For each picture, 0 to 1: the confidence of its worst false box, or what its weakest true box lacks."""
        anchors, strides = make_anchors(output["feats"], self.stock.stride, 0.5)
        places = self.stock.bbox_decode(anchors, output["boxes"].permute(0, 2, 1).contiguous()) * strides
        doubts = []
        for found, scores, boxes in zip(places, output["scores"].amax(1).sigmoid(), labels, strict=True):
            hits = box_iou(found, boxes[boxes[:, 4] >= 0, :4]) >= 0.5
            false, weak = scores * ~hits.any(1), 1 - (scores[:, None] * hits).amax(0)
            doubts.append(torch.cat([false, weak]).max().item())
        return doubts


def screen_loss(logits: Tensor, labels: list[Tensor], _side: int) -> tuple[Tensor, list[float]]:
    """Some cell near each corner of a marker must light up, and no cell away from markers may."""
    logits = logits[:, 0].float()
    away = torch.ones_like(logits, dtype=torch.bool)
    corners = []
    for index, boxes in enumerate(labels):
        for x1, y1, x2, y2, kind in (boxes / SCREEN_CELL).tolist():
            away[index, _cells(y1 - 0.7, y2 + 0.7), _cells(x1 - 0.7, x2 + 0.7)] = False
            # A marker of unknown shape may keep well clear of its box's corners.
            across, down = (0.6, 0.6) if kind == FRAMED else ((x2 - x1) / 4, (y2 - y1) / 4)
            if kind >= 0:
                corners += [
                    logits[index, rows, columns].max()
                    for rows in (_cells(y1 - 0.3, y1 + down), _cells(y2 - down, y2 + 0.3))
                    for columns in (_cells(x1 - 0.3, x1 + across), _cells(x2 - across, x2 + 0.3))
                ]
    missed = functional.softplus(-torch.stack(corners)).sum() if corners else 0
    return (functional.softplus(logits[away]).sum() + missed) / len(labels), []


def _cells(start: float, end: float) -> slice:
    return slice(max(0, math.floor(start)), math.ceil(end))
