import itertools
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from brains import ACTIVE, AFFINE, QUIET, SHAPE, TR, box, save, write_study
from samples import pick, read_results
from scipy import ndimage, stats

import pystim
from pystim import PystimError
from pystim.analyses.fmri.region_effects import means_against_zero

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("bids"))


def test_a_planted_interaction_is_found_and_its_f_equals_aovs(study, pystim_cli, plain_r):
    atlas = save(box(np.s_[:6, :6]) * 0.9 + 0.05, "atlas.nii.gz")
    flags = [
        "--region",
        f"SPL={atlas}",
        "--region",
        save(box(QUIET), "quiet.nii.gz"),
        "--atlas-threshold",
        0.8,
        "--hrf",
        "spm",
    ]
    pystim_cli(
        "analyze",
        "fmri",
        study,
        *flags,
        "--conjunction",
        "within",
        "--conjunction",
        "beyond",
        "--permutations",
        199,
        "--out",
        "report",
    )
    rows = read_results("report")
    assert pick(rows, analysis="region", source="SPL")[["estimate", "n"]].tolist() == [
        pytest.approx(64, abs=2),
        216,
    ]
    assert pick(rows, analysis="region", source="quiet")["estimate"] == 0
    assert pick(rows, analysis="mean", term="within", subset="congruent")["estimate"] == pytest.approx(
        2, abs=0.15
    )
    assert pick(rows, analysis="mean", term="beyond", subset="incongruent")["estimate"] == pytest.approx(
        1, abs=0.15
    )
    expected = plain_r(
        "d <- read.csv('report/region_estimates.csv');fit <- summary(aov(estimate ~ object_type * "
        "congruency + Error(participant / (object_type * congruency)), d));for (stratum in fit[-1]) "
        "cat(stratum[[1]][1, 'F value'], '')"
    )
    tests = rows[rows["analysis"] == "anova"]
    assert tests["statistic"].tolist() == pytest.approx(expected)
    assert tests.iloc[2][["term", "df", "df2"]].tolist() == ["object_type:congruency", 1, 11]
    assert tests.iloc[2]["p_value"] < 0.001
    assert pick(rows, analysis="simple_effect", subset="object_type = within")["p_value"] < 0.001
    assert pick(rows, analysis="simple_effect", subset="object_type = beyond")["p_value"] > 0.05
    assert pick(rows, analysis="group_map", term="beyond_congruent - beyond_incongruent")["estimate"] == 0
    found = (
        nibabel.load(
            "report/maps/group_within_congruent-minus-within_incongruent_z_corrected.nii.gz"
        ).get_fdata()
        > 0
    )
    assert (found != box(ACTIVE)).sum() <= 2

    again = pystim.analyze(
        "anova",
        "report/region_estimates.csv",
        response="estimate",
        within=["object_type", "congruency"],
        by="region",
    ).tidy()
    assert again.loc[again["analysis"] == "anova", "statistic"].tolist() == pytest.approx(expected)


def test_cluster_p_values_equal_those_from_all_sign_flips():
    from pystim.analyses.fmri.first_level import Estimates
    from pystim.analyses.fmri.group import group_map
    from pystim.analyses.fmri.images import Grid
    from pystim.analyses.fmri.options import Options

    effects = ndimage.gaussian_filter(
        np.random.default_rng(2).normal(size=(8, *SHAPE)), (0, 1, 1, 1)
    ) + 0.12 * box(ACTIVE)

    def sizes(signs):
        p = stats.ttest_1samp(effects * np.reshape(signs, (8, 1, 1, 1)), 0, alternative="greater").pvalue
        return np.sort(np.bincount(ndimage.label(p < stats.norm.sf(2.3))[0].ravel())[1:])[::-1]

    null = np.array([max(sizes(signs), default=0) for signs in itertools.product([1, -1], repeat=8)])
    people = [Estimates(str(i), np.full(SHAPE, True), {"c": one}, {}) for i, one in enumerate(effects)]
    clusters = group_map(people, "c", Grid(SHAPE, AFFINE), Options(threshold=2.3, permutations=1000)).clusters
    assert list(clusters["voxels"]) == list(sizes([1] * 8))
    assert list(clusters["p_value"]) == pytest.approx(
        [(null >= size).mean() for size in clusters["voxels"]], abs=0.04
    )
    assert clusters["p_value"].min() >= 1 / 1001


@pytest.mark.parametrize(
    ("name", "mask", "peaks", "counts"),
    [
        ("1slice", "mask.nii.gz", [8.76, 6.51, 15.11], [65, 27, 122]),
        ("25mm", "haxby2001/sub001/masks/25mm/brain.nii.gz", [6.08, 4.19, 8.05], [8, 3, 16]),
    ],
)
def test_the_contrasts_of_the_haxby_runs(references, name, mask, peaks, counts):
    data = next(references.glob("data/PyMVPA/*/*/mvpa2/data"))
    contrasts = ["objects = (bottle + scissors + shoe + chair) / 4", "house - face", "objects - scrambledpix"]
    regions = [data / "haxby2001/sub001/masks/25mm/vt.nii.gz"] if name == "25mm" else []
    rows = pystim.analyze(
        "fmri",
        sorted(data.rglob(f"bold_{name}.nii.gz")),
        mask=data / mask,
        contrast=contrasts,
        region=regions,
    ).tidy()
    found = rows[rows["analysis"] == "first_level"].iloc[[1, 2, 0]]
    assert found["statistic"].tolist() == pytest.approx(peaks, abs=0.005)
    assert found["estimate"].tolist() == counts
    if regions:
        assert rows.loc[rows["analysis"] == "region_estimate", "estimate"].tolist() == pytest.approx(
            [0.2493, 0.0735, 0.0527], abs=5e-5
        )


