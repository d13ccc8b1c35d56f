"""From tables, matrices and runs to one table of trials."""

from collections.abc import Sequence

import pandas as pd

from pystim.coding.reading import STATUSES, Status
from pystim.errors import PystimError, listing
from pystim.inputs import limits
from pystim.inputs.labels import recoded, repeated
from pystim.inputs.loader import Label, Number, Schema, StatusColumn, load, set_aside
from pystim.inputs.matrices import looks_like_matrix, read_matrix
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.table import InputTable
from pystim.measures.sources import check_sources
from pystim.paradigms.similarity.annotate import annotate
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.similarity.stimuli import labels_in, read_stimuli

MEASURES = ("similarity", "dissimilarity", "confusion")


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    # Between inputs, a stimulus that is spelled in two ways is unmatched, and that error names it.
    tables = [with_one_spelling([table], "a", "b")[0] for table in tables]
    parts = [load(table, SCHEMA, options) for table in tables]
    if any(table.find("domain") for table in tables):
        _name_domains(parts)
    refuse_silent_pooling(parts, tables, ["source", "domain", "participant"], "ratings")
    trials = pd.concat(parts, ignore_index=True)
    # Counting each domain's stimuli takes long in a large table, so a bound comes first.
    if sum(map(_most_stimuli, tables)) > limits.STIMULI:
        for domain, rows in trials.groupby("domain"):
            limits.check_stimuli(len(labels_in(rows)), str(domain) or "The table of ratings")
    _set_measures(trials, options)
    if options.stimuli:
        values = read_stimuli(options.stimuli)["value"].dropna()
        if absent := sorted(labels_in(trials) - set(values.index)):
            raise PystimError(f"{options.stimuli} has no value for {listing(absent)}. Add them.")
        trials = trials.assign(a_value=trials["a"].map(values), b_value=trials["b"].map(values))
    return trials


def _most_stimuli(table: InputTable) -> int:
    """In a table of pairs, or in a matrix."""
    return max(len(table.distinct("a")) + len(table.distinct("b")), len(table.frame.columns))


def _from_matrix(table: InputTable, _options: Options) -> InputTable:
    if looks_like_matrix(table) and not table.find("rating"):
        cells = read_matrix(table).rename_axis(index="a", columns="b").stack().dropna()
        if cells.empty:
            raise PystimError(f"{table.name} is an empty matrix. Check that it is the file you meant.")
        rows = cells.rename("rating").reset_index().assign(participant=table.record.get("participant", ""))
        if "measure" in table.record:
            rows["measure"] = table.record["measure"]
        table = InputTable(table.name, rows, {"source": table.stem})
    if not table.find("a") and not table.find("rating") and not table.find("reply"):
        raise PystimError(
            f"{table.name} is neither a square matrix nor a table with one rating to a row, in the columns "
            f"a, b and rating. Its columns are {listing(table.frame.columns)}. Point to yours with "
            "--column a=THEIRS, and so on; or, for a column to each pair, add --wide '{a}_{b}'."
        )
    return table


def _complete(rows: pd.DataFrame, table: InputTable, options: Options) -> pd.DataFrame:
    ratings = rows["rating"]
    if "scale" in options.model_fields_set and not table.find("reply"):
        set_aside(rows, ratings.notna() & ~ratings.between(*options.scale), str(Status.OUT_OF_RANGE))
    if table.find("scale_min") and table.find("scale_max"):  # a rating that was corrected by hand
        is_off_scale = (ratings < table.numbers("scale_min")) | (ratings > table.numbers("scale_max"))
        set_aside(rows, is_off_scale, str(Status.OUT_OF_RANGE))
    if not set(table.distinct("measure")) <= {"", *MEASURES}:
        rows["measure_original"], rows["measure"] = rows["measure"], ""
    return rows


SCHEMA = Schema(
    [
        Label("participant"),
        Label("domain"),
        Label("a", "filled"),
        Label("b", "filled"),
        Number("rating", "present"),
        Number("a_value", "if given"),
        Number("b_value", "if given"),
        Label("measure", "if given"),
        StatusColumn([*STATUSES, "missing"]),
    ],
    answer="rating",
    annotate=annotate,
    to_long=_from_matrix,
    complete=_complete,
)


def _name_domains(parts: Sequence[pd.DataFrame]) -> None:
    """A matrix has no column for its domain, so it joins the one whose stimuli it shares."""
    names = [name for part in parts for name in part["domain"].unique()]
    spellings = {name.casefold(): name for name in reversed(names)}
    stimuli: dict[str, set[str]] = {}
    for part in parts:
        part["domain"] = recoded(part["domain"], lambda name: spellings[name.casefold()])
        for domain, rows in part[part["domain"] != ""].groupby("domain"):
            stimuli.setdefault(str(domain), set()).update(labels_in(rows))
    for part in parts:
        is_unnamed = part["domain"] == ""
        labels = labels_in(part[is_unnamed])
        sharing = [domain for domain in stimuli if stimuli[domain] & labels or len(stimuli) == 1]
        if len(sharing) == 1:
            part["domain"] = part["domain"].mask(is_unnamed, sharing[0])


def _set_measures(trials: pd.DataFrame, options: Options) -> None:
    if "measure" in trials:
        trials["measure"] = trials["measure"].where(trials["measure"].isin(MEASURES), "similarity")
    else:
        trials["measure"] = repeated("similarity", trials.index)
    if both := set(options.dissimilarity) & set(options.confusion):
        raise PystimError(f"{listing(both)} cannot hold both dissimilarities and confusions.")
    for measure in MEASURES[1:]:
        named = getattr(options, measure)
        if named:
            check_sources(f"--{measure}", named, trials["source"].unique())
            trials.loc[trials["source"].isin(named), "measure"] = measure
