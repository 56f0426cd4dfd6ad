"""The built-in scorers, on drawn pictures."""

import cv2
import numpy as np
import pytest

from inference.quality.scales import Cleaning, Kind
from inference.synthetic.markers import MarkerStyle, draw_marker
from tests.inference.clips import room
from tests.inference.quality.pictures import CONFOCAL_FAULTS, SIDE, cells, confocal, mucosa, on_screen, scores


def defocus(picture, level):
    return cv2.GaussianBlur(picture, (0, 0), level)


def motion(picture, level):
    return cv2.filter2D(picture, -1, np.eye(4 * level + 1) / (4 * level + 1))


def uneven_light(picture, level):
    return (picture * np.exp(-0.6 * level * np.linspace(0, 1, SIDE))[:, None]).astype(np.uint8)


def grain(picture, level):
    return (picture + np.random.default_rng(0).normal(0, 8 * level, picture.shape)).clip(0, 255).astype(np.uint8)


def glare(picture, level):
    picture = picture.copy()
    for centre in np.random.default_rng(0).integers(40, 320, (40, 2))[: 10 * level].tolist():
        cv2.circle(picture, centre, 12, (255, 255, 255), -1)
    return picture


def falls(values):
    return bool((np.diff(values) < 0).all())


@pytest.mark.parametrize(
    ("damage", "part"),
    [(defocus, "blur"), (motion, "blur"), (uneven_light, "illumination"), (grain, "illumination"), (glare, "glare")],
)
def test_objective_quality_and_the_right_part_fall_with_damage(damage, part):
    clean = mucosa()
    scored = np.array([scores(on_screen(each)) for each in [clean, *(damage(clean, level) for level in (1, 2, 3, 4))]])
    assert falls(scored["objective"])
    assert falls(scored[part])
    assert min(("blur", "illumination", "glare"), key=lambda name: scored[name][-1] - scored[name][0]) == part


@pytest.mark.parametrize("kind", [Kind.COLON, Kind.CAPSULE])
def test_foam_lowers_cleansing_and_is_named(kind):
    scored = np.array([scores(mucosa(foam=amount), kind) for amount in (0, 0.2, 0.5, 0.95)])
    assert falls(scored["cleansing"])
    assert (scored["bubbles"][1:] > 3 * (scored["debris"] + scored["bile"])[1:]).all()
    assert not scored["adequate"][-1]


@pytest.mark.parametrize("kind", [Kind.COLON, Kind.CAPSULE])
def test_stool_is_measured_by_its_area(kind):
    amounts = [0, 0.18, 0.38, 0.65]
    scored = np.array([scores(mucosa(stool=amount), kind) for amount in amounts])
    assert falls(scored["cleansing"])
    assert scored["debris"] == pytest.approx(amounts, abs=0.1)
    assert scored["cleaning"].tolist() == [Cleaning.OPTIMAL, *[Cleaning.SATISFACTORY] * 2, Cleaning.INADEQUATE]
    assert scored["adequate"].tolist() == [True, True, kind == Kind.COLON, False]


