import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiments import as_ratings, model, people, world
from scipy import stats
from scipy.spatial.distance import cdist, jensenshannon, pdist

import pystim


def indexed(trials, **options):
    return (
        pystim.analyze("experiment", trials, **options)
        .tidy()
        .set_index(["analysis", "source", "term"])
        .sort_index()
    )


def cell_means(trials, source, factors="condition"):
    return trials[trials["source"] == source].pivot_table("response", "item", factors)


@pytest.fixture(scope="module")
def study():
    random = np.random.default_rng(3)
    shared = world(random)
    trials = as_ratings(
        pd.concat([people(random, *shared), model(random, *shared, effect=0.7)], ignore_index=True)
    )
    return trials, indexed(trials, margin=0.6)


def test_a_models_effect_is_the_paired_test_of_its_item_means(study):
    trials, rows = study
    means = cell_means(trials, "lm")
    test = stats.ttest_rel(means["b"], means["a"])
    found = rows.loc["effect", "lm", "condition"]
    assert [found.statistic, found.df, found.p_value] == pytest.approx([test.statistic, 23, test.pvalue])
    assert [found.conf_low, found.conf_high] == pytest.approx(test.confidence_interval())


@pytest.mark.slow
def test_fifty_identical_repetitions_do_not_shrink_an_interval(study):
    trials, _ = study
    human, once = trials.query("source == 'human'"), trials.query("source == 'lm' and participant == 1")
    fifty = pd.concat(once.assign(participant=number) for number in range(50))
    first, second = (
        indexed(pd.concat([human, own]), margin=0.5).loc[
            ["effect", "interaction", "equivalence"], "estimate":"p_value"
        ]
        for own in (once, fifty)
    )
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.slow
def test_peoples_effect_and_the_interaction_are_those_of_lmertest(study, plain_r):
    trials, rows = study
    trials.to_csv("trials.csv", index=False)
    expected = plain_r(
        'd <- read.csv("trials.csv"); d$x <- (d$condition == "b") - 0.5; h <- d[d$source == "human", ];'
        'h$gap <- with(d[d$source == "lm", ], tapply(response, list(item, condition), mean))'
        "[cbind(h$item, h$x + 1.5)] - h$response; for (y in c('response', 'gap')) cat(coef(summary("
        "lmerTest::lmer(h[[y]] ~ x + (x || item) + (x || participant), h)))[2, 1:3], '')"
    )
    found = [
        rows.loc[key, ["estimate", "std_error", "df"]]
        for key in [("effect", "human", "condition"), ("interaction", "lm", "condition")]
    ]
    assert np.concatenate(found) == pytest.approx(expected, rel=2e-3)
    assert "(1 + condition || participant)" in rows.loc["effect", "human", "condition"].method

    estimate, error, df = expected[3:]
    one_sided = [stats.t.sf((estimate + 0.6) / error, df), stats.t.cdf((estimate - 0.6) / error, df)]
    equivalence = rows.loc["equivalence", "lm", "condition"]
    assert equivalence.p_value == pytest.approx(max(one_sided), rel=2e-2)
    assert [equivalence.conf_low, equivalence.conf_high] == pytest.approx(
        stats.t.interval(0.9, df, estimate, error), abs=1e-3
    )


def test_correlations_and_distances_match_scipy(study):
    trials, rows = study
    x, y = cell_means(trials, "human"), cell_means(trials, "lm")
    for term, (a, b) in {"cells": (x, y), "within_conditions": (x - x.mean(), y - y.mean())}.items():
        assert rows.loc["correlation", "lm", term].estimate == pytest.approx(
            stats.pearsonr(a.stack(), b.stack())[0]
        )
        assert rows.loc["correlation", "lm", term].estimate < rows.loc["ceiling", "human", term].estimate < 1
    energies, divergences = [], []
    for _, cell in trials.groupby(["item", "condition"]):
        a, b = (own[["response"]].to_numpy() for _, own in cell.groupby("source"))
        energies.append(2 * cdist(a, b).mean() - pdist(a).mean() - pdist(b).mean())
        divergences.append(
            jensenshannon(*(np.bincount(v.ravel().astype(int), minlength=8) for v in (a, b)), 2) ** 2
        )
    assert rows.loc["distribution", "lm", "energy"].estimate == pytest.approx(np.mean(energies))
    assert rows.loc["distribution", "lm", "jensen_shannon"].estimate == pytest.approx(np.mean(divergences))


