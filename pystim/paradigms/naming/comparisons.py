"""How alike sources divide the stimuli, within and across languages."""

import itertools
import json
from typing import NamedTuple

import pandas as pd

from pystim.inputs.personas import personas_in
from pystim.measures.dots import dot_figure
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import (
    COMPARED_WITH,
    SOURCE,
    T_TEST,
    both_interval_columns,
    of,
    subset_column,
    with_noise_interval,
)
from pystim.measures.sources import in_title
from pystim.paradigms.naming import statements
from pystim.paradigms.naming.answers import NAMER, Answers
from pystim.paradigms.naming.options import Options
from pystim.report.figures import Figure
from pystim.report.tables import Column, Table, interval_column, percent, plain, row_notes
from pystim.stats.partitions import compare_namers
from pystim.stats.results import join_notes

KEYS = ["subset", "source", "reference"]
ACROSS = " vs "
MOST_WARNINGS = 8


class Namer(NamedTuple):
    language: str
    source: str


def rand_indices(answers: Answers, options: Options) -> Finding:
    rows = _rows(answers, options)
    indices = rows[rows["analysis"].isin(["ari", "ari_stimuli"])]
    is_across = indices["subset"].str.contains(ACROSS)
    within, across = indices[~is_across], indices[is_across]
    across = _preferring(across, across["source"] == across["reference"])
    halves = of(rows, "split_half")
    drawn = pd.concat([_preferring(within, within["reference"] == answers.reference), across])
    with_people = of(within, "ari_stimuli")
    with_people = with_people[with_people["reference"].isin(answers.people)]
    methods = []
    if not indices.empty:
        methods.append(
            "Sources were compared by the adjusted Rand index (ARI; Hubert & Arabie, 1985) of their dominant "
            f"terms. Its {percent(options.conf_level)} intervals come from {options.draws:,} bootstrap "
            "resamples of the answers (Marjieh et al., 2024), and from a jackknife over stimuli."
        )
    languages = subset_column("Language", halves["subset"])
    finding = Finding(
        rows=[rows],
        tables=[
            *_index_tables(within, across, languages, options),
            _split_half_table(halves, languages, options),
            _difference_table(of(rows, "ari_difference"), languages, answers.reference, options),
        ],
        figures=_figure(_with_both_intervals(drawn), halves, answers.reference, options),
        methods=methods,
        notes=_warnings(of(rows, "ari")),
        headline=[
            with_people.assign(label="ARI with " + with_people["reference"], is_bounded=True, chance=0)
        ],
        benchmarks=[halves.assign(label="ARI with " + halves["source"], benchmark_label="split-half ARI")],
    )
    stated = of(drawn if within.empty else drawn[~drawn["subset"].str.contains(ACROSS)], "ari_stimuli")
    return combined(
        [finding, statements.agreement_between(stated, halves, answers.people, options.conf_level)]
    )


def _rows(answers: Answers, options: Options) -> pd.DataFrame:
    valid = answers.valid
    by_namer = valid.groupby(NAMER, observed=True)
    stimuli = {Namer(*key): set(labels) for key, labels in by_namer["stimulus"]}
    wanted = _comparisons(list(stimuli), answers.reference)
    # A model's repetitions are separate conversations, so nothing ties its answers to two stimuli.
    is_person = valid["source"].isin(answers.people)
    persons = valid["participant"].where(is_person, personas_in(valid))
    names = dict(enumerate(map(json.dumps, stimuli)))
    results = compare_namers(
        valid.assign(namer=by_namer.ngroup().map(names), person=persons),
        [(json.dumps(a), json.dumps(b), json.dumps(c) if c else None) for a, b, c in wanted],
        **options.model_dump(include={"draws", "conf_level", "seed"}),
    )
    for (first, second, reference), rows in zip(wanted, results, strict=True):
        rows["source"], rows["subset"] = first.source, first.language
        if first != second:
            rows["reference"] = second.source
        if first.language != second.language:
            rows["subset"] = f"{first.language or '?'}{ACROSS}{second.language or '?'}"
        if reference:
            rows["method"] = f"difference in adjusted Rand index with {reference.source}; " + rows["method"]
        elif unmatched := stimuli[first] ^ stimuli[second]:
            left_out = f"{len(unmatched):,} stimuli that only one of the two named are left out"
            rows["note"] = [join_notes(note, left_out) for note in rows["note"]]
    return pd.concat(results, ignore_index=True)


