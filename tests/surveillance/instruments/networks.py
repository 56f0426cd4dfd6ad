"""Real ONNX models whose answers are known."""

import json
from dataclasses import asdict

import numpy as np
import onnx
from django.core.files.uploadedfile import SimpleUploadedFile
from onnx import TensorProto, helper, numpy_helper

from inference.classifier import CARD_KEY, INPUT_NAME, Card
from inference.overlay.model import SHIPPED
from inference.quality.scales import CLASSES


def upload(name, content=None):
    return SimpleUploadedFile(name, (SHIPPED / name).read_bytes() if content is None else content)


def blind_detector():
    """The shipped one, with every output multiplied by nothing."""
    model = onnx.load(SHIPPED / "detector.onnx")
    output = model.graph.output[0]
    model.graph.initializer.append(numpy_helper.from_array(np.zeros(1, np.float32), "nothing"))
    model.graph.node.append(helper.make_node("Mul", [output.name, "nothing"], ["blind"]))
    output.name = "blind"
    return [upload("detector.onnx", model.SerializeToString()), upload("screen.onnx")]


def gloomy_scorer(task="objective", channels=3):
    """Gives every picture the worst grade."""
    classes, shape = list(CLASSES[task]), [32, 32, channels]
    chances = numpy_helper.from_array(np.eye(len(classes), dtype=np.float32)[:1])
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["chances"], value=chances)],
        "gloomy",
        [helper.make_tensor_value_info(INPUT_NAME, TensorProto.UINT8, [1, *shape])],
        [helper.make_tensor_value_info("chances", TensorProto.FLOAT, [1, len(classes)])],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    card = Card(task, classes, "invented", shape, {"test": 40}, {"test": 4}, 0.1, [0.0, 0.2])
    helper.set_model_props(model, {CARD_KEY: json.dumps(asdict(card))})
    return [upload("classifier.onnx", model.SerializeToString())]
