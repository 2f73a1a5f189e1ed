"""check_pages.py ROOT OUTPUT: checks the manual's links, and writes its opening programs to OUTPUT.

If a page's first code block is C++, it must be a complete program. Each program gets a namespace in
one source file, so that HMR's headers are parsed only once. There `main` is an ordinary function,
so compile the file with -Wno-return-type.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
INCLUDE = re.compile(r"^#include .*$", re.M)
# tutorial.test runs the programs of these pages.
NOT_COMPILED = {"README.md", "tutorial.md"}


def prose_of(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\(([^():]+)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{page}: the link to {link} does not resolve"


def main(root: Path, output: Path) -> None:
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    errors = [error for page in pages for error in broken_links(page)]
    includes: set[str] = set()
    programs = []
    for page in pages:
        block = CODE_BLOCK.search(page.read_text())
        if page.name in NOT_COMPILED or block is None or block[1] != "cpp":
            continue
        if "int main(" not in block[2]:
            errors.append(f"{page}: the first code block is not a complete program")
        includes.update(INCLUDE.findall(block[2]))
        name = page.stem.replace("-", "_") + "_md"
        programs.append(f"namespace {name} {{\n{INCLUDE.sub('', block[2])}}}\n")
    if not programs:
        errors.append("no page opens with a program")
    output.write_text("\n".join([*sorted(includes), *programs]))
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
