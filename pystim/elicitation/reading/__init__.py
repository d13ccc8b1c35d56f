"""Reading a model's reply as a number, a choice or a list. A doubtful one gets a status and no value."""

from pystim.elicitation.reading.choices import read_choice
from pystim.elicitation.reading.lists import read_list, read_word
from pystim.elicitation.reading.numbers import read_number
from pystim.elicitation.reading.status import Reading, Status, are_statuses, read_free_text

__all__ = [
    "Reading",
    "Status",
    "are_statuses",
    "read_choice",
    "read_free_text",
    "read_list",
    "read_number",
    "read_word",
]
