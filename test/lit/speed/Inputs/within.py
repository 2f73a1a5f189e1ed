"""within.py PROGRAM JOB=LIMIT...: fails unless each job's instructions per record keep to that."""

import os
import re
import subprocess
import sys

# A vectorized lambda times a few groups of records both ways, and keeps the faster way. If the
# process is interrupted just then, it may choose wrongly, so a job that misses is run again.
ATTEMPTS = 3


def instructions_per_record(program: str, job: str) -> float:
    options = ["--toggle-collect=*::run_avx2(*", f"--callgrind-out-file={program}.counts"]
    done = subprocess.run(
        ["valgrind", "--tool=callgrind", *options, program, job],
        env={**os.environ, "HMR_THREADS": "1", "HMR_CPU_VARIANT": "avx2"},
        capture_output=True,
        text=True,
        check=True,
    )
    count = int(re.findall(r"Collected : (\d+)", done.stderr)[0]) / int(done.stdout)
    print(f"{job}: {count:.1f} instructions for a record")
    return count


program, *limits = sys.argv[1:]
missed = [
    f"{job} is not within its limit of {limit}"
    for job, limit in (each.split("=") for each in limits)
    if not any(0 < instructions_per_record(program, job) <= float(limit) for _ in range(ATTEMPTS))
]
sys.exit("\n".join(missed) or None)
