"""Trial tables of about the papers' sizes, or `times` that, with effects like theirs."""

import numpy as np
import pandas as pd
from scipy.special import expit
from spellchecker import SpellChecker

from pystim.paradigms.affordance.materials import built_in_objects
from pystim.paradigms.fluency.lexicon import built_in_scheme

SOURCES = ("human", "first", "second")
SIDES = (-0.5, 0.5)


def crossed(**levels: object) -> pd.DataFrame:
    return pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)


def zipf(random: np.random.Generator, kinds: int, size: int) -> np.ndarray:
    weights = 1 / np.arange(1, kinds + 1)
    return random.choice(kinds, size, p=weights / weights.sum())


def frequent_words(count: int) -> np.ndarray:
    return np.array([word for word, _ in SpellChecker().word_frequency.dictionary.most_common(count)])


def coreference(number: int, name_pairs: int = 40) -> pd.DataFrame:
    """One source's answers for 38 verbs. The interaction grows with `number`, from none."""
    random = np.random.default_rng(number)
    data = crossed(verb=range(38), con=SIDES, order=SIDES, names=range(name_pairs))
    data["cls"] = data["verb"] % 2 - 0.5
    within = np.column_stack([np.ones(len(data)), data["con"], data["order"], data["con"] * data["order"]])
    by_verb = random.normal([-0.6, 0.3, 0.5, 0], [0.6, 0.6, 0.3, 0.1], (38, 4))[data["verb"]]
    log_odds = 0.3 * number * data["cls"] * data["con"] + (by_verb * within).sum(axis=1)
    data["y"] = random.binomial(1, expit(log_odds))
    return data.assign(
        source=f"model {number}",
        verb="verb" + data["verb"].astype(str),
        verb_class=np.where(data["cls"] > 0, "se", "es"),
        connective=np.where(data["con"] > 0, "because", "and so"),
        subject_gender=np.where(data["order"] > 0, "f", "m"),
        referent=np.where(data["y"], "subject", "object"),
    )


def continuation(times: int) -> pd.DataFrame:
    return pd.concat(coreference(number, 40 * times) for number in (2, 5, 8))


def similarity(times: int) -> pd.DataFrame:
    """More pairs, which cost more than more repetitions do."""
    random, stimuli = np.random.default_rng(1), range(round(25 * times**0.5))
    data = crossed(source=SOURCES, participant=range(10), a=stimuli, b=stimuli).query("a < b")
    places = random.normal(size=len(stimuli))
    closeness = 1 - abs(places[data["a"]] - places[data["b"]]) + random.normal(size=len(data))
    return data.assign(rating=expit(closeness).round(1))


