"""Each paradigm's analysis of a file of its usual size, and of ten times that."""

from collections.abc import Iterator

import simulated
from measuring import in_python, timed
from rows import Row, grown

import pystim

# What there is more of, and the options.
KINDS = {
    "affordance": ("participants", {}),
    "association": ("participants", {}),
    "continuation": ("names", {}),
    "experiment": ("participants", {"factor": ["voice", "sense"]}),
    "fluency": ("lists", {}),
    "game": ("players", {}),
    "horizon": ("participants", {}),
    "minimal-pairs": ("pairs", {}),
    "naming": ("participants", {}),
    "norms": ("items", {}),
    "questionnaire": ("participants", {"scale": "1,5", "key": "key.csv"}),
    "reading": ("texts", {"surprisal": ["surprisal"]}),
    "similarity": ("pairs", {}),
    "triplets": ("triplets", {}),
    "two-step": ("participants", {}),
}


def analysis(kind: str, times: int) -> tuple[float, int]:
    """With R started and everything loaded, as fixed costs would hide the growth."""
    pystim.analyze(kind, "1.csv", **KINDS[kind][1])
    return timed(lambda: len(pystim.analyze(kind, f"{times}.csv", **KINDS[kind][1]).trials))


def run() -> Iterator[Row]:
    simulated.questionnaire_key().to_csv("key.csv", index=False)
    for kind, (what, _) in KINDS.items():
        sizes = []
        for times in (10, 1):
            data = getattr(simulated, kind.replace("-", "_"))(times)
            data.to_csv(f"{times}.csv", index=False)
            sizes.append(len(data))
        large, small = in_python(analysis, kind, 10), in_python(analysis, kind, 1)
        assert [large.answer, small.answer] == sizes
        yield grown(f"`{kind}` with ten times the {what}, {large.answer:,} rows", large, small)
