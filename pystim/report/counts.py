"""How many answers were used, and why the others were not."""

import pandas as pd

from pystim.report.tables import Column, Table


def status_rows(trials: pd.DataFrame, subset: str) -> pd.DataFrame:
    """Rows for results.csv: each status's count and share, by source and the column `subset`."""
    counts = trials.groupby([subset, "source", "status"], observed=True).size().rename("n").reset_index()
    share = counts["n"] / counts.groupby([subset, "source"], observed=True)["n"].transform("sum")
    rows = counts.rename(columns={subset: "subset", "status": "term"})
    return rows.assign(analysis="status", estimate=share, method="share of trials")


def status_table(trials: pd.DataFrame, subset: str, note: list[str], used: str = "valid trials") -> Table:
    counts = pd.crosstab([trials[subset], trials["source"]], trials["status"])
    lost = [status for status in counts.columns if status != "ok"]
    data = counts.assign(total=counts.sum(axis=1), ok=counts.get("ok", 0)).reset_index()
    columns = [Column("Source", "source"), Column("Trials", "total", "count"), Column("Valid", "ok", "count")]
    columns += [Column(status.replace("_", " ").capitalize(), status, "count") for status in lost]
    if "attempts" in trials and (pd.to_numeric(trials["attempts"], errors="coerce") > 1).any():
        again = pd.to_numeric(trials["attempts"], errors="coerce") > 1
        by_cell = again.groupby([trials[subset], trials["source"]], observed=True).sum()
        data["again"] = by_cell.reindex(counts.index).to_numpy()
        columns.append(Column("Asked again", "again", "count"))
    named = (data[subset] != "").any()
    return Table(
        "trials",
        "Trials and Their Status",
        data,
        [Column(subset.capitalize(), subset), *columns] if named else columns,
        [f"Only {used} are analyzed; trials.csv holds them all.", *note],
        stubs=int(named),
    )


def loss_notes(trials: pd.DataFrame, what: str = "have no valid answer") -> list[str]:
    notes = []
    for source, statuses in trials.groupby("source", observed=True)["status"]:
        lost = statuses[statuses != "ok"].value_counts()
        if lost.sum():
            reasons = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in lost.items())
            notes.append(f"{source}: {lost.sum():,} of {len(statuses):,} trials {what} ({reasons}).")
    return notes
