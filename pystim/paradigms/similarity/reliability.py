"""How well people agree with each other, in this study or as published."""

import pandas as pd

from pystim.measures import ceilings
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import SOURCE, of
from pystim.paradigms.similarity import statements, stimuli
from pystim.paradigms.similarity.matrices import PHYSICAL, REVERSED_SIGN, Domain
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.similarity.ratings import Ratings, table_notes
from pystim.report.tables import Column, Table, percent
from pystim.stats.results import tidy_rows


def reliability(ratings: Ratings, options: Options) -> Finding:
    rows = ratings.reliability
    if rows.empty:
        return Finding()
    estimates = rows.pivot(index="subset", columns="analysis", values="estimate")
    data = of(rows, "split_half").join(estimates, on="subset")
    columns = [
        *ratings.domain_column,
        SOURCE,
        Column("*N*", "n", "count"),
        Column("Split-half *r*", "estimate", "bounded"),
        Column(f"{percent(options.conf_level)} of halvings", ("conf_low", "conf_high"), "bounded"),
        Column("Spearman-Brown", "spearman_brown", "bounded"),
        Column("Noise ceiling", "ceiling", "bounded"),
    ]
    note = [
        "*N* counts participants. Split-half *r* is the mean over 1,000 random halvings of them.",
        "The noise ceiling, the square root of the Spearman-Brown reliability, is the *r* that a perfect "
        "model can expect. Compare models with it rather than with split-half *r*, which rests on half "
        "the data.",
        *table_notes(data),
    ]
    ceiling = of(rows, "ceiling")
    title = f"Reliability of the Reference {ratings.noun.capitalize()}"
    finding = Finding(
        rows=[rows],
        tables=[Table("reliability", title, data, columns, note)],
        methods=[ceilings.METHOD, f"The random seed was {options.seed}."],
        benchmarks=[ceiling.assign(label="r with " + ceiling["source"], benchmark_label="noise ceiling")],
    )
    return combined([finding, statements.reliability(rows, options.conf_level)])


def published_figures(ratings: Ratings, _options: Options) -> Finding:
    names = [domain.name for domain in ratings.domains if _lacks_people(domain)]
    rows = tidy_rows(pd.read_csv(stimuli.DATA / "published.csv"))
    rows = rows[rows["subset"].isin(names)]
    data = rows.pivot(index="subset", columns="term", values="estimate")
    data = data.reindex(index=rows["subset"].unique(), columns=["physical", "split_half"]).reset_index()
    columns = [
        Column("Domain", "subset"),
        Column("*r* with physical distance", "physical", "bounded"),
        Column("Split-half *r*", "split_half", "bounded"),
    ]
    note = [
        "These figures are not from this study. Split-half *r* is as published by Marjieh et al. (2023), "
        "and *r* with physical distance is computed from the mean ratings that they published.",
        REVERSED_SIGN,
    ]
    physical = of(rows, "published", "physical")
    return Finding(
        rows=[rows],
        tables=[Table("published", "Published Figures for People", data, columns, note)],
        benchmarks=[physical.assign(label=f"r with {PHYSICAL}", benchmark_label="people's published data")],
    )


def _lacks_people(domain: Domain) -> bool:
    """And is a whole built-in domain, so that the published figures apply."""
    is_whole = domain.is_built_in and len(domain.stimuli) == len(stimuli.built_in(domain.name))
    return is_whole and domain.reference in (None, PHYSICAL) and "human" not in domain.means
