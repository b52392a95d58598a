"""Imports every module, reads a workbook, and runs the given export's plant with a notification."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from plants import receiving

import cemcast
from cemcast.records.simulation import as_export, simulate

for module in pkgutil.walk_packages(cemcast.__path__, "cemcast."):
    import_module(module.name)

as_export(simulate(20)).to_excel("lab.xlsx", index=False)
assert len(cemcast.read_records("lab.xlsx")) == 20

with receiving() as hook:
    command = [Path(sys.executable).with_name("cemcast"), "run"]
    notifying = os.environ | {"CEMCAST_NOTIFY": hook.address}
    subprocess.run([*command, *sys.argv[1:]], env=notifying, check=True)
(message,) = hook.messages
assert "first model" in message, message
