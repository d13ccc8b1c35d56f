"""The method section of a continuation report."""

import pandas as pd

from pystim.engine import parsers, pool
from pystim.paradigms.continuation.options import Options
from pystim.report.tables import percent

CODINGS = {
    "lexicon": (
        "the lexicon coding, in which *als*, *nachdem*, *when*, *as* and *after* are temporal "
        "and *indem* is an elaboration"
    ),
    "coders": (
        "the coders' coding, in which *indem*, *als*, *nachdem*, *when*, *as* and *after* are explanations"
    ),
    "own": "the coding that was given",
}
MEASURES = {
    "referent": (
        "the share of continuations whose subject was the prompt's subject, among those whose "
        "subject was one of its two people"
    ),
    "first_mention": (
        "the share of continuations that first mentioned the prompt's subject, among those "
        "that first mentioned one of its two people"
    ),
    "probability": (
        "the mean probability of the subject's pronoun relative to both pronouns, or for a "
        "source without probabilities, the share of continuations about the subject"
    ),
}


def paragraphs(trials: pd.DataFrame, coding: str, options: Options) -> list[str]:
    done = set(trials["experiment"])
    models = [
        f"{name} {parsers.VERSION}"
        for code, name in parsers.MODELS.items()
        if code in set(trials["language"])
    ]
    sentences = {
        "The design and analysis follow Kankowski et al. (2025).": True,
        "Unless it came coded, the first sentence of each continuation was coded by rules of grammar over "
        f"a parse by spaCy ({', '.join(models)}).": bool(models) and (trials["continuation"] != "").any(),
        f"A verb's bias is {MEASURES[options.measure]}, with a {percent(options.conf_level)} "
        "percentile interval "
        f"from {options.draws:,} resamples of its trials (seed {options.seed}).": "coreference" in done,
        "After a comma, only clauses that open with a connective were analyzed, under "
        f"{CODINGS[coding]}.": "coherence" in done,
        "Under forced reference, only continuations whose subject was the person in focus were analyzed, for "
        "whether they used a personal pronoun.": "form" in done,
        "Trials with a name for which the source used a pronoun of the other gender in 5% or more of "
        "intransitive prompts were left out.": "names" in done and not options.keep_names,
        f"Logistic mixed models were fitted to each source with lme4 {pool.versions()['lme4']} (Bates "
        "et al., 2015) "
        "through pymer4 (Jolly, 2018), and terms were tested by likelihood ratio, keeping all "
        "others. Factors "
        "were centered, with +0.5 for stimulus-experiencer verbs, causes, subject focus and female subjects. "
        "The tables' notes give the models.": bool(done & {"coreference", "coherence", "form"}),
        "Probabilities were fitted as log odds, by linear mixed models.": options.measure == "probability",
    }
    return [" ".join(sentence for sentence, applies in sentences.items() if applies)]
