"""Unpacks conda-forge's Python for another system, whose headers and libraries a build needs.

Usage: foreign_python.py PLATFORM FOLDER, with a platform such as win-64 or osx-arm64.
"""

import asyncio
import sys
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract


async def unpack(platform: str, folder: str) -> None:
    version, build = rattler.Version("14"), rattler.BuildString("0")  # any recent system will do
    records = await rattler.solve(
        ["conda-forge"],
        ["python=3.11"],
        platforms=[platform, "noarch"],
        virtual_packages=[
            rattler.GenericVirtualPackage(rattler.PackageName(name), version, build)
            for name in ("__osx", "__unix", "__win")
        ],
    )
    # Installing it would sign its programs, which only a Mac can do.
    (python,) = (record for record in records if record.name.normalized == "python")
    await download_and_extract(rattler.Client(), python.url, Path(folder), python.sha256)


if __name__ == "__main__":
    asyncio.run(unpack(*sys.argv[1:]))