def test_a_mixed_design_with_three_levels_matches_the_multivariate_anova_of_r(plain_r):
    random = np.random.default_rng(1)
    trials = model(random, *world(random, levels=(3,)))
    trials = trials.assign(kind=np.where(trials["item"] > 12, "new", "old"))
    rows = indexed(trials, factor="kind=old")
    cell_means(trials, "lm").to_csv("means.csv", index=False)
    expected = plain_r(
        'y <- as.matrix(read.csv("means.csv")); kind <- rep(c(-0.5, 0.5), each = 12);'
        'cat(t(anova(lm(y ~ kind), X = ~1, test = "Wilks")[1:2, 3:6]), coef(summary(lm(rowMeans(y) ~ '
        "kind)))[2, 1:2],coef(summary(lm(y[, 3] - y[, 1] ~ kind)))[1, 1:2])"
    )
    tests = rows.loc["effect", "lm"].loc[
        ["condition", "condition:kind"], ["statistic", "df", "df2", "p_value"]
    ]
    singles = [("effect", "lm", "kind"), ("effect_contrast", "lm", "condition (c − a)")]
    found = [*tests.to_numpy().ravel(), *rows.loc[singles, ["estimate", "std_error"]].to_numpy().ravel()]
    assert found == pytest.approx(expected)


@pytest.mark.slow
def test_choices_are_shares_for_all_and_log_odds_too_for_people(study, plain_r):
    trials = study[0].assign(response=np.where(study[0]["response"] > 4, "Yes", "no"))
    trials.loc[::7, "response"] = trials.loc[::7, "response"].str.upper()
    rows = indexed(trials)
    shares = cell_means(trials.assign(response=trials["response"].str.lower() == "yes"), "lm").mean()
    assert rows.loc["effect", "lm", "condition"].estimate == pytest.approx(shares["b"] - shares["a"])
    trials.query("source == 'human'").to_csv("h.csv")
    expected = plain_r(
        'h <- read.csv("h.csv"); h$x <- (h$condition == "b") - 0.5; cat(coef(summary(lme4::glmer('
        'tolower(response) == "yes" ~ x + (x || item) + (x || participant), h, binomial)))[2, 1:2])'
    )
    assert list(rows.loc["logit", "human", "condition"][["estimate", "std_error"]]) == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.slow
def test_gaps_are_counted_and_one_failed_source_does_not_stop_the_others(study, plain_r):
    own = study[0].query("source == 'lm'")
    gappy = own.assign(response=own["response"].mask((own["item"] == 1) & (own["condition"] == "a")))
    trials = pd.concat(
        [gappy, own.query("condition == 'a'").assign(source="half"), own.assign(source="flat", response=4)]
    )
    result = pystim.analyze("experiment", trials)
    rows = result.tidy().query("analysis == 'effect'").set_index("source")
    assert "lm: 10 of 480 trials have no valid answer (10 missing)." in result.notes
    assert "(1 | item)" in rows.method["lm"]
    gappy.to_csv("gappy.csv")
    expected = plain_r(
        'd <- aggregate(response ~ item + condition, read.csv("gappy.csv"), mean);'
        "cat(coef(summary(lmerTest::lmer(response ~ condition + (1 | item), d)))[2, 1:3])"
    )
    assert list(rows.loc["lm", ["estimate", "std_error", "df"]]) == pytest.approx(expected, rel=1e-3)
    assert rows.note["half"] == "failed: no valid answer in the condition 'b'"
    assert rows.note["flat"].startswith("constant") and np.isnan(rows.p_value["flat"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(response=t["response"].astype(str).mask(t.index == 3, "fiv")), "row 4: 'fiv'"),
        (
            lambda t: t.assign(
                item=t["item"].astype(str).mask(t["source"] == "lm", "i" + t["item"].astype(str))
            ),
            "label them alike",
        ),
        (lambda t: t.assign(response=np.array(list("xyz"))[t.index % 3]), "--target"),
    ],
)
def test_faulty_tables_name_the_cause(study, change, message):
    with pytest.raises(pystim.PystimError, match=message):
        pystim.analyze("experiment", change(study[0]))


@pytest.mark.slow
def test_power_is_that_of_the_noncentral_t_with_the_pilots_variances(study, pystim_cli):
    own = study[0].query("source == 'lm'")
    own.to_csv("pilot.csv", index=False)
    pystim_cli(
        "power", "pilot.csv", "--effect", 0.3, "--items", "24,60", "--repetitions", "1,40", "--out", "power"
    )
    noise = 2 * own.groupby(["item", "condition"])["response"].var().mean()
    slopes = cell_means(own, "lm").diff(axis=1)["b"].var() - noise / 10
    expected = []
    for items, repetitions in itertools.product((24, 60), (1, 40)):
        shift, limit = 0.3 / np.sqrt((slopes + noise / repetitions) / items), stats.t.isf(0.025, items - 1)
        expected.append(stats.nct.sf(limit, items - 1, shift) + stats.nct.sf(limit, items - 1, -shift))
    assert list(pd.read_csv("power/results.csv")["estimate"]) == pytest.approx(expected, abs=0.015)
    assert Path("power/figures/power.pdf").is_file()


