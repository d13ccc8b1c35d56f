"""Throughput and memory of `pystim elicit` against a server on loopback, beside a bare client."""

import asyncio
import json
import multiprocessing
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path

import openai

CONCURRENCY, LATENCY = 32, 0.2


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


def elicit(url: str, requests: int, latency: float) -> tuple[float, float, float]:
    """Requests a second between the first and last reply, the command's seconds, and its peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(
            f'paradigm = "similarity"\nrepetitions = {requests // 10}\n'
            '[design]\nstimuli = ["a", "b", "c", "d", "e"]\n'
            f'[[models]]\nid = "openai:{latency}"\nbase_url = "{url}"\nserver = "vllm"\n'
            f"concurrency = {CONCURRENCY}\n"
        )
        command = [sys.executable, "-m", "pystim", "elicit", "study.toml", "--out", "run"]
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        with closing(sqlite3.connect(Path(folder, "run", "run.sqlite"))) as run:
            count, first, last = run.execute("SELECT count(*), min(time), max(time) FROM replies").fetchone()
    assert status == 0 and count == requests
    asking = (datetime.fromisoformat(last) - datetime.fromisoformat(first)).total_seconds()
    return (count - 1) / asking, seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def bare_client(url: str, requests: int) -> float:
    client = openai.OpenAI(base_url=url, api_key="none")

    def ask(_: int) -> None:
        client.chat.completions.create(model=str(LATENCY), messages=[{"role": "user", "content": "?"}])

    ask(0)
    started = time.perf_counter()
    with ThreadPoolExecutor(CONCURRENCY) as threads:
        list(threads.map(ask, range(requests)))
    return requests / (time.perf_counter() - started)


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
    url, limit = f"http://127.0.0.1:{listener.getsockname()[1]}/v1", CONCURRENCY / LATENCY
    rate, seconds, _ = elicit(url, 4800, LATENCY)
    print(f"{CONCURRENCY} in flight at {LATENCY * 1000:.0f} ms allow {limit:.0f} requests a second.")
    print(
        f"pystim: {rate / limit:.1%} of that ({4800 / seconds / limit:.1%} with the command's start and end)"
    )
    print(f"The openai library in threads, storing nothing: {bare_client(url, 4800) / limit:.1%}")
    for requests in (10_000, 100_000):
        rate, _, megabytes = elicit(url, requests, 0)
        print(f"{requests:,} requests with no latency: {rate:.0f} a second, {megabytes:.0f} MB at the peak")
