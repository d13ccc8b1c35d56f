"""Throughput and memory of `pystim elicit` against a server on loopback, beside a bare client."""

import asyncio
import json
import multiprocessing
import shutil
import socket
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from measuring import PYSTIM, Side, in_python, timed, whole
from rows import Row, check_same, rounded, shown

CONCURRENCY, LATENCY, REQUESTS = 32, 0.2, 4800


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while head := (await reader.readuntil(b"\r\n\r\n")).lower():
            request = json.loads(await reader.readexactly(int(head.split(b"content-length:")[1].split()[0])))
            await asyncio.sleep(float(request["model"]))
            message = {"role": "assistant", "content": str(request.get("seed", 0) % 11 / 10)}
            body = json.dumps({"model": "m", "choices": [{"message": message, "finish_reason": "stop"}]})
            headers = f"content-type: application/json\r\ncontent-length: {len(body)}"
            writer.write(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{body}".encode())
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


def serve(listener: socket.socket) -> None:
    """Answers after as many seconds as the model's name says."""

    async def forever() -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(forever())


def elicit(url: str, requests: int, latency: float) -> tuple[Side, Side]:
    """The whole command, and the time from its first reply to its last."""
    shutil.rmtree("run", ignore_errors=True)
    Path("study.toml").write_text(
        f'paradigm = "similarity"\nrepetitions = {requests // 10}\n'
        '[design]\nstimuli = ["a", "b", "c", "d", "e"]\n'
        f'[[models]]\nid = "openai:{latency}"\nbase_url = "{url}"\nserver = "vllm"\n'
        f"concurrency = {CONCURRENCY}\n"
    )
    side = whole([*PYSTIM, "elicit", "study.toml", "--out", "run"])
    with closing(sqlite3.connect("run/run.sqlite")) as stored:
        count, first, last = stored.execute("SELECT count(*), min(time), max(time) FROM replies").fetchone()
    assert count == requests
    asking = (datetime.fromisoformat(last) - datetime.fromisoformat(first)).total_seconds()
    return replace(side, answer=count), replace(side, seconds=asking, answer=count)


def bare_client(url: str) -> tuple[float, int]:
    import openai

    client = openai.OpenAI(base_url=url, api_key="none")

    def ask(_: int) -> int:
        messages = [{"role": "user", "content": "?"}]
        return len(client.chat.completions.create(model=str(LATENCY), messages=messages).choices)

    ask(0)
    with ThreadPoolExecutor(CONCURRENCY) as threads:
        return timed(lambda: sum(threads.map(ask, range(REQUESTS))))


def run() -> Iterator[Row]:
    listener = socket.create_server(("127.0.0.1", 0))
    (server := multiprocessing.Process(target=serve, args=(listener,), daemon=True)).start()
    url, least_seconds = f"http://127.0.0.1:{listener.getsockname()[1]}/v1", REQUESTS * LATENCY / CONCURRENCY
    (command, asking), bare = elicit(url, REQUESTS, LATENCY), in_python(bare_client, url)
    check_same(command, bare)
    for work, ours, peer in (
        (
            "4,800 requests, 32 in flight at 200 ms",
            asking,
            f"`openai` in threads, storing nothing: {shown(bare)}",
        ),
        ("The same, with the command's start and end", command, ""),
    ):
        share = least_seconds / ours.seconds
        yield Row(work, shown(ours), peer, f"{share:.1%} of the limit", "90%", share >= 0.9)
    small, large = (elicit(url, requests, 0)[0] for requests in (10_000, 100_000))
    server.terminate()
    growth = large.megabytes / small.megabytes
    ratio, peer = f"{rounded(growth)}× the memory", f"a tenth: {shown(small)}"
    yield Row("100,000 requests with no latency", shown(large), peer, ratio, "flat memory", growth < 1.1)