def test_a_mask_on_another_grid_is_resampled_or_refused(study):
    fine = np.diag([2.0, 2, 2, 1])
    fine[:3, 3] = -1
    masks = [save(box(ACTIVE), "same.nii"), save(np.kron(box(ACTIVE), np.ones((2, 2, 2))), "fine.nii", fine)]
    result = pystim.analyze("fmri", study / "sub-01", region=masks, contrast="within")
    by_region = result.files["region_estimates.csv"].groupby("region")["estimate"].agg(list)
    assert by_region["fine"] == by_region["same"]
    assert any("fine.nii" in note and "resampled" in note for note in result.notes)
    fine[:3, 3] = 500
    with pytest.raises(PystimError, match="covers no voxel of the runs"):
        pystim.analyze("fmri", study / "sub-01", region=save(box(ACTIVE), "far.nii", fine))


def test_a_regions_contrast_equals_a_t_test_at_the_level_that_was_asked_for():
    values = [0.3, 0.1, 0.5, -0.2, 0.4]
    estimates = pd.DataFrame({"region": "SPL", "contrast": "a - b", "estimate": values})
    row, expected = means_against_zero(estimates, 0.9).iloc[0], stats.ttest_1samp(values, 0)
    assert [row["conf_low"], row["conf_high"]] == pytest.approx(list(expected.confidence_interval(0.9)))
    assert row["p_value"] == pytest.approx(expected.pvalue)


def test_a_table_of_runs_with_fsls_motion_and_a_run_that_lacks_a_condition(study):
    bold, confounds = (next(study.glob(f"sub-01/func/*{end}")) for end in ("bold.nii", "timeseries.tsv"))
    events = pd.read_csv(next(study.parents[1].glob("sub-01/func/*.tsv")), sep="\t")
    events = events[["onset", "duration"]].assign(
        trial_type=events["object_type"] + "-" + events["congruency"]
    )
    events.to_csv("all.csv", index=False)
    events[events["trial_type"] != "within-congruent"].to_csv("some.csv", index=False)
    np.savetxt("motion.par", pd.read_csv(confounds, sep="\t").iloc[:, :6], delimiter="  ")
    Path("copy.nii").write_bytes(bold.read_bytes())
    pd.DataFrame(
        {
            "participant": 1,
            "bold": [bold, "copy.nii"],
            "events": ["all.csv", "some.csv"],
            "confounds": "motion.par",
        }
    ).to_csv("runs.csv", index=False)
    options = {"region": save(box(ACTIVE), "box.nii"), "tr": TR}
    result, alone = pystim.analyze("fmri", "runs.csv", **options), pystim.analyze("fmri", bold, **options)
    assert result.files["region_estimates.csv"]["estimate"][0] == pytest.approx(
        alone.files["region_estimates.csv"]["estimate"][0]
    )
    assert any("1 of 2 runs" in note for note in result.notes)
    with pytest.raises(PystimError, match="Give it in seconds with --tr"):
        pystim.analyze("fmri", "runs.csv", contrast="within")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contrast": "withn - beyond"}, "Did you mean 'within'"),
        ({"contrast": "within * beyond"}, "is not a contrast"),
        ({"contrast": "open('x')"}, "is not a contrast"),
        ({"contrast": "within", "tr": 3}, "the sidecar of .* says 2"),
        ({"contrast": "within", "high_pass": 100}, "is in Hz"),
        ({"contrast": "within", "confound": "outliers*"}, "no run has a column like"),
        ({"contrast": "within", "confound": "csf"}, "has no column 'csf'"),
        ({"conjunction": "within"}, "Name their masks with --region"),
    ],
)
def test_mistakes_are_named(study, options, message):
    with pytest.raises(PystimError, match=message):
        pystim.analyze("fmri", study / "sub-01", **options)


def test_events_and_masks_that_would_skew_the_estimates_are_refused(study):
    first = pystim.analyze("fmri", study / "sub-01", region=save(box(ACTIVE), "box.nii"))
    runs, events = first.trials, pd.read_csv(first.trials["events"][0], sep="\t")

    def estimates(changed, **options):
        changed.to_csv("events.csv", index=False)
        result = pystim.analyze("fmri", runs.assign(events="events.csv"), **{"region": "box.nii"} | options)
        return list(result.files["region_estimates.csv"]["estimate"])

    assert estimates(events) == list(first.files["region_estimates.csv"]["estimate"])
    assert estimates(events.assign(duration=0)) == estimates(events.assign(duration=1))
    presses = pd.concat([events, events.assign(onset=events["onset"] + 6, trial_type="key")])
    assert estimates(presses, trial_type="object") == pytest.approx(estimates(events), abs=0.5)
    for changed, options, message in [
        (presses, {}, "--trial-type"),
        (
            events.assign(duration=events["duration"].mask(events.index == 2)),
            {},
            "line 4 needs an onset, and a duration",
        ),
        (events.assign(duration=4 * (events["congruency"] == "congruent")), {}, "last 0 s"),
        (events.assign(onset=1000 * events["onset"]), {}, "after the end of"),
        (
            events,
            {"region": save(90 * box(ACTIVE) + 2, "percent.nii"), "atlas_threshold": 0.8},
            "give it as 80",
        ),
    ]:
        with pytest.raises(PystimError, match=message):
            estimates(changed, **options)
    with pytest.raises(PystimError, match="no column 'participant'"):
        pystim.analyze("fmri", pd.concat([runs, runs]).drop(columns="participant"))