def test_dark_green_fluid_is_bile_to_a_capsule_and_a_dark_lumen_is_no_dirt_in_the_colon():
    picture = mucosa()
    picture[:, : SIDE * 2 // 5] = (45, 42, 12)
    assert scores(picture, Kind.CAPSULE)["bile"] == pytest.approx(0.4, abs=0.06)
    picture[:, : SIDE * 2 // 5] = (40, 18, 15)
    assert scores(picture)["cleansing"] > 4.8


def test_creases_that_meet_with_no_opening_are_collapsed():
    wall = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 12, (SIDE, SIDE)), (0, 0), 1)[..., None] + (
        200,
        115,
        105,
    )
    creased = wall.copy()
    for angle in (0.2, 1.1, 2.1, 2.8, 3.9, 4.6, 5.5):
        cv2.line(creased, (170, 190), (int(170 + 260 * np.cos(angle)), int(190 + 260 * np.sin(angle))), (90, 40, 35), 6)
    opened = cv2.circle(creased.copy(), (170, 190), 65, (45, 20, 18), -1)
    scored = np.array([scores(each.astype(np.uint8)) for each in (wall, creased, opened, mucosa())])
    assert scored["open"].tolist() == scored["adequate"].tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    "style",
    [
        MarkerStyle(),
        MarkerStyle((250, 230, 20), stroke=5),
        MarkerStyle((255, 255, 255), stroke=1),
        MarkerStyle((0, 230, 240), "brackets", 4),
        MarkerStyle((240, 20, 20), opacity=0.5),
        MarkerStyle(label="polyp 0.93", label_plate=True),
        MarkerStyle(tint=0.2),
    ],
)
@pytest.mark.parametrize("soiling", [{}, {"blur": 0.8}, {"stool": 0.3}])
def test_a_box_does_not_move_the_scores(style, soiling):
    screen = on_screen(mucosa(**soiling))
    before = scores(screen)
    draw_marker(screen, (380, 90, 520, 220), style)
    after = scores(screen)
    assert after[["objective", "cleansing"]].tolist() == pytest.approx(
        before[["objective", "cleansing"]].tolist(), abs=0.1
    )


@pytest.mark.parametrize("colour", [(20, 165, 135), (0, 0, 0)])
def test_an_inset_is_neither_dirt_nor_shadow(colour):
    screen = on_screen(mucosa())
    before = scores(screen)
    screen[230:, 260:400] = colour
    after = scores(screen)
    for name in ("illumination", "cleansing"):
        assert after[name] == pytest.approx(before[name], abs=0.08)


@pytest.mark.parametrize("soiling", [{}, {"blur": 0.5}, {"stool": 0.3, "foam": 0.2}])
def test_a_frame_scores_the_same_at_720p_and_1080p(soiling):
    large = on_screen(mucosa(side=500, **soiling), 1080)
    first, second = scores(large), scores(cv2.resize(large, (1280, 720), interpolation=cv2.INTER_AREA))
    for name in ("objective", "cleansing"):
        assert first[name] == pytest.approx(second[name], abs=0.15)


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("kind", list(Kind))
def test_a_blank_picture_is_the_worst_and_its_cleansing_is_not_judged(level, kind):
    blank = scores(np.full((65, 99, 3), level, np.uint8), kind)
    assert blank["objective"] == pytest.approx(1, abs=0.05)
    assert np.isnan(blank["cleansing"])
    assert not blank["adequate"]


def test_a_room_is_never_adequate():
    assert not scores(room(1)[0])["adequate"]


@pytest.mark.parametrize("fault", CONFOCAL_FAULTS.values(), ids=CONFOCAL_FAULTS)
def test_a_confocal_frame_with_a_fault_is_not_qualified(fault):
    assert scores(confocal(cells(0)), Kind.CONFOCAL)["adequate"]
    assert not scores(confocal(fault(cells(0))), Kind.CONFOCAL)["adequate"]


def test_to_a_capsule_cloudy_fluid_hides_mucosa_and_dim_light_does_not():
    cloudy = mucosa()
    cloudy[:, : SIDE // 2] = (170, 105, 45)
    assert scores(cloudy, Kind.CAPSULE)["bile"] > 0.25
    assert scores((mucosa() * (0.3, 0.33, 0.25)).astype(np.uint8), Kind.CAPSULE)["cleansing"] > 4.5


def test_stool_inside_a_yellow_box_is_not_taken_for_its_tint():
    picture = cv2.circle(mucosa(), (120, 200), 75, (190, 145, 45), -1)
    before = scores(picture)
    draw_marker(picture, (40, 120, 200, 280), MarkerStyle((250, 230, 20)))
    assert scores(picture)["debris"] == pytest.approx(before["debris"], abs=0.03)
    assert before["debris"] > 0.1
