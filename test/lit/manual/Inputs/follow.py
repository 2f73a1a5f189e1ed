"""follow.py PAGE MPIRUN...: does in this folder what a page of the manual says.

A block of C++ or Python whose first comment is a file name is saved under it. In a console block,
each line after `$ ` is run, and must succeed and print the lines below it.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

page, launcher, *flags = sys.argv[1:]
# Kernels take long to compile, and the tests' own launcher runs anywhere.
prelude = f"""set -e -o pipefail
hmrc() {{ command hmrc --gpu=none -Wall -Werror "$@"; }}
mpirun() {{ command {shlex.join([launcher, *flags])} "$@"; }}
python() {{ command {shlex.quote(sys.executable)} "$@"; }}
"""
commands = 0
for language, text in re.findall(r"^```(\w+)\n(.*?)^```", Path(page).read_text(), re.M | re.S):
    if language in ("cpp", "python"):
        Path(re.match(r"(?://|#) (\w+\.\w+)\n", text)[1]).write_text(text)
    elif language == "console":
        for step in re.split(r"^\$ ", text, flags=re.M)[1:]:
            command, expected = step.split("\n", 1)
            printed = subprocess.check_output(["bash", "-c", prelude + command], text=True)
            assert printed == expected, f"{command} prints:\n{printed}"
            commands += 1
assert commands > 0
