"""A wheel's `inloop` command, which lies inside the package because it must be near the library."""

import os
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "bin" / "inloop"
    if not program.exists():
        print("inloop: this wheel was built without CLI11, nlohmann_json, indicators or miniz", file=sys.stderr)
        sys.exit(2)
    os.execv(program, ["inloop", *sys.argv[1:]])
