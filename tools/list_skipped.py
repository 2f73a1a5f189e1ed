"""list_skipped.py RESULTS: lists the tests that did not run, and fails if there are any.

RESULTS is CTest's JUnit file, with the whole output of each test. A test of GoogleTest or lit
counts as skipped only if none of CTest's tests ran it, since some cannot run under mpirun.
"""

import re
import sys
from xml.etree import ElementTree

COLOUR = re.compile(r"(\x1b|\[NON-XML-CHAR-0x1B\])\[[\d;]*m")
SKIPPED = re.compile(r"^(?:\[  SKIPPED \] (\S+\.\S+)|UNSUPPORTED: (.+) \(|skipped: (.+))", re.M)
PASSED = re.compile(r"^\[       OK \] (\S+)", re.M)


def skipped_tests(results: str) -> set[str]:
    skipped, passed = set(), set()
    for test in ElementTree.parse(results).iter("testcase"):
        if test.get("status") in {"notrun", "disabled"}:
            skipped.add(test.attrib["name"])
        output = COLOUR.sub("", test.findtext("system-out", ""))
        skipped |= {"".join(groups) for groups in SKIPPED.findall(output)}
        passed |= set(PASSED.findall(output))
    return skipped - passed


if __name__ == "__main__":
    sys.exit("\n".join(f"skipped: {name}" for name in sorted(skipped_tests(sys.argv[1]))) or None)
