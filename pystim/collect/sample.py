"""Who is analyzed of those who took part, and what the method section says about them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from pystim.collect.pairing import LONGEST_DELAY
from pystim.errors import NoDataError, counted, in_prose, listing
from pystim.inputs.labels import header_key
from pystim.inputs.selection import parse_conditions
from pystim.inputs.table import InputTable

# More kinds of answer than this were typed freely, and a list of them could identify people.
MOST_LEVELS = 8


def without_the_inattentive(table: InputTable, where: Sequence[str]) -> InputTable:
    """Unless --where decides about them."""
    named = [column for column, _ in parse_conditions(where)]
    facts = table.record["collected"]
    without_answers = (
        facts["participants"]["finished"] + facts["participants"]["started"] - len(_people(table))
    )
    is_excluding = bool(facts["inattentive"]) and "attentive" not in map(header_key, named)
    if is_excluding:
        table = table.holding(table.frame[table.frame["attentive"] == "True"]).warned(
            f"{counted(facts['inattentive'], 'participant')} failed the attention checks, and their answers "
            "are left out. --where attentive=True --where attentive=False keeps them."
        )
    if table.frame.empty:
        raise NoDataError(
            f"Everyone in {table.name} failed the attention checks. Check their answers in the study file, "
            "or keep everyone with --where attentive=False."
        )
    selection = {"excludes_inattentive": is_excluding, "where": named, "with_answers": len(_people(table))}
    return _with_facts(table, selection | {"without_answers": without_answers})


def with_its_sample(table: InputTable) -> InputTable:
    """For the rows that are left after --where."""
    if table.frame.empty:
        return table
    people = _people(table)
    if table.optional("study_version").nunique() > 1:
        table = table.warned(
            "the study changed while people took part, and all versions are pooled. --where "
            "study_version=1 picks one."
        )
    if unfinished := (people["finished"] == "False").sum():
        table = table.warned(
            f"{counted(unfinished, 'participant')} did not finish, and their answers are kept. --where "
            "finished=True leaves them out."
        )
    asked = [name for name in table.record["collected"]["demographics"] if name in people]
    for name in asked:
        if odd := _odd_numbers(people[name].fillna("")):
            table = table.warned(
                f"the answers on {name} include {listing(odd)}, which are no numbers or lie far from the "
                "rest. "
                "Check them before you report their mean."
            )
    summaries = {name: _summary(people[name].fillna("")) for name in asked}
    return _with_facts(table, {"analyzed": len(people), "unfinished": int(unfinished), "sample": summaries})


def _with_facts(table: InputTable, facts: Mapping[str, Any]) -> InputTable:
    return replace(table, record=table.record | {"collected": table.record["collected"] | facts})


def _people(table: InputTable) -> pd.DataFrame:
    """Each person's first row. Their own rows come before those that they share with a partner."""
    return table.frame[~table.optional("participant").duplicated()]


def _numbers(answers: pd.Series) -> pd.Series:
    """None of them, unless most answers are numbers."""
    numbers = pd.to_numeric(answers, errors="coerce").dropna()
    return numbers if len(numbers) > max(1, (answers != "").sum() / 2) else numbers[:0]


def _odd_numbers(answers: pd.Series) -> list[str]:
    numbers = _numbers(answers)
    if numbers.empty:
        return []
    # A year of birth among ages, or a slip of the finger.
    is_usual = numbers.between(0, 4 * numbers.median())
    return list(answers[answers != ""].drop(numbers.index[is_usual]).unique())


def _summary(answers: pd.Series) -> str:
    given, numbers = answers[answers != ""], _numbers(answers)
    if len(numbers):
        return (
            f"mean {numbers.mean():.1f}, SD {numbers.std():.1f}, from {numbers.min():g} to "
            f"{numbers.max():g}, among the {len(numbers):,} who gave a number"
        )
    if given.nunique() > MOST_LEVELS:
        return f"{len(given):,} answered"
    counts = answers.replace("", "no answer").value_counts()
    return ", ".join(f"{answer} ({count:,})" for answer, count in counts.items())


def describe_people(facts: Mapping[str, Any]) -> str:
    (first, last), counts = facts["days"], facts["participants"]
    days = f"on {first}" if first == last else f"from {first} to {last}"
    typing = f", and {counts['excluded']:,} failed the typing check" if counts["excluded"] else ""
    sentences = [
        f"People took part in a browser {days}, which measured their response times.",
        f"Of {sum(counts.values()):,} who gave their consent, {counts['finished']:,} finished{typing}.",
        *_exclusions(facts),
    ]
    sentences += [f"Their answers on {name} were: {summary}." for name, summary in facts["sample"].items()]
    if facts["unshown"]:
        sentences.append(
            f"Browsers could not show {counted(facts['unshown'], 'screen')}, which got no answer."
        )
    if facts["rounds"]:
        outcomes = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in facts["rounds"].items())
        if facts.get("is_game"):
            sentences.append(f"The live matches ended as follows: {outcomes}. Each counts as far as it went.")
        else:
            sentences.append(
                f"The rounds in pairs ended as follows: {outcomes}. Only complete ones were analyzed."
            )
    if versions := ", ".join(filter(None, facts["partner_versions"])):
        shortest = f"{facts['shortest_delay']:g} s and " if facts["shortest_delay"] else ""
        sentences.append(
            f"Where the partner was a model ({versions}), its answers were delayed by draws from an "
            f"exponential distribution, cut off at {shortest}{LONGEST_DELAY:g} s."
        )
    return " ".join(sentences)


def _exclusions(facts: Mapping[str, Any]) -> list[str]:
    sentences = []
    if checks := facts["attention_checks"]:
        allowed = checks["allowed_failures"]
        rule = f"more than {allowed} of them" if allowed else "at least one"
        fate = " and were excluded" if facts["excludes_inattentive"] else ""
        sentences.append(
            f"The study had {counted(checks['count'], 'attention check')}. Of the participants, "
            f"{facts['inattentive']:,} failed {rule}{fate}."
        )
    if left_out := facts["with_answers"] - facts["analyzed"]:
        sentences.append(
            f"A selection by {in_prose(facts['where'])} excluded {counted(left_out, 'participant')}."
        )
    analyzed = f"The answers of {counted(facts['analyzed'], 'participant')} were analyzed"
    if facts["unfinished"]:
        analyzed += f", including {facts['unfinished']:,} who did not finish"
    if facts["without_answers"]:
        sentences.append(f"No trial was answered by {counted(facts['without_answers'], 'participant')}.")
    return [*sentences, f"{analyzed}."]
