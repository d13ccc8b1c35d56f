"""`pystim analyze fmri`: from preprocessed runs to region estimates and group maps, on nilearn."""

from pystim.analyses.fmri.analyze import analyze
from pystim.analyses.fmri.layouts import find_runs
from pystim.analyses.fmri.options import Options
from pystim.paradigms import Analysis

ANALYSIS = Analysis(
    options=Options,
    columns=lambda _: ("participant", "bold", "events"),
    analyze=analyze,
    open=find_runs,
    inputs="a folder from fMRIPrep, a preprocessed run, or a table of participant, bold and events",
)
