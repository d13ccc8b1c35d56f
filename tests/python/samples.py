"""Small inputs that several test files use."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from pystim.paradigms.experiment.task import ExperimentTask, Settings
from pystim.tasks.trials import Participant

LABELS = ["salt", "sugar", "lemon", "café", "001", "NA", "mint"]
QUICK = {"permutations": 99, "draws": 100}


def distances(seed, labels=LABELS, noise=0.5):
    points = np.random.default_rng(0).normal(size=(len(labels), 2))
    points += np.random.default_rng(seed).normal(scale=noise, size=points.shape)
    return pd.DataFrame(np.linalg.norm(points[:, None] - points, axis=2).round(4), labels, labels)


def upper(matrix):
    return matrix.to_numpy()[np.triu_indices(len(matrix), 1)]


def ratings(source, seed, participants=1, labels=LABELS):
    a, b = np.triu_indices(len(labels), 1)
    names = np.array(labels)
    return pd.concat(
        pd.DataFrame(
            {
                "source": source,
                "participant": f"p{number}",
                "a": names[a],
                "b": names[b],
                "rating": (6 - upper(distances(100 * seed + number, labels))).round(2),
            }
        )
        for number in range(participants)
    ).reset_index(drop=True)


def reaction_times():
    random = np.random.default_rng(1)
    cells = [[f"p{i}" for i in range(12)], ["x", "y"], ["low", "mid", "top"]]
    data = pd.MultiIndex.from_product(cells, names=["participant", "a", "b"]).to_frame(index=False)
    person = data["participant"].str[1:].astype(int)
    spread = data["b"].map({"low": 5, "mid": 10, "top": 30})
    data["group"] = np.where(person < 5, "young", "old")
    data["rt"] = 500 + 30 * random.normal(size=12)[person] + spread * random.normal(size=len(data))
    data["rt"] += 25 * (data["a"] == "y") * (data["b"] == "top") + 20 * (person < 5) * (data["b"] == "mid")
    return data.round(2)


def pick(rows, **where):
    found = rows[(rows[list(where)] == pd.Series(where)).all(axis=1)]
    assert len(found) == 1, found
    return found.iloc[0]


def read_results(folder):
    return pd.read_csv(f"{folder}/results.csv", converters={"term": str, "subset": str})


def stored(folder, table="replies"):
    with closing(sqlite3.connect(Path(folder, "run.sqlite"))) as connection:
        return pd.read_sql(f"SELECT * FROM {table}", connection)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def peoples_questions(study, slot):
    """Those of an experiment, for the person in that slot."""
    (trial,) = ExperimentTask(study, Settings(consent="You may stop.")).for_person(
        Participant(1, slot + 1, slot)
    )
    return list(trial.script())
