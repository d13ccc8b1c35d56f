"""Bootstrap intervals from 1,000 draws, beside `boot` with a plain statistic."""

from collections.abc import Iterator

from measuring import in_r
from rows import Row, check_same, faster

WORK = {
    "repetitions": "*r* of 300 pairs, resampling 10 repetitions, as in the paper",
    "stimuli": "*r* of 300 pairs, resampling their 25 stimuli",
    "rows": "*r* of two columns by `bootstrap_ci`, resampling 300 rows",
    "ari": "Adjusted Rand index of 330 chips, resampling 10 and 20 answers to each",
}


def run() -> Iterator[Row]:
    for name, work in WORK.items():
        ours, theirs = (in_r("bootstrap.R", name, side) for side in ("pystim", "boot"))
        # The resamples' mean and SD agree within their random error, which is about a twentieth of the SD.
        check_same(ours, theirs, within=0.2 * theirs.answer[1])
        yield faster(work, ours, "boot", theirs, 10)
