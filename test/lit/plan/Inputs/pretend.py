"""pretend.py BUS CPU GPU: makes up rates, so that a plan does not depend on this host's.

It writes a calibration with a bus of BUS bytes a second, and gives the maps in profile.json these
seconds for a byte on a core and on a GPU.
"""

import json
import socket
import sys
from pathlib import Path

NAME = "HMR emulated GPU"
bus, cpu, gpu = map(float, sys.argv[1:])

rates = {
    "start_seconds": 0.25,
    "task_seconds": 4e-5,
    "bus_bytes_per_second": bus,
    "kernel_bytes_per_second": 1e12,
}
calibration = {"hmr_calibration": 1, "gpus": {NAME: rates}}
Path(f"{socket.gethostname()}.json").write_text(json.dumps(calibration))

profile = json.loads(Path("profile.json").read_text())
profile["gpu"] = NAME
for key, stage in profile["stages"].items():
    is_map = not key.startswith("a shuffle")
    stage["cpu_seconds_per_byte"] = cpu if is_map else 1e-9
    stage["gpu_seconds_per_byte"] = gpu if is_map else 1e-11
    stage["gpu_runs"] = 2
    stage["output_per_byte"] = 1e-8 if is_map else 1
Path("profile.json").write_text(json.dumps(profile))
