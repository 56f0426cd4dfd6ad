import copy
import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from pypdf import PdfReader

from reports.content import Imprint
from reports.recomputing import FILE_NAME
from reports.seals import current_seal
from reports.studies.document import Findings, seal_study
from reports.studies.recomputing import recompute
from reports.verification import verify_report
from surveillance.stats.validation.study import run_study
from surveillance.studies.plots import draw_plots
from tests.surveillance.stats.validation.tables import EVERYTHING, invented, read


def sealed(findings):
    seal = current_seal()
    return seal_study(findings, Imprint("ABCDE-23456", datetime.now(UTC), "Nguyễn", seal.fingerprint), seal)


def findings_of(table, title="Invented", **choices):
    cases, _ = read(table, **choices)
    results = run_study(cases)
    return Findings(title, cases, results, list(draw_plots(cases.design, results)), use=3)


def verified(pdf):
    return verify_report(pdf, [current_seal().certificate])


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split())


@pytest.fixture(scope="module")
def whole():
    return findings_of(invented(), **EVERYTHING)


@pytest.fixture(scope="module")
def pdf(whole):
    return sealed(whole)


@pytest.fixture
def snapshot(pdf):
    return PdfReader(io.BytesIO(pdf)).attachments[FILE_NAME][0]


def test_a_study_of_every_kind_verifies(pdf):
    result = verified(pdf)
    assert result.passed, result.checks
    assert result.not_recomputed == ["how often the test set has been used"]


def test_it_prints_its_figures_and_names_no_patient(whole, pdf, snapshot):
    text = text_of(pdf)
    for words in (f"{whole.results['scores'][1]['auc']:.3f}", "This is use 3", "McNemar p", "ANOVA: F(2,", "Nguyễn"):
        assert words in text
    assert "MRN" not in text
    assert b"MRN" not in snapshot


def test_a_false_figure_under_a_good_seal_fails(whole):
    results = copy.deepcopy(whole.results)
    results["scores"][0]["auc"] += 0.01
    *seal, statistics = verified(sealed(replace(whole, results=results, plots=[]))).checks
    assert [check.passed for check in (*seal, statistics)] == [True, True, False]
    assert "scores[0].auc is stated as" in statistics.detail


@pytest.mark.parametrize(("shift", "differs"), [(0.001, False), (0.02, True)])
def test_dunnetts_p_may_differ_only_as_sampling_does(snapshot, shift, differs):
    document = json.loads(snapshot)
    document["results"]["grades"][0]["dunnett"][0]["p_value"] += shift
    assert bool(recompute(document).differences) is differs


def test_names_stay_text():
    name = r"<b>$\frac{$ 吉田 & --> " + "long " * 30 + "end"
    table = {"t": list("yyynnn"), name: [3, 2, 1, 2, 1, 1], "_g": ["$a", "$a", "<i>$", "<i>$", "$a", "$a"]}
    findings = findings_of(table, "<font>", truth="t", positive=["y"], scores=[name], grade="_g")
    pdf = sealed(findings)
    assert verified(pdf).passed
    assert r"<b>$\frac{$ 吉田 &" in text_of(pdf)
    assert "<font>" in text_of(pdf)
    assert not any("<b>" in plot.svg or "<i>" in plot.svg for plot in findings.plots)
