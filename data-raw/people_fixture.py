"""Store the answers of two scripted participants as tests/python/run_format_1/people.sql."""

import contextlib
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests" / "python"
sys.path.insert(0, str(TESTS))
from collecting import Collector, Participant  # noqa: E402

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    with Collector("fluency", "", 'tasks = ["list", "pair"]\npartners = "person"\nseconds = 2') as server:
        people = [Participant(server), Participant(server)]
        for person in people:
            person.answer(True, part=-1)
        people[0].answer("cat", part=1, ms=100)
        people[0].answer("owl", part=2, ms=300)
        time.sleep(2)
        for person in people:
            person.answer(True)
            person.answer(True, part=-1)
        for person in people:
            person.wait_for(lambda own: own["phase"] == "playing")
        people.sort(key=lambda person: not person.view["round"]["my_turn"])
        for part, (person, word) in enumerate(zip(people, ("cow", "pig"), strict=True), start=1):
            person.answer(word, part=part)
        people[0].wait_for(lambda own: own["phase"] == "over")
    connection = sqlite3.connect("run/people.sqlite")
    connection.execute("DELETE FROM settings WHERE name = 'secret'")
    lines = [*connection.iterdump(), "PRAGMA user_version = 1;"]
(TESTS / "run_format_1" / "people.sql").write_text("\n".join(lines) + "\n")
