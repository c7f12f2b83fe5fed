"""What a compiled program relies on in libcatenc.so, as libabigail records and compares it.

Usage: binary_interface.py VERSION LIBRARY INCLUDE_FOLDER, which records a release.

abidiff reads types from debugging information, and one more build of the library would be slow. So
the soname and the symbols come from the library as it is, and the types from a probe that has a
pointer to each function of the headers. The compiler holds the library to those same headers.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
# Callers compile these in, as the sizes of their buffers.
SIZES = ("CATENC_KEY_BUFFER",)


def build_probe(include, folder):
    headers = sorted(Path(include).glob("catenc/*.h"))
    text = "".join(header.read_text() for header in headers)
    lines = [f"#include <catenc/{header.name}>" for header in headers]
    for name in re.findall(r"^CATENC_API [^(]*\b(catenc_\w+)\(", text, re.MULTILINE):
        lines.append(f"__typeof__({name}) *type_of_{name};")
    lines += [f"char size_of_{name}[{name}];" for name in SIZES]
    (folder / "probe.c").write_text("\n".join(lines) + "\n")
    command = ["cc", "-g", "-shared", "-fPIC", "-I", Path(include).resolve(), "probe.c"]
    subprocess.run([*command, "-o", "probe.so"], cwd=folder, check=True)
    return folder / "probe.so"


def breaks(record, library):
    """abidiff's report, or "" if the library only adds to what was recorded."""
    command = ["abidiff", "--no-added-syms", "--no-architecture", record, library]
    result = subprocess.run(command, capture_output=True, text=True)
    return (
        f"status {result.returncode}\n{result.stdout}{result.stderr}" if result.returncode else ""
    )


def record_release(version, library, include):
    (HERE / version).mkdir()
    brief = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-elf-needed"]
    with tempfile.TemporaryDirectory() as scratch:
        stripped = Path(scratch) / "stripped.so"
        subprocess.run(["strip", "-o", stripped, library], check=True)
        for name, file in {
            "symbols": stripped,
            "types": build_probe(include, Path(scratch)),
        }.items():
            record = HERE / version / f"{name}.abi"
            subprocess.run(["abidw", *brief, "--out-file", record, file], check=True)


if __name__ == "__main__":
    record_release(*sys.argv[1:])
