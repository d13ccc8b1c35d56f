"""Write the built-in stimuli of the similarity paradigm.

They are those of Marjieh et al. (2024), in the order of the matrices that they published.
"""

from pathlib import Path

import pandas as pd

OUT = Path(__file__).parents[1] / "pystim/paradigms/similarity/data/stimuli.csv"

NOTES = ["C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B"]
# Ekman's (1954) wavelengths in nm, and the hex codes that Marjieh et al. derived from them.
COLORS = {
    434: "#2800ff", 445: "#0028ff", 465: "#0092ff", 472: "#00b2ff", 490: "#00ffff",
    504: "#00ff61", 537: "#77ff00", 555: "#b3ff00", 584: "#fff200", 600: "#ffbe00",
    610: "#ff9b00", 628: "#ff5700", 651: "#ff0000", 674: "#ff0000",
}  # fmt: skip
CONSONANTS = "ptkfθsʃbdgvðzʒmn"
PLACES = {
    "bilabial": "pbm", "labiodental": "fv", "dental": "θð", "alveolar": "tdszn",
    "postalveolar": "ʃʒ", "velar": "kg",
}  # fmt: skip
TASTES = [
    "salt", "salt substitute", "MSG", "quinine", "acid", "sugar", "artificial sweetener",
    "salt-sugar", "acid-sugar", "quinine-sugar",
]  # fmt: skip
INSTRUMENTS = [
    "clarinet", "saxophone", "trumpet", "cello", "French horn", "oboe", "flute", "English horn",
    "bassoon", "trombone", "piano", "violin",
]  # fmt: skip


def stimulus(domain: str, label: object, **columns: object) -> dict[str, object]:
    return {"domain": domain, "label": label, "text": label, "shown": label} | columns


rows = [
    stimulus(
        "pitch", midi, text=f"{440 * 2 ** ((midi - 69) / 12):.2f} Hz",
        shown=f"{NOTES[midi % 12]}{midi // 12 - 1}", value=midi,
    )
    for midi in range(60, 85)
]  # fmt: skip
levels = [round(71.1 + step / 2, 1) for step in range(8)]
rows += [stimulus("loudness", level, text=f"{level} dB", value=level) for level in levels]
rows += [stimulus("color", nm, text=code, value=nm, color=code) for nm, code in COLORS.items()]
place_of = {sound: place for place, sounds in PLACES.items() for sound in sounds}
rows += [stimulus("consonants", sound, group=place_of[sound]) for sound in CONSONANTS]
rows += [stimulus("taste", taste) for taste in TASTES]
rows += [stimulus("timbre", instrument) for instrument in INSTRUMENTS]
pd.DataFrame(rows).to_csv(OUT, index=False, lineterminator="\n")
