"""Maps as files, tables and figures."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pystim.analyses.fmri.images import Array, Grid
from pystim.analyses.fmri.options import Options
from pystim.analyses.fmri.study import Study
from pystim.measures.findings import Finding
from pystim.report import figures
from pystim.report.figures import Figure, file_names
from pystim.report.numbers import p_value
from pystim.report.tables import Column, Table, plain

MOST_CLUSTERS_SHOWN = 15
VIEWS = {"From the right": (1, 2), "From behind": (0, 2), "From above": (0, 1)}


def _stems(contrasts: Sequence[str]) -> dict[str, str]:
    stems = file_names("", [name.replace(" - ", " minus ") for name in contrasts])
    return dict(zip(contrasts, stems, strict=True))


def individual_maps(study: Study, options: Options) -> Finding:
    if not study.contrasts:
        return Finding()
    finding, rows = Finding(), []
    grid, threshold = study.grid, options.threshold
    prefixes = file_names("participant", [person.participant for person in study.people])
    for person, prefix in zip(study.people, prefixes, strict=True):
        for name, stem in _stems(list(study.contrasts)).items():
            z = person.z[name]
            rows.append(
                {
                    "source": person.participant,
                    "term": name,
                    "statistic": np.nanmax(z),
                    "estimate": (z > threshold).sum(),
                    "n": person.mask.sum(),
                }
            )
            finding.files[f"maps/{prefix}{stem}_z.nii.gz"] = grid.file(z)
            finding.files[f"maps/{prefix}{stem}_effect.nii.gz"] = grid.file(person.effects[name])
            if len(study.people) == 1:
                title = f"{name}, Participant {person.participant}"
                caption = f"Voxels with *z* above {threshold:g}, uncorrected."
                finding.figures.append(_figure(prefix + stem, title, caption, z, z > threshold, grid))
    data = pd.DataFrame(rows).assign(
        analysis="first_level", method=f"voxels with z above {threshold:g}, and the highest z"
    )
    columns = [
        Column("Participant", "source"),
        Column("Contrast", "term"),
        Column("Highest *z*", "statistic", "number"),
        Column(f"Voxels above {threshold:g}", "estimate", "count"),
        Column("Voxels", "n", "count"),
    ]
    note = [
        "Not corrected for the number of voxels. One participant's *z* runs too high where the noise is "
        "slow, so it describes and does not test."
    ]
    finding.rows.append(data)
    if not study.group_maps:
        finding.answer.append("Without a test over a group, the maps only describe these participants.")
    finding.tables.append(Table("first_level", "Each Participant's Contrasts", data, columns, note, stubs=1))
    return finding


def group_maps(study: Study, options: Options) -> Finding:
    if not study.group_maps:
        return Finding()
    grid, count = study.grid, len(study.people)
    rule = (
        f"Clusters are of voxels with a one-sided *z* above {options.threshold:g} in a one-sample *t* test "
        f"of {count} participants. Their sizes were corrected for family-wise error with "
        f"{options.permutations:,} sign flips, within each map."
    )
    finding, shown = Finding(methods=[rule]), []
    for name, stem in _stems(list(study.group_maps)).items():
        found = study.group_maps[name]
        summary = {
            "analysis": "group_map",
            "term": name,
            "estimate": found.surviving.sum(),
            "statistic": np.nanmax(found.z),
            "n": count,
            "method": "voxels in significant clusters, and the highest z",
        }
        peaks = found.clusters[list("xyz")].to_numpy()
        clusters = found.clusters.rename(columns={"voxels": "estimate", "peak": "statistic"}).assign(
            analysis="cluster",
            subset=name,
            term=[f"{round(x)}, {round(y)}, {round(z)}" for x, y, z in peaks],
            n=count,
            method="voxels and peak z, at term in mm; family-wise p of the size",
        )
        finding.rows += [pd.DataFrame([summary]), clusters]
        significant = clusters[clusters["p_value"] < options.alpha]
        if significant.empty:
            shown.append(pd.DataFrame([{"subset": name, "term": "none"}]))
            caption = "No cluster survives the correction."
            sentence = (
                f"For {plain(name)}, no cluster survived the correction, which does not show that there is "
                "no effect."
            )
        else:
            largest = significant.loc[significant["estimate"].idxmax()]
            sentence = (
                f"For {plain(name)}, the largest cluster that survived the correction had "
                f"{largest['estimate']:,.0f} "
                f"voxels and its peak at {largest['term']} mm ({p_value(largest['p_value'])})."
            )
            shown.append(significant.head(MOST_CLUSTERS_SHOWN))
            caption = "Clusters that survive the correction."
        corrected = np.where(found.surviving, found.z, 0)
        finding.answer.append(sentence)
        finding.results.append(sentence)
        finding.files[f"maps/group{stem}_z.nii.gz"] = grid.file(found.z)
        finding.files[f"maps/group{stem}_z_corrected.nii.gz"] = grid.file(corrected)
        figure = _figure(f"group{stem}", f"Group Map of {name}", caption, found.z, found.surviving, grid)
        finding.figures.append(figure)
    finding.tables.append(_cluster_table(pd.concat(shown), rule))
    return finding


def _cluster_table(clusters: pd.DataFrame, rule: str) -> Table:
    data = clusters.reindex(columns=["subset", "term", "estimate", "statistic", "p_value"])
    data["term"] = data["term"].str.replace("-", "−")
    columns = [
        Column("Contrast", "subset"),
        Column("Peak (mm)", "term"),
        Column("Voxels", "estimate", "count"),
        Column("Peak *z*", "statistic", "number"),
        Column("*p*~FWE~", "p_value", "p"),
    ]
    note = [
        rule,
        f"Up to {MOST_CLUSTERS_SHOWN} significant clusters of each map are shown; results.csv has all. "
        "Each shows an effect somewhere within it, not at every voxel.",
    ]
    return Table("clusters", "Significant Clusters", data, columns, note, stubs=1)


def _figure(name: str, title: str, note: str, z: Array, shown: Array, grid: Grid) -> Figure:
    note += (
        " Each view shows the highest *z* along the line of sight, over the analyzed voxels in gray. Where "
        "left and right show, left is on the left."
    )
    return Figure(name, plain(title), note, functools.partial(_projections, z, shown, grid))


def _projections(z: Array, shown: Array, grid: Grid) -> Any:
    import nibabel
    import plotnine as p9

    image = nibabel.as_closest_canonical(grid.image(np.where(shown, z, np.where(np.isnan(z), -1, 0))))
    sizes, values = image.header.get_zooms(), image.get_fdata()
    parts, left = [], 0.0
    for view, (across, up) in VIEWS.items():
        plane = values.max(axis=3 - across - up)
        x, y = np.nonzero(plane >= 0)
        part = pd.DataFrame(
            {
                "x": left + (x - x.min()) * sizes[across],
                "y": (y - (y.min() + y.max()) / 2) * sizes[up],
                "z": plane[x, y],
            }
        )
        parts.append(part.assign(width=sizes[across], height=sizes[up], view=view))
        left = part["x"].max() + sizes[across] + 0.08 * max(np.multiply(sizes, values.shape))
    tiles = pd.concat(parts)
    top, active = (tiles["y"] + tiles["height"]).max(), tiles[tiles["z"] > 0]
    labels = (
        tiles.groupby("view")["x"]
        .agg(lambda x: (x.min() + x.max()) / 2)
        .reset_index()
        .assign(y=top + 0.02 * left)
    )
    plot = p9.ggplot(tiles, p9.aes("x", "y")) + p9.geom_tile(
        p9.aes(width="width", height="height"), fill="#d9d9d9", color="#d9d9d9", size=0.1
    )
    if not active.empty:
        plot += [
            p9.geom_tile(p9.aes(width="width", height="height", fill="z", color="z"), active, size=0.1),
            p9.scale_fill_cmap("plasma", breaks=figures.few_breaks),
            p9.scale_color_cmap("plasma", guide=None),
            p9.labs(fill="$z$  "),
        ]
    return plot + [
        p9.geom_text(p9.aes(label="view"), labels, size=8),
        p9.coord_fixed(),
        figures.bare_theme(figures.PAGE_WIDTH, min(5, 0.9 + figures.PAGE_WIDTH * 2 * top / left)),
        p9.theme(legend_title=p9.element_text(size=8), legend_key_height=8),
    ]
