"""Adds up the JUnit reports in a folder, and prints `N passed, N failed, N skipped`.

Usage: totals.py FOLDER FAILED_STEPS. Steps that failed outside any test count as failures.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcomes(case: ElementTree.Element) -> Counter[str]:
    """A pytest case is one test; a CTest case is a cmocka program, which lists its own."""
    output = case.findtext("system-out", "")
    started, passed = output.count("[ RUN      ]"), output.count("[       OK ]")
    if case.find("failure") is not None or case.find("error") is not None:
        return Counter(passed=passed, failed=max(1, started - passed))
    if case.find("skipped") is not None:
        return Counter(skipped=1)
    return Counter(passed=passed, skipped=started - passed) if started else Counter(passed=1)


def main() -> int:
    total: Counter[str] = Counter()
    for report in Path(sys.argv[1]).glob("*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            total += outcomes(case)
    failed = max(total["failed"], int(sys.argv[2]))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {failed} failed{skipped}")
    return 1 if failed or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
