"""The regions' sizes, and the effects within them."""

import pandas as pd

from pystim.analyses import anova
from pystim.analyses.fmri.options import Options
from pystim.analyses.fmri.study import Study
from pystim.errors import listing
from pystim.measures.findings import Finding, combined
from pystim.report.figures import file_names
from pystim.report.tables import Column, Table, digits_for, interval_column, plain


def region_sizes(study: Study, options: Options) -> Finding:
    if not study.regions:
        return Finding()
    rows = pd.DataFrame(
        {
            "source": list(study.masks),
            "n": [mask.sum() for mask in study.masks.values()],
            "estimate": [region.sum() for region in study.regions.values()],
        }
    ).assign(analysis="region", term="voxels", method="voxels used, of n in the mask")
    columns = [
        Column("Region", "source"),
        Column("Voxels in the mask", "n", "count"),
        Column("Voxels used", "estimate", "count"),
    ]
    method = _definition(study, options)
    finding = Finding(
        rows=[rows], tables=[Table("regions", "Regions", rows, columns, [method])], methods=[method]
    )
    stems = file_names("region", list(study.regions))
    for stem, (name, region) in zip(stems, study.regions.items(), strict=True):
        finding.files[f"maps/{stem}.nii.gz"] = study.grid.file(region)
        if not region.any():
            finding.notes.append(f"The region {name} has no voxel left, and is not analyzed.")
        half = region.sum() / 2
        if short := [person.participant for person in study.people if (region & person.mask).sum() < half]:
            finding.notes.append(
                f"Participant {listing(short)} has data in under half of the region {name}. "
                "region_estimates.csv counts the voxels."
            )
    return finding


def _definition(study: Study, options: Options) -> str:
    if not study.conjunction:
        return "Regions are their masks within the brain."
    criterion = f"have an uncorrected *z* above {options.threshold:g}"
    if study.group_maps:
        criterion = "lie in a significant cluster of the group map"
    return (
        f"Regions are the voxels of their masks that {criterion} for "
        f"{plain(' and for '.join(study.conjunction))}. As the same data chose them, only effects that are "
        "independent of these contrasts can be tested there."
    )


def _by_cell(study: Study) -> pd.DataFrame:
    """The estimates of the design's cells, with a column for each factor."""
    cells = study.design.cells
    estimates = study.estimates[study.estimates["contrast"].isin(cells.index)].join(cells, on="contrast")
    return estimates[["participant", "region", *cells, "estimate", "voxels"]]


def region_anova(study: Study, options: Options) -> Finding:
    response = "percent signal change"
    data = _by_cell(study).rename(columns={"estimate": response})
    data = data[data.groupby("region")["participant"].transform("nunique") > 1]
    if data.empty:
        return Finding()
    anova_options = anova.Options(
        response=response, within=tuple(study.design.cells), by="region", conf_level=options.conf_level
    )
    anovas = anova.fit(data, anova_options)
    return combined([measure(anovas, anova_options) for measure in anova.MEASURES])


def region_contrasts(study: Study, options: Options) -> Finding:
    estimates, cells = study.estimates, study.design.cells
    if estimates.empty:
        return Finding()
    rows = estimates.rename(
        columns={"participant": "source", "region": "subset", "contrast": "term", "voxels": "n"}
    )
    rows = rows.assign(analysis="region_estimate", method="mean over voxels, in percent of the mean signal")
    finding = Finding(
        rows=[rows], files={"region_estimates.csv": estimates if cells.empty else _by_cell(study)}
    )

    is_group = estimates["participant"].nunique() > 1
    if is_group:
        # A contrast that chose the voxels is bound to look significant in them.
        estimates = estimates[~estimates["contrast"].isin([*cells.index, *study.conjunction])]
    means = means_against_zero(estimates, options.conf_level)
    digits = max(3, digits_for(means["std_error"]))
    columns = [
        Column("Region", "source"),
        Column("Contrast", "term"),
        Column("Estimate", "estimate", "number", digits),
    ]
    note = ["In percent of the mean signal."]
    if is_group:
        finding.rows.append(means)
        columns += [
            interval_column(options.conf_level, digits=digits),
            Column("*t*", "statistic", "number"),
            Column("*df*", "df", "df"),
            Column("*p*", "p_value", "p"),
        ]
        note.append("Tests are two-sided and uncorrected.")
    finding.tables.append(
        Table("region_contrasts", "Contrasts in Each Region", means, columns, note, stubs=1)
    )
    return finding


def means_against_zero(estimates: pd.DataFrame, conf_level: float) -> pd.DataFrame:
    """A t test over participants for each region and contrast."""
    from scipy import stats

    groups = estimates.groupby(["region", "contrast"], sort=False)["estimate"]
    means = (
        groups.agg(estimate="mean", std_error="sem", n="size").rename_axis(["source", "term"]).reset_index()
    )
    df = means["n"] - 1
    t = means["estimate"] / means["std_error"]
    margin = means["std_error"] * stats.t.ppf((1 + conf_level) / 2, df)
    return means.assign(
        analysis="region_contrast",
        conf_low=means["estimate"] - margin,
        conf_high=means["estimate"] + margin,
        statistic=t,
        df=df,
        p_value=2 * stats.t.sf(t.abs(), df),
        method="one-sample t over participants; two-sided",
    )
