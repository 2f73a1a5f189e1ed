"""one_message_each.py SOURCE: checks a compiler's output, on standard input, against SOURCE.

Each comment `// error: TEXT` asks for exactly one error on the line below it. With its notes, that
error must contain TEXT and have at most MOST_LINES lines. No other error may appear.
"""

import re
import sys
from pathlib import Path

MOST_LINES = 7  # Clang adds a line that counts the errors

source = Path(sys.argv[1])
wanted = {
    number + 1: comment[1]
    for number, line in enumerate(source.read_text().splitlines(), start=1)
    if (comment := re.search(r"// error: (.+)", line))
}
output = re.sub(r"^\d+ errors? generated\.\n", "", sys.stdin.read(), flags=re.MULTILINE)
faults = [] if wanted else ["the source expects no error"]
for message in filter(None, re.split(r"^(?=\S+ error: )", output, flags=re.MULTILINE)):
    place = re.match(rf"\S*{re.escape(source.name)}:(\d+):", message)
    text = wanted.pop(int(place[1]), None) if place else None
    if text is None:
        faults.append(f"this is not expected:\n{message}")
    elif text not in message:
        faults.append(f"this lacks '{text}':\n{message}")
    elif len(message.splitlines()) > MOST_LINES:
        faults.append(f"this is too long:\n{message}")
faults += [f"line {number} has no error" for number in wanted]
sys.exit("\n".join(faults) or None)