def test_beside_people_who_all_answer_alike_the_interaction_is_the_models_effect(study):
    rows = indexed(study[0].assign(response=study[0]["response"].mask(study[0]["source"] == "human", 4)))
    found, own = (
        rows.loc[name, "lm", "condition"]["estimate":"p_value"] for name in ("interaction", "effect")
    )
    assert list(found) == pytest.approx(list(own), nan_ok=True)


@pytest.mark.parametrize("name", ["n", "term", "wording", "word order"])
def test_a_factor_may_have_an_ordinary_name(study, name):
    own = study[0].query("source == 'lm'").rename(columns={"condition": name})
    result = pystim.analyze("experiment", own, factor=name)
    assert result.rows["estimate"][0] == pytest.approx(study[1].loc["effect", "lm", "condition"].estimate)
    assert list(result.tables[1].data["0"]) == ["a", "b"] and len(result.figures[1].draw().data) == 2


def test_with_one_condition_mostly_refused_the_effect_is_the_paired_test_of_the_whole_items():
    random = np.random.default_rng(1)
    trials = model(random, *world(random))
    trials = trials[(trials["condition"] == "a") | (trials["item"] <= 9)]
    means = cell_means(trials, "lm").dropna()
    row = indexed(trials).loc["effect", "lm", "condition"]
    assert row["p_value"] == pytest.approx(stats.ttest_rel(means["b"], means["a"]).pvalue)
    assert "9 of 24 items" in row["note"]
    for few in (
        (trials["item"] <= 3) | (trials["condition"] == "a"),
        (trials["item"] > 4) == (trials["condition"] == "a"),
    ):
        assert "p is too small if" in indexed(trials[few]).loc["effect", "lm", "condition"]["note"]


def between_items(trials, edges):
    kind = pd.cut(trials["item"], [0, *edges, 99], labels=list("xyz")[: len(edges) + 1]).astype(str)
    return trials.assign(kind=kind, response=trials["response"] * np.where(kind == "y", 2, 1))


def test_a_model_with_unequal_numbers_of_items_gets_welchs_tests(study):
    from statsmodels.stats.oneway import anova_oneway

    own = study[0].query("source == 'lm'")
    trials = between_items(own, [17])
    result, means = pystim.analyze("experiment", trials, factor="kind"), cell_means(trials, "lm")
    rows = result.tidy().query("analysis == 'effect'").set_index("term")
    for term, values in {"kind": means.mean(axis=1), "condition:kind": means["b"] - means["a"]}.items():
        test = stats.ttest_ind(values[17:], values[:17], equal_var=False)
        assert list(rows.loc[term, ["statistic", "df", "p_value", "conf_low", "conf_high"]]) == pytest.approx(
            [test.statistic, test.df, test.pvalue, *test.confidence_interval()]
        )
    assert "Welch (1947)" in " ".join(result.tables[0].note)

    trials = between_items(own, [12, 18])
    rows, means = indexed(trials, factor="kind").loc["effect", "lm"], cell_means(trials, "lm")
    for term, values in {"kind": means.mean(axis=1), "condition:kind": means["b"] - means["a"]}.items():
        test = anova_oneway(np.split(values.to_numpy(), [12, 18]), use_var="unequal")
        assert list(rows.loc[term, ["statistic", "df", "df2", "p_value"]]) == pytest.approx(
            [test.statistic, *test.df, test.pvalue]
        )


def test_unequal_groups_with_a_gap_are_tested_on_whole_items_and_planned_with_welchs_df(study, pystim_cli):
    trials = between_items(study[0].query("source == 'lm'"), [17]).query("item > 1 or condition == 'a'")
    result, slopes = (
        pystim.analyze("experiment", trials, factor="kind"),
        cell_means(trials, "lm").diff(axis=1),
    )
    test = stats.ttest_ind(slopes["b"][17:], slopes["b"][1:17], equal_var=False)
    row = result.tidy().query("analysis == 'effect' and term == 'condition:kind'").iloc[0]
    assert [row.statistic, row.df] == pytest.approx([test.statistic, test.df])
    assert "these items only" not in result.save("report").with_name("results.md").read_text()
    assert "gr(item, by = kind)" in row.method and "Only the 23 items" in " ".join(result.methods)

    trials.to_csv("pilot.csv", index=False)
    sizes = ["--items", 24, "--repetitions", 10, "--term", "condition:kind", "--effect", 3 * row.std_error]
    pystim_cli("power", "pilot.csv", "--factor", "kind", *sizes, "--out", "power")
    expected = stats.nct.sf(stats.t.isf(0.025, test.df), test.df, 3)
    assert pd.read_csv("power/results.csv")["estimate"].item() == pytest.approx(expected, abs=0.015)


