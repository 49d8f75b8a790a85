"""Rewrites a README's links so that they work away from the repository, as on a package's page.

python packaging/absolute_links.py README.md REPOSITORY_URL COMMIT
"""

import re
import sys
from pathlib import Path

RELATIVE = re.compile(r"(!?)(\[[^\]\n]*\])\((?![a-z]+:|#)([^)\s]+)\)")


def absolute(text: str, repository: str, commit: str) -> str:
    """An image needs the file itself, and a link the page that shows it."""
    return RELATIVE.sub(lambda m: f"{m[1]}{m[2]}({repository}/{'raw' if m[1] else 'blob'}/{commit}/{m[3]})", text)


if __name__ == "__main__":
    readme = Path(sys.argv[1])
    readme.write_text(absolute(readme.read_text(), *sys.argv[2:]))
