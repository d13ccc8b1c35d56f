"""`pystim analyze correlations`."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator

from pystim.analyses.variables import read_variables, summary
from pystim.errors import PystimError
from pystim.inputs.options import Layout
from pystim.inputs.table import InputTable
from pystim.measures.claims import Claim, Statistic, judged
from pystim.measures.findings import Finding, Measures, combined
from pystim.measures.rows import of
from pystim.paradigms import Analysis
from pystim.report import figures
from pystim.report.figures import Figure, in_order
from pystim.report.numbers import number
from pystim.report.tables import Column, Table, interval_column, percent, plain, row_notes
from pystim.stats.correlations import compare_correlations
from pystim.stats.frames import Alternative, Missing
from pystim.validation import Checked, ConfLevel, Seed, as_tuple

TEST_NAMES = {"pearson_filon": "Pearson-Filon", "steiger": "Steiger", "fisher": "Fisher"}


def _pairs(given: Any) -> Any:
    pairs = [
        [name.strip() for name in pair.split(",")] if isinstance(pair, str) else pair
        for pair in as_tuple(given)
    ]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("write each pair as two column names with a comma between them, as in x,y.")
    return pairs


class Options(Checked):
    pair: Annotated[tuple[tuple[str, str], ...], BeforeValidator(_pairs)]
    """Two columns to correlate, as in x,y. Give two pairs, or one with --between."""
    between: str | None = None
    """A column with two independent groups, in which the one pair is compared."""
    alternative: Alternative = "two-sided"
    """greater: the first correlation is expected to be the greater."""
    missing: Missing = "error"
    """What to do with rows that lack a value."""
    conf_level: ConfLevel = 0.95
    seed: Seed = 1


def _columns(options: Options) -> list[str]:
    names = [name for pair in options.pair for name in pair]
    return list(dict.fromkeys([*names, *filter(None, [options.between])]))


def _read(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    if len(options.pair) != (1 if options.between else 2):
        raise PystimError("Give --pair twice, or once together with --between COLUMN for independent groups.")
    numbers = [name for pair in options.pair for name in pair]
    return read_variables(
        tables, _columns(options), options.missing, labels=[options.between or ""], numbers=numbers
    )


@dataclass(frozen=True)
class Comparison:
    trials: pd.DataFrame
    rows: pd.DataFrame
    """The two correlations, the tests of their difference, and Zou's interval. Each has a `label`."""


def prepare(tables: Sequence[InputTable], options: Options) -> Comparison:
    data = _read(tables, options)
    rows = compare_correlations(data, *options.pair, **options.model_dump(exclude={"pair", "seed"})).tidy()
    return Comparison(data, rows.assign(label=rows["term"].str.replace(",", " and ", n=1)))


def difference(comparison: Comparison, options: Options) -> Finding:
    rows = comparison.rows
    zou = of(rows, "zou").iloc[0]
    tests = rows[rows["analysis"].isin(TEST_NAMES)]
    tests = tests.assign(
        test=tests["analysis"].map(TEST_NAMES), conf_low=zou["conf_low"], conf_high=zou["conf_high"]
    )
    _, kind, tail = tests["method"].iloc[0].split("; ")
    first, second = map(plain, of(rows, "correlation")["label"])
    method = [
        f"Δ*r* is the correlation of {first} minus that of {second}; the two are {kind}.",
        f"Tests are {tail}. The interval is Zou's (2007), and two-sided.",
    ]
    if not options.between:
        method.append(
            "Pearson and Filon's (1898) test rejects too often in small samples; rely on Steiger's (1980)."
        )
    columns = [
        Column("Test", "test"),
        Column("*n*", "n", "count"),
        Column("Δ*r*", "estimate", "number"),
        interval_column(options.conf_level),
        Column("*z*", "statistic", "number"),
        Column("*p*", "p_value", "p"),
    ]
    note = [*method, *row_notes(tests)]
    guide = "The correlations differ clearly if the interval of Δ*r* leaves out 0."
    finding = Finding(
        question="Do the two correlations differ?",
        rows=[rows],
        tables=[
            Table("comparison", "Difference Between the Correlations", tests, columns, note, guide=guide)
        ],
        methods=[*method, "The tests were run with cocor (Diedenhofen & Musch, 2015)."],
        notes=[f"{zou['note']}."] if zou["note"] else [],
    )
    sought = "" if options.alternative == "two-sided" else " in the predicted direction"
    claim = Claim(
        f"a difference between the two correlations{sought}",
        f"The correlation of {first} was more positive than that of {second}",
        f"The correlation of {first} was less positive than that of {second}",
    )
    # Where there are two tests, the last is the one to rely on.
    deciding = tests.tail(1)
    if options.alternative != "two-sided":  # a two-sided interval must not overrule a one-sided test
        deciding = deciding.assign(conf_low=None, conf_high=None)
    return combined([finding, judged(deciding, claim, Statistic("Δ*r*", options.conf_level, "*z*"))])


def each_correlation(comparison: Comparison, options: Options) -> Finding:
    rows, title = of(comparison.rows, "correlation"), "The Two Correlations"
    columns = [
        Column("Variables", "label"),
        Column("*n*", "n", "count"),
        Column("*r*", "estimate", "bounded"),
        interval_column(options.conf_level, "bounded"),
        Column("*p*", "p_value", "p"),
    ]
    note = "Pearson correlations, with two-sided tests against zero and intervals by Fisher's transformation."
    caption = (
        f"Lines are {percent(options.conf_level)} intervals. Their overlap is no test of the difference."
    )
    values = [f"{number(row.estimate, is_bounded=True)} for {plain(row.label)}" for row in rows.itertuples()]
    sentence = f"The correlations were {', and '.join(values)}."
    return Finding(
        answer=[sentence],
        results=[sentence],
        tables=[
            Table("correlations", title, rows, columns, [note], guide="These are the two that are compared.")
        ],
        figures=[Figure("correlations", title, caption, functools.partial(_plot, rows))],
    )


def _plot(rows: pd.DataFrame) -> Any:
    import plotnine as p9

    data = rows.assign(label=in_order(rows["label"], rows["label"][::-1]))
    return p9.ggplot(data, p9.aes("label", "estimate", ymin="conf_low", ymax="conf_high")) + [
        p9.geom_hline(yintercept=0, color="#999999", size=0.3),
        p9.geom_pointrange(size=0.5, fatten=3),
        p9.scale_y_continuous(limits=(-1, 1), labels=figures.no_leading_zero),
        p9.scale_x_discrete(labels=figures.wrapping(3.5)),
        p9.coord_flip(),
        p9.labs(x="", y="$r$"),
        figures.theme(
            figures.COLUMN_WIDTH if rows["label"].str.len().max() < 22 else figures.PAGE_WIDTH, 1.4
        ),
    ]


ANALYSIS = Analysis(
    options=Options,
    columns=_columns,
    analyze=Measures("Comparison of Correlations", prepare, [difference, each_correlation]),
    pools_inputs=True,
    check=lambda tables, options: summary(_read(tables, options)),
    layout=lambda options: Layout(numbers=tuple(name for pair in options.pair for name in pair)),
)
