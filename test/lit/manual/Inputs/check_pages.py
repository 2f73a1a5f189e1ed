"""check_pages.py ROOT OUTPUT: checks the manual, and writes its opening programs to OUTPUT.

Links must resolve, and excerpts must equal their files.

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
# A block after such a comment is an excerpt of that file.
EXCERPT = re.compile(r"^<!-- (\S+) -->\n```cpp\n(.*?)^```", re.M | re.S)
# tutorial.test runs the programs of the first two pages, and the third has only excerpts.
NOT_COMPILED = {"README.md", "tutorial.md", "extending.md"}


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


def stale_excerpts(root: Path, page: Path) -> Iterator[str]:
    for path, code in EXCERPT.findall(page.read_text()):
        if code not in (root / path).read_text():
            yield f"{page}: the excerpt of {path} differs from that file"


def main(root: Path, output: Path) -> None:
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    errors = [error for page in pages for error in broken_links(page)]
    errors += [error for page in pages for error in stale_excerpts(root, page)]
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