def _comparisons(namers: list[Namer], reference: str) -> list[tuple[Namer, Namer, Namer | None]]:
    """Each pair, each namer with itself, and each pair in one language with the reference as a third."""
    pairs = list(itertools.combinations(namers, 2))
    within = [(b, a) for a, b in pairs if a.language == b.language]
    across = [(a, b) for a, b in pairs if a.language != b.language]
    across.sort(key=lambda pair: (pair[0].language, pair[1].language, pair[0].source != pair[1].source))
    halves = [(namer, namer) for namer in namers]
    rivals = []
    for a, b in within:
        third = Namer(a.language, reference)
        if third in namers and third not in (a, b):
            rivals.append((a, b, third))
    return [*((a, b, None) for a, b in within + across + halves), *rivals]


def _preferring(rows: pd.DataFrame, is_preferred: pd.Series) -> pd.DataFrame:
    """In each subset the preferred rows, or all if it has none."""
    return rows[is_preferred | ~is_preferred.groupby(rows["subset"]).transform("any")]


def _with_both_intervals(indices: pd.DataFrame) -> pd.DataFrame:
    return with_noise_interval(of(indices, "ari_stimuli"), of(indices, "ari"))


def _warnings(indices: pd.DataFrame) -> list[str]:
    notes = []
    for row in indices[indices["estimate"].isna() | indices["note"].str.contains("left out")].itertuples():
        language = f" ({row.subset})" if row.subset else ""
        hint = " Stimuli are matched by their labels." if row.n < 3 else ""
        notes.append(f"{row.source} and {row.reference}{language}: {row.note}.{hint}")
    return notes[:MOST_WARNINGS]


def _index_tables(
    within: pd.DataFrame, across: pd.DataFrame, languages: list[Column], options: Options
) -> list[Table]:
    def table(name: str, title: str, indices: pd.DataFrame, stubs: list[Column], *opening: str) -> Table:
        columns = [*stubs, SOURCE, COMPARED_WITH, Column("ARI", "estimate", "bounded")]
        columns += [
            *both_interval_columns("answers", options.conf_level, "bounded"),
            Column("*n*", "n", "count"),
        ]
        note = [
            *opening,
            "ARI = adjusted Rand index of the dominant terms; *n* = stimuli.",
            "The interval over stimuli supports general claims. That over answers (Marjieh et al., 2024) "
            "shows sampling noise for these stimuli only, and leans low, at times below the estimate, as "
            "resampling adds noise of its own.",
            *row_notes(indices, *KEYS),
        ]
        return Table(name, title, _with_both_intervals(indices), columns, note, len(stubs))

    order = "The source is in the first language, and is compared in the second."
    return [
        table("ari", "Agreement Between Sources", within, languages),
        table("ari_languages", "Agreement Across Languages", across, [Column("Languages", "subset")], order),
    ]


def _split_half_table(halves: pd.DataFrame, languages: list[Column], options: Options) -> Table:
    limits = Column(f"{percent(options.conf_level)} of halvings", ("conf_low", "conf_high"), "bounded")
    columns = [*languages, SOURCE, Column("ARI", "estimate", "bounded"), limits]
    note = [
        "The mean ARI between two random halves of the participants or, where these are unknown or fewer "
        "than five, of the answers to each stimulus. Halves are noisier than the whole, so this is a "
        "benchmark that can be exceeded, and no ceiling.",
        *row_notes(halves, "subset", "source"),
    ]
    return Table("split_half", "Agreement of Each Source With Itself", halves, columns, note, len(languages))


def _difference_table(rows: pd.DataFrame, languages: list[Column], reference: str, options: Options) -> Table:
    columns = [*languages, SOURCE, COMPARED_WITH, Column("ΔARI", "estimate", "number")]
    columns += [interval_column(options.conf_level), *T_TEST]
    note = ["From a jackknife over stimuli; two-sided, and not corrected for the number of tests."]
    title = f"Differences in Agreement With {in_title(reference)}"
    return Table("ari_differences", title, rows, columns, note + row_notes(rows, *KEYS), len(languages))


def _figure(indices: pd.DataFrame, halves: pd.DataFrame, reference: str, options: Options) -> list[Figure]:
    benchmarks = halves[halves["source"] == reference].set_index("subset")["estimate"]
    other = ("with " + indices["reference"]).mask(indices["source"] == indices["reference"], "")
    panels = (indices["subset"] + ", " + other).str.strip(", ")
    data = indices.assign(panel=panels, dashed_at=indices["subset"].map(benchmarks), subset="")
    note = "Thin ones are over stimuli, and thick ones over answers."
    if data["dashed_at"].notna().any():
        note += f" A dashed line is the agreement between halves of {plain(reference)}."
    axis = "Adjusted Rand index"
    return dot_figure(
        "ari", "Agreement in Naming", data, options.conf_level, note, shared_axis=axis, is_bounded=True
    )
