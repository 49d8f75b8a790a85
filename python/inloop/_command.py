"""A wheel's `inloop` command, which lies inside the package because it must be near the library."""

import os
import sys

from ._installation import PACKAGE, environment_for_apply


def main() -> None:
    environment = environment_for_apply() if sys.argv[1:2] == ["apply"] else os.environ
    os.execve(PACKAGE / "bin" / "inloop", ["inloop", *sys.argv[1:]], environment)
