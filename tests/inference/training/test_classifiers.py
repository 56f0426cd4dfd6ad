"""A site's own quality models, from labelled frames to scores."""

import json
import pickle
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import onnx
import pytest
import timm
import torch

from inference import InputError, Model, QualityModel, analyze_with_quality, check_folder, quality_instrument
from inference.classifier import Card
from inference.overlay.model import SHIPPED
from inference.quality.scales import Kind
from inference.teaching.graded import SETS, Examples, Labelled, labelled_in, split_patients
from inference.training.classifiers.fit import Feeder, fit
from inference.training.classifiers.networks import Network, RecipeError
from inference.training.classifiers.recipe import FULLY_CONNECTED, HUB, RECIPES, Recipe
from inference.training.onnx_files import annotate, write_onnx
from tests.inference.clips import write
from tests.inference.quality.pictures import mucosa, on_screen, save
from tests.program import invoke

STOOL = {"inadequate": 0.85, "satisfactory": 0.3, "optimal": 0}
RESNET = Recipe("timm/resnet18.a1_in1k", 64)


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    for seed in range(72):
        name = list(STOOL)[seed % 3]
        save(folder / name / f"p{seed // 6}_{seed}.png", mucosa(seed, 96, stool=STOOL[name]))
    return folder


@pytest.fixture(scope="module")
def trained(labels, tmp_path_factory):
    try:
        Network(replace(RESNET, weights=HUB), (64, 64, 3), 3)
    except RecipeError:
        pytest.skip("timm/resnet18.a1_in1k is neither cached nor can it be downloaded")
    folder = tmp_path_factory.mktemp("models") / "cleaning"
    settings = f"--backbone {RESNET.backbone} --weights hub --size 64 --batch 12 --epochs 4 --rate 0.0005"
    result = invoke("train", folder, "--task", "cleaning", "--labels", labels, *settings.split())
    assert result.exit_code == 0, result.output
    return folder


def test_resnet18_learns_a_drawn_task_and_its_card_says_how_well(trained):
    card = check_folder(trained).card
    assert card.kappa > 0.7
    assert card.kappa_ci[0] <= card.kappa <= card.kappa_ci[1]
    assert sum(card.patients.values()) == 12
    text = (trained / "MODEL_CARD.md").read_text()
    assert f"quadratic-weighted {card.agreement}" in text
    assert QualityModel(trained).sha256 in text
    assert sorted(file.name for file in trained.parent.rglob("*")) == ["MODEL_CARD.md", "classifier.onnx", "cleaning"]


def test_a_model_replaces_its_built_in_scorer_as_a_new_instrument(trained, tmp_path):
    model = QualityModel(trained)
    video = write(tmp_path / "a.mp4", [on_screen(mucosa(500))] * 2)
    quality = analyze_with_quality(video, quality_models=[pickle.loads(pickle.dumps(model))])[1]
    assert quality.instrument == quality_instrument([model])
    assert quality.instrument.key != quality_instrument().key
    assert "held-out patients (kappa" in quality.instrument.statement
    # With the head's classes swapped, the answers swap: they are the model's, and not the built-in scorer's.
    network = onnx.load(trained / "classifier.onnx")
    for weights in (each for each in network.graph.initializer if ".head." in each.name):
        weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights)[::-1], weights.name))
    onnx.save(network, tmp_path / "classifier.onnx")
    dirty = save(tmp_path / "dirty.png", mucosa(501, 96, stool=0.85))
    answers = [
        json.loads(invoke("quality", dirty, "--model", each, "--json").stdout)[0] for each in (trained, tmp_path)
    ]
    assert [(each["cleaning"], each["adequate"]) for each in answers] == [("inadequate", False), ("optimal", True)]


def test_models_that_do_not_fit_are_refused(trained, tmp_path):
    with pytest.raises(InputError, match="second model"):
        quality_instrument([QualityModel(trained)] * 2)
    with pytest.raises(InputError, match="confocal frames do not have"):
        quality_instrument([QualityModel(trained)], Kind.CONFOCAL)
    card = vars(QualityModel(trained).card)
    for change, cause in (
        ({"shape": [96, 96, 3]}, "does not take the input"),
        ({"shape": [10**6, 10**6, 3]}, "square picture"),
        ({"task": "polyps"}, "not a quality model"),
        ({"task": "expansion", "classes": ["collapsed", "open"]}, "each of its 2 classes"),
        ({"frames": None}, "how it was tested"),
    ):
        annotate(shutil.copy(trained / "classifier.onnx", tmp_path), {"cadewatch_card": json.dumps(card | change)})
        with pytest.raises(InputError, match=cause):
            check_folder(tmp_path)


def test_a_graded_model_scores_by_its_expected_value(tmp_path):
    recipe = replace(RECIPES["qualified"], size=32)
    network = Network(recipe, (32, 32, 3), 5)
    network.head.weight.data.zero_()
    network.head.bias.data = torch.tensor([0.1, 0.4, 0.1, 0.1, 0.3]).log()
    path, example = tmp_path / "classifier.onnx", torch.zeros((1, 32, 32, 3), dtype=torch.uint8)
    write_onnx(torch.nn.Sequential(network, torch.nn.Softmax(1)), example, path, "input", {})
    card = Card("cleansing", list("12345"), "fixed", [32, 32, 3], {"test": 1}, {"test": 1}, None, None)
    annotate(path, {"cadewatch_card": json.dumps(vars(card))})
    result = invoke("quality", save(tmp_path / "a.png", mucosa()), "--kind", "capsule", "--model", tmp_path, "--json")
    [rating] = json.loads(result.stdout)
    assert (rating["cleansing"], rating["adequate"]) == (3.1, False)


