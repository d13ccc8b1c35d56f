"""pystim against values computed independently from the papers' public data."""

import numpy as np
import pandas as pd
import pytest
from samples import pick, read_results

import pystim

pytestmark = pytest.mark.slow


def test_the_similarity_study_is_reproduced(references, report_of):
    rows = read_results(report_of("pystim analyze similarity data:sensory-similarity"))
    expected = pd.read_csv(references / "expected/perception.csv").query("study == 'similarity'")
    expected = expected.replace({"colors": "color"}).pivot(
        index=["subset", "model"], columns="statistic", values="recomputed"
    )
    correlations = expected.dropna(subset="r")
    assert len(correlations) == 18
    for (domain, model), values in correlations.iterrows():
        where = {"source": model, "subset": domain, "term": "repetitions"}
        row = pick(rows, analysis="correlation", reference="human", **where)
        assert row["estimate"] == pytest.approx(values["r"], abs=1e-5)
        assert [row["conf_low"], row["conf_high"]] == pytest.approx(
            list(values[["r_ci_low", "r_ci_high"]]), abs=0.015
        )
        if model == "gpt-4":
            row = pick(rows, analysis="difference", reference="mean of others", **where)
            assert row["estimate"] == pytest.approx(values["delta_r"], abs=1e-5)
            limits = list(values[["delta_r_ci_low", "delta_r_ci_high"]])
            assert [row["conf_low"], row["conf_high"]] == pytest.approx(limits, abs=0.015)
    for domain, ceiling in (("pitch", 0.97), ("consonants", 0.79)):
        row, values = (pick(rows, analysis="split_half", subset=domain), expected.loc[domain, "human"])
        theirs = list(values[["split_half", "split_half_ci_low", "split_half_ci_high", "n_participants"]])
        assert list(row[["estimate", "conf_low", "conf_high", "n"]]) == pytest.approx(theirs, abs=0.008)
        assert round(pick(rows, analysis="ceiling", subset=domain)["estimate"], 2) == ceiling
    assert set(rows.query("analysis == 'partial_mantel'")["subset"]) == {"pitch", "loudness", "color"}


def test_the_coreference_interaction_is_reproduced(references, pystim_cli, plain_r):
    formula = "y ~ cls * con + order + (1 + order * con | verb)"
    options = ["--family", "binomial", "--test", "cls:con", "--by", "source", "--out", "report"]
    pystim_cli("analyze", "mixed", references / "cases/coreference_coded.csv", "--formula", formula, *options)
    tests = read_results("report").query("analysis == 'lrt' and term == 'cls:con'").set_index("source")
    assert round(tests["statistic"]["xglm-1.7B"], 2) == 19.52
    assert round(tests["statistic"]["german-gpt2-larger"], 2) == 17.03
    # On people's rows, lme4's bobyqa stops at a bound in the smaller model, and gives 113.7.
    (best,) = plain_r(
        f"d <- subset(read.csv('{references}/cases/coreference_coded.csv'), source == 'human');"
        "d <- aggregate(cbind(yes = y, no = 1 - y) ~ cls + con + order + verb, d, sum);"
        "control <- lme4::glmerControl('nlminbwrap', check.nobs.vs.nRE = 'ignore');"
        f"full <- lme4::glmer(cbind(yes, no) ~ {formula.split('~')[1]}, d, binomial, control);"
        "cat(anova(update(full, . ~ . - cls:con), full)$Chisq[2])"
    )
    assert tests["statistic"]["human"] == pytest.approx(best, abs=0.01)
    assert tests["note"]["human"] == "singular fit"


def test_comparisons_of_correlations_match_the_reference_table(references):
    cases = pd.read_csv(references / "expected/cocor.csv")
    assert len(cases) == 8
    for _, case in cases.iterrows():
        names = list("jkh" if case["kind"] == "overlapping" else "jkhm")
        r = pd.DataFrame(np.eye(len(names)), names, names)
        for column, value in case.filter(regex="^r_").dropna().items():
            r.loc[column[2], column[3]] = r.loc[column[3], column[2]] = value
        second = ("j", "h") if case["kind"] == "overlapping" else ("h", "m")
        tail = case["alternative"].replace(".", "-")
        rows = pystim.compare_correlations(r, ("j", "k"), second, n=case["n"], alternative=tail).tidy()
        for ours, theirs in (("pearson_filon", "pearson1898"), ("steiger", "steiger1980")):
            row = pick(rows, analysis=ours)
            assert row["statistic"] == pytest.approx(case[f"{theirs}_z"])
            assert row["p_value"] == pytest.approx(case[f"{theirs}_p"], abs=1e-15)
        zou = pick(rows, analysis="zou")
        assert [zou["conf_low"], zou["conf_high"]] == pytest.approx(
            [case["zou2007_low"], case["zou2007_high"]]
        )
