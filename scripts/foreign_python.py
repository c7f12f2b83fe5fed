"""Unpacks conda-forge's Python for another system, whose headers and libraries a build needs.

Usage: foreign_python.py PLATFORM FOLDER, with a platform such as win-64 or osx-arm64.
"""

import asyncio
import sys

import rattler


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
    await rattler.install(records, folder, platform=rattler.Platform(platform), show_progress=False)


if __name__ == "__main__":
    asyncio.run(unpack(*sys.argv[1:]))
