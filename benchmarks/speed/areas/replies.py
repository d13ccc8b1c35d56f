"""Reading a long reply, and one of a tenth its length."""

from collections.abc import Iterator

from measuring import in_python, timed
from rows import Row, check_same, grown

from pystim.extend import read_choice, read_list, read_number

LENGTH = 200_000
LOOPS = {
    "digits": "1",
    "reasoning": "Step 2: some would say 3 or choose tea, but I am not sure.\n",
}


def reading(loop: str, length: int) -> tuple[float, float]:
    reply = LOOPS[loop] * (length // len(LOOPS[loop])) + "\n\nFinal answer: 5"

    def read() -> float:
        read_choice(reply, options=["tea", "coffee"])
        read_list(reply)
        return read_number(reply, low=1, high=7).value

    return timed(read, 5)


def run() -> Iterator[Row]:
    for loop in LOOPS:
        long, short = in_python(reading, loop, LENGTH), in_python(reading, loop, LENGTH // 10)
        check_same(long, short)
        yield grown(f"{LENGTH:,} characters of {loop}", long, short)
