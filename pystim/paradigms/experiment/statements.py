"""What an experiment found, in words."""

import pandas as pd

from pystim.errors import in_prose
from pystim.measures.claims import NO_CEILING, Claim, Statistic, judged
from pystim.measures.findings import Finding, combined
from pystim.measures.sources import belonging_to, in_sentence
from pystim.paradigms.experiment.answers import Answers
from pystim.report.tables import digits_for, plain


def question(answers: Answers) -> str:
    if answers.rows["_right"].notna().any():
        return "How often are the answers right?"
    if not answers.has_factors:
        return "How are the items answered?"
    factors = plain(in_prose(answers.factors))
    if answers.comparable:
        return f"Do the answers depend on {factors} as those of {in_sentence(answers.reference)} do?"
    return f"Do the answers depend on {factors}?"


def effects(rows: pd.DataFrame, answers: Answers, conf_level: float) -> Finding:
    """A sentence for each term. The answer has the clear ones first, and leaves room for the comparison."""
    rows = _terms(rows)
    parts = [
        judged(own, _claim(term, answers), _statistic(own, "*b*", conf_level))
        for term, own in rows.groupby("term", sort=False)
    ]
    finding = combined(parts)
    is_clear = (rows["p_value"] < 1 - conf_level).groupby(rows["term"], sort=False).any()
    by_clarity = pd.Series(finding.answer, is_clear.index)[
        is_clear.sort_values(ascending=False, kind="stable").index
    ]
    finding.answer = list(by_clarity[: 2 if answers.comparable else None])
    return finding


def in_log_odds(rows: pd.DataFrame, answers: Answers, conf_level: float) -> list[str]:
    """From the ordinal model, for the terms that have a single coefficient."""
    sentences = []
    for term, own in _terms(rows).groupby("term", sort=False):
        statistic = Statistic("*b*", conf_level, "*z*", digits=digits_for(own["std_error"]))
        sentences += judged(own, _claim(term, answers), statistic).results
    return ["An ordinal model gave the following effects, in log odds.", *sentences] if sentences else []


def _claim(term: str, answers: Answers) -> Claim:
    # An F has no direction, so sources that share it may still have opposite patterns.
    caveat = "the pattern need not be the same in each" if len(answers.units) > 1 else ""
    if term not in answers.factors:
        factors = plain(in_prose(term.split(":")))
        topic = f"an interaction of {factors}"
        if any(len(answers.factors[name]) > 2 for name in term.split(":")):
            return Claim(topic, f"There was {topic}", caveat=caveat)
        first, *others = map(plain, term.split(":"))
        if len(others) > 1:
            return Claim(
                topic,
                f"The interaction of {factors} was positive",
                f"The interaction of {factors} was negative",
            )
        before, after = map(plain, answers.factors[term.split(":")[1]])
        compared = f"with {others[0]} *{after}* than *{before}*"
        return Claim(
            topic,
            f"The effect of {first} was more positive {compared}",
            f"The effect of {first} was less positive {compared}",
        )
    topic, measure = f"an effect of {plain(term)}", plain(answers.common_measure.partition(" (")[0])
    measure = f"The {measure[0].lower()}{measure[1:]}"
    if len(answers.factors[term]) > 2:
        return Claim(topic, f"{measure} depended on {plain(term)}", caveat=caveat)
    first, second = map(plain, answers.factors[term])
    compared = f"with {plain(term)} *{second}* than *{first}*"
    return Claim(topic, f"{measure} was higher {compared}", f"{measure} was lower {compared}")


def differences(rows: pd.DataFrame, reference: str, conf_level: float) -> Finding:
    """From the interactions with source."""
    theirs, parts = belonging_to(reference, "effects"), []
    tests = _terms(rows)
    claim = Claim(f"a difference from {theirs}", f"Effects differed from {theirs}")
    # A sentence has room for one kind of statistic.
    for _, alike in tests.groupby(tests["df2"].notna()):
        named = alike.assign(subset=alike["term"].str.replace(":", " × "))
        parts.append(judged(named, claim, _statistic(alike, "Δ*b*", conf_level)))
    return combined(parts)


def equivalence(rows: pd.DataFrame, margin: float, answers: Answers, conf_level: float) -> Finding:
    """Only these tests can show that effects are alike."""
    theirs = belonging_to(answers.reference, "effects")
    claim = Claim(
        f"equivalence with {theirs}",
        f"Effects were equivalent to {theirs}, in that any difference was within ±{margin:g},",
        unclear="equivalence was not shown",
        never_shown=f"Equivalence with {theirs} was not shown",
    )
    tests = rows[rows["term"] != "mean"]
    return judged(tests.assign(subset=tests["label"], conf_low=None), claim, Statistic("", conf_level, "*t*"))


def correlations(rows: pd.DataFrame, answers: Answers, conf_level: float) -> Finding:
    """The rows may have a `ceiling`."""
    theirs, results = belonging_to(answers.reference, "means"), []
    for term, scope in (("cells", "over all conditions"), ("within_conditions", "within conditions")):
        if term not in set(rows["term"]):
            continue
        claim = Claim(
            f"a correlation of the items' means with {theirs}, {scope},",
            f"The items' means correlated positively with {theirs}, {scope},",
            f"The items' means correlated negatively with {theirs}, {scope},",
            "" if "ceiling" in rows else NO_CEILING,
        )
        results += judged(
            rows[rows["term"] == term], claim, Statistic("*r*", conf_level, "*t*", is_bounded=True)
        ).results
    theirs = belonging_to(answers.reference, "effects")
    claim = Claim(
        f"a correlation of the items' effects with {theirs}",
        f"The items' effects correlated positively with {theirs}",
        f"The items' effects correlated negatively with {theirs}",
    )
    statistic = Statistic("*r*", conf_level, "*t*", is_bounded=True)
    return Finding(results=results + judged(rows[rows["term"] == "effects"], claim, statistic).results)


def _terms(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[~rows["analysis"].str.endswith(("_mean", "_contrast"))]
    is_fixed = rows["p_value"].notna() & rows["has_fixed_items"]
    return rows.assign(remark=is_fixed.map({True: "for these items only", False: ""}))


def _statistic(rows: pd.DataFrame, symbol: str, conf_level: float) -> Statistic:
    test = "*F*" if rows["df2"].notna().any() else "*t*"
    return Statistic(symbol, conf_level, test, digits=digits_for(rows["std_error"]))