def test_two_constant_groups_have_no_test_though_a_third_varies():
    trials = pd.DataFrame({"condition": [*"a" * 8, *"b" * 5, *"c" * 5], "item": range(18), "source": "lm"})
    rows = indexed(trials.assign(response=[1] * 8 + [7] * 5 + [2, 3, 4, 5, 6])).loc["effect_contrast", "lm"]
    assert list(rows["statistic"]) == pytest.approx([np.nan, 3 / 0.5**0.5], nan_ok=True)


def test_one_choice_from_each_person_has_no_logistic_mixed_model():
    trials = pd.DataFrame({"condition": [*"a" * 30, *"b" * 10], "participant": range(40), "item": 1})
    rows = indexed(trials.assign(source="human", response=["yes", "no", "no", "no"] * 10))
    assert "logit" not in rows.index and rows.loc["effect"]["estimate"].item() == pytest.approx(
        2 / 10 - 8 / 30
    )


def test_welchs_test_of_several_contrasts_matches_johansens_formula_on_the_cell_means():
    from scipy.linalg import block_diag

    random = np.random.default_rng(2)
    trials = between_items(model(random, *world(random, levels=(3,))), [12, 18])
    arms = np.split(cell_means(trials, "lm").to_numpy(), [12, 18])
    means, spread = np.ravel([a.mean(0) for a in arms]), block_diag(*(np.cov(a.T) / len(a) for a in arms))
    contrasts = np.kron(*[np.diff(np.eye(3), axis=0)] * 2)
    inner = contrasts.T @ np.linalg.inv(contrasts @ spread @ contrasts.T) @ contrasts
    parts = [spread @ inner @ np.kron(np.diag(np.eye(3)[i]), np.eye(3)) for i in range(3)]
    a = sum((np.trace(p @ p) + np.trace(p) ** 2) / (len(arm) - 1) for p, arm in zip(parts, arms, strict=True))
    row = indexed(trials, factor="kind").loc["effect", "lm", "condition:kind"]
    assert [row.statistic, row.df, row.df2] == pytest.approx([means @ inner @ means / (4 + a / 2), 4, 16 / a])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kept", "terms", "printed"),
    [
        (
            "(item > 16) == (condition == 'b')",
            "(0 + a | item) + (0 + b | item) + (x || participant)",
            "gr(item, by = condition)",
        ),
        (
            "(participant > 22) == (condition == 'b')",
            "(x || item) + (0 + a | participant) + (0 + b | participant)",
            "gr(participant, by = condition)",
        ),
        ("item > 10 or condition == 'a'", "(x | item) + (x || participant)", "(1 + condition | item)"),
    ],
)
def test_peoples_scarce_conditions_have_variances_of_their_own(study, plain_r, kept, terms, printed):
    trials = study[0].query("source == 'human'").query(kept)
    trials.to_csv("h.csv")
    expected = plain_r(
        'h <- read.csv("h.csv"); h$b <- (h$condition == "b") + 0; h$a <- 1 - h$b; h$x <- h$b - 0.5;'
        f"cat(coef(summary(lmerTest::lmer(response ~ x + {terms}, h)))[2, 1:3])"
    )
    row = indexed(trials).loc["effect", "human", "condition"]
    assert list(row[["estimate", "std_error", "df"]]) == pytest.approx(expected, rel=5e-3)
    assert printed in row.method
    assert ("variances by condition" in row.note) == printed.startswith("gr(")


@pytest.mark.slow
def test_a_sources_ceiling_does_not_depend_on_the_other_sources(study):
    trials, _ = study
    part = trials[(trials["source"] == "lm") & (trials["item"] <= 12)].assign(source="part")

    def shown(*inputs):
        tables = pystim.analyze("experiment", pd.concat(inputs)).tables
        data = next(table.data for table in tables if table.name == "correlations")
        return data.loc[(data["source"] == "part") & (data["term"] != "effects"), "ceiling"].tolist()

    alone = shown(trials[trials["source"] == "human"], part)
    assert shown(trials, part) == pytest.approx(alone) and min(alone) > 0


@pytest.mark.slow
def test_a_ceiling_needs_four_people_among_the_compared_items(study):
    trials, _ = study
    is_human, is_compared = trials["source"] == "human", trials["item"] <= 12
    few = trials[(is_human & (~is_compared | (trials["participant"] <= 3))) | (~is_human & is_compared)]
    analyses = set(pystim.analyze("experiment", few).tidy()["analysis"])
    assert "correlation" in analyses and "ceiling" not in analyses
