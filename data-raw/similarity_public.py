"""Write the checksums of data:sensory-similarity, and the figures for people that come from it.

Needs a copy of the authors' repository under PYSTIM_DATA_DIR.
"""

import hashlib

import numpy as np
import pandas as pd

from pystim import settings
from pystim.paradigms.similarity import datasets, stimuli

# As printed in Marjieh et al. (2023), arXiv:2302.01308.
SPLIT_HALF = {"pitch": (0.90, 55), "consonants": (0.46, 64)}

root = settings.data_dir() / datasets.SENSORY_SIMILARITY.repository
lines = [f"{hashlib.sha256((root / f).read_bytes()).hexdigest()}  {f}\n" for f in datasets.files()]
(stimuli.DATA / "sensory-similarity.sha256").write_text("".join(lines))

rows = []
for domain in stimuli.domains():
    row = {"analysis": "published", "source": "human", "subset": domain}
    values = stimuli.built_in(domain)["value"].to_numpy()
    if not np.isnan(values).any():
        matrix = np.load(root / datasets.ROOT / "human-data" / f"{domain}_similarity.npy")
        a, b = np.triu_indices(len(values), 1)
        r = np.corrcoef(matrix[a, b], -np.abs(values[a] - values[b]))[0, 1]
        method = "Pearson r from the data of Marjieh et al. (2024); sign of distance reversed"
        own = {"reference": "physical distance", "term": "physical", "estimate": round(r, 6)}
        rows.append(row | own | {"n": len(a), "method": method})
    if domain in SPLIT_HALF:
        r, people = SPLIT_HALF[domain]
        method = "as printed in Marjieh et al. (2023)"
        rows.append(row | {"term": "split_half", "estimate": r, "n": people, "method": method})
pd.DataFrame(rows).to_csv(stimuli.DATA / "published.csv", index=False, lineterminator="\n")
