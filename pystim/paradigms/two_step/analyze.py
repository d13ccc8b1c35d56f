"""Whether a choice is repeated, by the last trial's reward and transition."""

from pathlib import Path
from typing import Any

import pandas as pd

from pystim.errors import PystimError
from pystim.measures.claims import Claim
from pystim.measures.findings import Finding, Measures
from pystim.measures.indices import Index, indices
from pystim.measures.lines import line_figure
from pystim.measures.players import Players, cell_means, players_of
from pystim.measures.rows import SOURCE
from pystim.measures.statuses import statuses
from pystim.paradigms.two_step.options import Options
from pystim.report import figures
from pystim.report.figures import in_order
from pystim.report.tables import Column, Table, interval_column, percent, row_notes

BLOCKS = 10
MODEL_BASED = Claim(
    "model-based choice",
    "Choices were model-based, with an interaction of reward and transition,",
    "The interaction of reward and transition went against model-based choice",
)
MODEL_FREE = Claim(
    "model-free choice",
    "Rewarded choices were repeated more often",
    "Rewarded choices were repeated less often",
)
INDICES = [
    Index("model_based", "linear", "Model-based choice", "a:b", "gaussian", MODEL_BASED),
    Index("model_free", "linear", "Model-free choice", "a", "gaussian", MODEL_FREE),
    Index("model_based", "logit", "Model-based, log odds", "a:b", "binomial"),
    Index("model_free", "logit", "Model-free, log odds", "a", "binomial"),
]
METHOD = (
    "Repeating the first choice was regressed on the previous trial's reward and transition, each coded as "
    "±1 (Daw et al., 2011). Their interaction is the index of model-based choice, and the effect of reward "
    "that of model-free choice."
)


def pairs_of(rows: pd.DataFrame) -> pd.DataFrame:
    """Each valid trial whose next has a choice: `y` if it is the same, with reward `a` and transition `b`."""
    keys = ["source", "participant", "trial"]
    # A first choice was made even if the second was then missed.
    chosen = rows[(rows["choice"] != "") & (rows["status"] != "excluded")]
    following = chosen[keys].assign(trial=chosen["trial"] - 1, _next=chosen["choice"])
    pairs = rows[rows["status"] == "ok"].merge(following, on=keys)
    return pairs.assign(
        y=(pairs["choice"] == pairs["_next"]).astype(float),
        a=2 * pairs["reward"] - 1,
        b=pairs["transition"].map({"common": 1.0, "rare": -1.0}),
    )


def strategies(players: Players, options: Options) -> Finding:
    pairs = pairs_of(players.rows)
    if pairs.empty:
        raise PystimError(
            "No valid trial is followed by another. Number each participant's trials 1, 2, 3 and on."
        )
    title = "Model-Based and Model-Free Choice"
    finding = indices("indices", title, [(pairs, INDICES)], players.reference, options.conf_level, METHOD)
    finding.question = "Do choices follow rewards alone, or also a model of how the task works?"
    finding.methods += players.methods
    finding.notes += [*players.notes, *_unequal_lengths(players)]
    rewards = pairs["reward"].map({1: "rewarded", 0: "unrewarded"})
    stays = cell_means(
        pairs.assign(outcome=rewards), "y", ["outcome", "transition"], options.conf_level, is_share=True
    )
    stays = stays.assign(analysis="stay", term=stays["outcome"] + " " + stays["transition"])
    stays = stays.sort_values("term", kind="stable")
    columns = [Column("Previous trial", "term"), SOURCE, Column("Trials", "n", "count")]
    columns += [Column("Stay", "estimate", "bounded"), interval_column(options.conf_level, "bounded")]
    title, note = (
        "Probability of Repeating the First Choice",
        f"Lines are {percent(options.conf_level)} intervals.",
    )
    finding.rows.append(stays)
    finding.tables.append(Table("stay", title, stays, columns, row_notes(stays, "source"), 1))
    finding.figures += figures.paged("stay", title, note, stays, _draw)
    return finding


def _unequal_lengths(players: Players) -> list[str]:
    played = players.rows[players.rows["status"] != "excluded"]
    lengths = played.groupby(["source", "participant"]).size().groupby("source").max()
    if lengths.max() <= 1.5 * lengths.min():
        return []
    return [
        f"{lengths.idxmin()} had {lengths.min():,} trials, and {lengths.idxmax()} {lengths.max():,}. To "
        f"compare them after as much practice, add --trials {lengths.min()}."
    ]


def _draw(stays: pd.DataFrame) -> Any:
    import plotnine as p9

    data = stays.assign(**{name: in_order(stays[name]) for name in ("source", "outcome", "transition")})
    dodge = p9.position_dodge(0.8)
    return p9.ggplot(data, p9.aes("outcome", "estimate", fill="transition", group="transition")) + [
        p9.geom_col(position=dodge, width=0.75),
        p9.geom_linerange(p9.aes(ymin="conf_low", ymax="conf_high"), position=dodge, size=0.5, na_rm=True),
        p9.scale_fill_manual(values=list(figures.COLORS[:2]), name=""),
        p9.scale_y_continuous(limits=(0, 1), labels=figures.no_leading_zero),
        p9.labs(x="Previous trial", y="Stay probability"),
        *figures.panels(data["source"], 2.3),
    ]


def rewards(players: Players, options: Options) -> Finding:
    valid = players.valid
    earlier = valid["trial"] - valid.groupby("source")["trial"].transform("min")
    last = earlier.groupby(valid["source"]).transform("max")
    size = last // BLOCKS + 1
    blocks = valid.assign(position=((earlier // size + 1) * size).clip(upper=last + 1))
    curve = cell_means(blocks, "reward", ["position"], options.conf_level, is_share=True)
    curve = curve.assign(analysis="learning", term=curve["position"].map("up to trial {:.0f}".format))
    means = cell_means(valid, "reward", [], options.conf_level, is_share=True).assign(
        analysis="reward", term="mean"
    )
    columns = [SOURCE, Column("Trials", "n", "count"), Column("Rewarded", "estimate", "bounded")]
    columns.append(interval_column(options.conf_level, "bounded"))
    note = "Each point is the block of trials that ends there."
    points = curve.assign(line=curve["source"], panel="")
    return Finding(
        rows=[means, curve],
        tables=[Table("rewards", "Share of Rewarded Trials", means, columns, row_notes(means, "source"))],
        figures=line_figure("learning", "Rewards Over Trials", note, points, x="Trial", y="Share rewarded"),
    )


def counts(players: Players, _options: Options) -> Finding:
    return statuses(players.trials.assign(subset=""), "subset")


analyze = Measures(
    "Two-Step Task",
    lambda trials, options: players_of(trials, options.reference),
    [strategies, rewards, counts],
    Path(__file__).with_name("guides.toml"),
)