def test_a_folder_is_checked_by_running_it(tmp_path):
    assert isinstance(check_folder(SHIPPED), Model)
    shutil.copy(SHIPPED / "screen.onnx", tmp_path / "detector.onnx")
    shutil.copy(SHIPPED / "detector.onnx", tmp_path / "screen.onnx")
    with pytest.raises(InputError, match="not a detector and screen"):
        check_folder(tmp_path)
    shutil.copy(SHIPPED / "screen.onnx", tmp_path / "classifier.onnx")
    with pytest.raises(InputError, match="has no card"):
        check_folder(tmp_path)
    (tmp_path / "classifier.onnx").write_text("no model")
    with pytest.raises(InputError, match="not an ONNX model"):
        check_folder(tmp_path)


def test_a_rare_class_reaches_every_set(tmp_path):
    files = [Labelled(tmp_path, int(patient < 3), f"p{patient}") for patient in range(40) for _ in range(5)]
    sets = split_patients(tmp_path, [files], 0)
    assert {sets[f"p{patient}"] for patient in range(3)} == set(SETS)
    assert Counter(sets.values())["training"] in range(24, 31)
    assert sets == split_patients(tmp_path, [files], 0) != split_patients(tmp_path, [files], 1)


def test_near_duplicates_neither_repeat_within_a_patient_nor_leak_into_the_test_set(tmp_path):
    first, second = mucosa(1, 96), mucosa(2, 96)
    pictures = {"a_1": first, "a_2": first + 2, "b_1": first + 1, "b_2": second}
    files = [Labelled(save(tmp_path / f"{name}.jpg", each), 0, name[0]) for name, each in pictures.items()]
    examples = Examples.of_frames(files[::-1], {"a": "training", "b": "test"}, 64, 3, lambda _: None)
    assert (examples.sets.tolist(), examples.left_out) == (["training", "test"], 2)


def numbers(labels):
    inputs = np.random.default_rng(0).normal(size=(len(labels), 20)).astype(np.float32)
    return Examples(inputs, labels, np.arange(len(labels)).astype(str), np.resize(SETS, len(labels)))


def test_classes_are_drawn_equally_often():
    feeder = Feeder(numbers((np.arange(300) < 15).astype(np.int64)), replace(RESNET, batch=2000), torch.device("cpu"))
    assert feeder.draw()[1].float().mean() == pytest.approx(0.5, abs=0.05)


def test_training_stops_early_and_keeps_the_best_epoch():
    examples, recipe = numbers(np.arange(60) % 2), Recipe(FULLY_CONNECTED, 0, epochs=200, rate=0.05, patience=3)
    network = Network(recipe, (20,), 2)
    losses = fit(network, examples, recipe, lambda _: None)
    assert len(losses) == np.argmin(losses) + 4 < 200
    assert Feeder(examples, recipe, torch.device("cpu")).validation_loss(network) == pytest.approx(min(losses))


def test_the_head_is_trained_before_the_other_layers():
    recipe = Recipe(FULLY_CONNECTED, 0, weights=HUB, head_epochs=2, epochs=1)
    network, moved = Network(recipe, (20,), 2), []
    layers = (network.body[0].weight, network.head.weight)
    start = [each.clone() for each in layers]
    fit(
        network,
        numbers(np.arange(60) % 2),
        recipe,
        lambda _: moved.append([not a.equal(b) for a, b in zip(layers, start, strict=True)]),
    )
    assert moved == [[False, True], [False, True], [True, True]]


def test_a_local_checkpoint_is_loaded_whole_or_refused(tmp_path):
    state = timm.create_model("resnet10t").state_dict()
    torch.save({"state_dict": {f"module.backbone.{name}": each for name, each in state.items()}}, tmp_path / "a.pth")
    recipe = Recipe("resnet10t", 64, str(tmp_path / "a.pth"))
    assert Network(recipe, (64, 64, 3), 2).body[1].layer4[0].conv1.weight.equal(state["layer4.0.conv1.weight"])
    with pytest.raises(InputError, match="does not hold the weights of resnet18"):
        Network(replace(recipe, backbone="resnet18"), (64, 64, 3), 2)
    (tmp_path / "a.pth").write_text("no checkpoint")
    with pytest.raises(InputError, match="not a checkpoint"):
        Network(recipe, (64, 64, 3), 2)


def test_the_papers_backbones_are_in_timm():
    names = {recipe.backbone for task, recipe in RECIPES.items() if task != "qualified"}
    assert names <= set(timm.list_pretrained())


@pytest.mark.parametrize(
    ("name", "cause"),
    [("optimal/0001.png", "does not name its patient"), ("good/p1_a.png", "none of the class folders")],
)
def test_a_misplaced_frame_is_refused(tmp_path, name, cause):
    save(tmp_path / name, mucosa(side=64))
    with pytest.raises(InputError, match=cause):
        labelled_in(tmp_path, tuple(STOOL))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--task cleaning", "--weights hub downloads"),
        ("--task cleaning --weights absent.pth", "absent.pth: does not exist"),
        ("--task cleaning --weights none --backbone invented", "no backbone 'invented'"),
        ("--task expansion --weights none", "none of the class folders"),
        ("--task cleaning --paper", "are for the detector"),
        ("--backbone resnet18", "need --task"),
        ("--size 100", "--size is one of"),
    ],
)
def test_refusals_leave_nothing_behind(labels, tmp_path, options, cause):
    result = invoke("train", tmp_path / "out", "--labels", labels, *options.split())
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert cause in result.output