def naming(times: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    data = crossed(source=SOURCES, participant=range(10 * times), stimulus=range(330))
    terms = np.round(data["stimulus"] / 22 + random.normal(scale=0.5, size=len(data))).astype(int) % 15
    return data.assign(label="term" + terms.astype(str))


def affordance(times: int) -> pd.DataFrame:
    random, objects = np.random.default_rng(1), built_in_objects()
    data = crossed(
        source=SOURCES, participant=range(100 * times), place=range(len(objects)), action=range(14)
    )
    is_large = (objects["size_rank"].to_numpy() > 4).astype(int)
    log_odds = random.normal(size=(2, 14))[is_large] * 2 + random.normal(size=(len(objects), 14))
    afforded = random.binomial(1, expit(log_odds[data["place"], data["action"]]))
    return data.assign(object=objects.index[data.pop("place")], afforded=afforded)


def fluency(times: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    data = crossed(source=SOURCES, participant=range(141 * times), position=range(1, 36))
    words = random.permutation(built_in_scheme().spellings)
    return data.assign(category="animals", word=words[zipf(random, len(words), len(data))])


def association(times: int) -> pd.DataFrame:
    random, kinds = np.random.default_rng(1), 5000
    cues = [f"cue{number}" for number in range(10)]
    data = crossed(source=SOURCES, participant=range(200 * times), cue=cues, place=range(3))
    words = frequent_words(kinds)
    chosen = zipf(random, kinds, len(data))
    valence = np.clip(np.round(random.normal(random.normal(3.4, 0.7, kinds)[chosen], 0.8)), 1, 5)
    return data.drop(columns="place").assign(word=words[chosen], valence=valence)


def experiment(times: int) -> pd.DataFrame:
    """24 items in four conditions: 40 people in a Latin square, and 10 repetitions of a model."""
    random = np.random.default_rng(1)
    people = crossed(source=["human"], participant=range(40 * times), item=range(24))
    people["cell"] = (people["participant"] + people["item"]) % 4
    model = crossed(source=["first"], participant=range(10 * times), item=range(24), cell=range(4))
    data = pd.concat([people, model], ignore_index=True)
    own = random.normal(scale=0.5, size=(24, 4))[data["item"], data["cell"]]
    own += random.normal(scale=0.5, size=(40 * times, 4))[data["participant"], data["cell"]]
    rating = np.clip(np.round(random.normal(3 + 0.5 * data["cell"] + own)), 1, 7)
    return data.assign(voice=data["cell"] // 2, sense=data.pop("cell") % 2, response=rating)


def norms(times: int) -> pd.DataFrame:
    random, count = np.random.default_rng(1), 1000 * times
    data = crossed(source=SOURCES, participant=range(10), item=range(count))
    means = random.normal(4, 1, count)
    return data.assign(response=np.clip(np.round(random.normal(means[data["item"]])), 1, 7))


def questionnaire_key() -> pd.DataFrame:
    """Two subscales of ten items each."""
    items = [f"q{number}" for number in range(20)]
    return pd.DataFrame({"item": items, "subscale": np.repeat(["first", "second"], 10), "reverse": "no"})


def questionnaire(times: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    data = crossed(source=SOURCES, participant=range(500 * times), item=questionnaire_key()["item"])
    traits = random.normal(3, 0.7, len(data) // 10).repeat(10)
    return data.assign(response=np.clip(np.round(random.normal(traits)), 1, 5))


def triplets(times: int) -> pd.DataFrame:
    """Random triplets of 200 stimuli on a line. The odd one is the farthest from their middle."""
    random, count = np.random.default_rng(1), 10_000 * times
    data = crossed(source=SOURCES, triplet=range(count))
    shown = random.random((count, 200)).argsort(axis=1)[data.pop("triplet"), :3]
    seen = random.normal(shown, 20)
    odd = abs(seen - seen.mean(axis=1, keepdims=True)).argmax(axis=1)
    labels = np.char.add("thing", shown.astype(str))
    data[["a", "b", "c"]] = labels
    return data.assign(choice=labels[data.index, odd])


def minimal_pairs(times: int) -> pd.DataFrame:
    random, count = np.random.default_rng(1), 1000 * times
    data = crossed(source=SOURCES, participant=range(5), item=range(count))
    ease = random.normal(1.5, 1, count)
    correct = random.binomial(1, expit(ease[data["item"]]))
    return data.assign(phenomenon="phenomenon" + (data["item"] % 10).astype(str), correct=correct)


def reading(times: int) -> pd.DataFrame:
    """20 people read texts of 100 words."""
    random = np.random.default_rng(1)
    words = crossed(text=range(4 * times), position=range(1, 101))
    words["word"] = frequent_words(5000)[zipf(random, 5000, len(words))]
    words["surprisal"] = random.gamma(2, 3, len(words))
    data = crossed(participant=range(20)).merge(words, how="cross")
    speeds = random.normal(250, 30, 20)[data["participant"]]
    return data.assign(rt=np.round(random.normal(speeds + 3 * data["surprisal"], 40)))


def two_step(times: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    data = crossed(source=SOURCES, participant=range(50 * times), trial=range(1, 201))
    return data.assign(
        choice=random.choice(["left", "right"], len(data)),
        transition=random.choice(["common", "rare"], len(data), p=[0.7, 0.3]),
        reward=random.integers(0, 2, len(data)),
    )


def horizon(times: int) -> pd.DataFrame:
    """Every other game ends after one free choice. One to three of the forced trials go left."""
    random = np.random.default_rng(1)
    games = crossed(source=SOURCES, participant=range(20 * times), game=range(80))
    games["mean_left"] = random.choice([40, 60], len(games))
    games["mean_right"] = games["mean_left"] + random.choice([-20, -8, -4, 4, 8, 20], len(games))
    games["forced_left"] = random.integers(1, 4, len(games))
    data = games.merge(crossed(trial=range(1, 11)), how="cross").query("trial <= 5 or game % 2 == 0")
    prefers_left = random.normal(data["mean_left"] - data["mean_right"], 15) > 0
    is_left = np.where(data["trial"] <= 4, data["trial"] <= data.pop("forced_left"), prefers_left)
    means = np.where(is_left, data["mean_left"], data["mean_right"])
    return data.assign(choice=np.where(is_left, "left", "right"), reward=np.round(random.normal(means, 8)))


def game(times: int) -> pd.DataFrame:
    """Pairs play ten rounds of a prisoner's dilemma."""
    random = np.random.default_rng(1)
    data = crossed(source=SOURCES, participant=range(200 * times), round=range(1, 11))
    actions = random.choice(["cooperate", "defect"], len(data))
    return data.assign(game="prisoners-dilemma", match=data["participant"] // 2, action=actions)
