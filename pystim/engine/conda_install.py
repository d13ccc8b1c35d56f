"""Put conda-forge packages into a folder: `python conda_install.py install|unpack FOLDER SPEC...`.

`install` makes an environment. `unpack` takes the files of one package, without what it depends on.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
import rattler.package_streaming

CHANNELS = ["conda-forge"]


async def install(folder: str, specs: list[str]) -> None:
    records = await rattler.solve(CHANNELS, specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, execute_link_scripts=False, show_progress=False)


async def unpack(folder: str, specs: list[str]) -> None:
    found = await rattler.Gateway().query(list(CHANNELS), ["noarch"], list(specs), recursive=False)
    record = max((record for channel in found for record in channel), key=lambda record: record.build_number)
    await rattler.package_streaming.download_and_extract(
        rattler.Client(), record.url, Path(folder), record.sha256
    )


if __name__ == "__main__":
    try:
        asyncio.run({"install": install, "unpack": unpack}[sys.argv[1]](sys.argv[2], sys.argv[3:]))
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
    # rattler's threads can crash Python's orderly shutdown, which would pass for a failed install.
    os._exit(0)
