"""Trains the confocal reader's three networks, on one split of the patients."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from inference.confocal.reader import (
    DIAGNOSES,
    IMAGE,
    IMAGE_CLASSES,
    LEAST_QUALIFIED_FRAMES,
    PROFILE_POINTS,
    QUALITY,
    UNQUALIFIED,
    VIDEO,
    FrameReader,
    Reader,
    profile_of,
)
from inference.errors import InputError
from inference.quality.scales import CLASSES, Task
from inference.teaching.graded import Examples, labelled_in, split_patients
from inference.training.classifiers.recipe import RANDOM, TWO_LAYERS, VIDEO_RECIPE, Recipe
from inference.training.classifiers.run import Agreement, Lesson, Progress, building, part
from inference.video.studies import Study


def train_reader(folder: Path, labels: Path, recipe: Recipe, agreement: Agreement, progress: Progress) -> Reader:
    """`labels` holds `frames` and `videos`, each sorted by class. The quality network shares the image's settings."""
    shape = (recipe.size, recipe.size, 1)
    video_recipe = replace(VIDEO_RECIPE, seed=recipe.seed, threads=recipe.threads)
    gate_recipe = replace(recipe, backbone=TWO_LAYERS, weights=RANDOM)
    with building(folder) as scratch:
        frames, videos = labelled_in(labels / "frames", IMAGE_CLASSES), labelled_in(labels / "videos", DIAGNOSES)
        for video in videos:  # read through before the long part, to find any damage
            if sum(1 for _ in Study(video.file).pictures()) < LEAST_QUALIFIED_FRAMES:
                raise InputError(video.file, f"is no video of {LEAST_QUALIFIED_FRAMES} pictures or more")
        sets = split_patients(labels, [frames, videos], recipe.seed)
        image = Lesson.of(f"confocal {IMAGE}", IMAGE_CLASSES, recipe, shape)
        examples = Examples.of_frames(frames, sets, recipe.size, 1, part(progress, 0, 0.1))
        image.teach(examples, labels / "frames", scratch / IMAGE, agreement, part(progress, 0.1, 0.8))

        qualified = replace(examples, labels=(examples.labels != IMAGE_CLASSES.index(UNQUALIFIED)).astype(np.int64))
        gate = Lesson.of(Task.QUALIFIED, CLASSES[Task.QUALIFIED], gate_recipe, shape)
        gate.teach(qualified, labels / "frames", scratch / QUALITY, agreement, part(progress, 0.8, 0.9))
    # Apart, so that videos which turn out unreadable do not cost the two networks that took hours.
    with building(folder / VIDEO) as scratch:
        reader = FrameReader(folder)
        profiles = {video: profile_of(reader.read(Study(video.file))) for video in videos}
        readable = [video for video in videos if profiles[video] is not None]
        inputs = np.array([profiles[video] for video in readable])
        whole = Lesson.of(f"confocal {VIDEO}", DIAGNOSES, video_recipe, (PROFILE_POINTS,))
        segments = Examples.of(inputs, readable, sets, len(videos) - len(readable))
        whole.teach(segments, labels / "videos", scratch, agreement, part(progress, 0.9, 1))
    return Reader(folder)
