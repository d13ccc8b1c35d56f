"""The largest inputs that pystim takes. They are checked before the memory for them is."""

from pystim.errors import PystimError

ROWS = 5_000_000
CELLS = 200_000_000
STIMULI = 2_000
TEXT_BYTES = 2_000_000_000
UNPACKED_BYTES = 1_000_000_000


def check_rows(count: int, name: str, columns: int = 1) -> None:
    if count > ROWS or count * columns > CELLS:
        what = f"{ROWS:,} rows" if count > ROWS else f"{CELLS:,} cells"
        raise PystimError(
            f"{name} has more than {what}, which is pystim's limit. Keep only the rows and columns that "
            "you need."
        )


def check_stimuli(count: int, name: str) -> None:
    if count > STIMULI:
        raise PystimError(
            f"{name} has {count:,} stimuli, and pystim's limit for a matrix is {STIMULI:,}. Analyze a "
            "part of them."
        )


def check_bytes(size: int, most: int, name: str, state: str = "") -> None:
    if size > most:
        raise PystimError(
            f"{name} takes more than {most / 1e9:g} GB{state}, which is pystim's limit. Keep only the rows "
            "and columns that you need, and save them as Parquet."
        )
