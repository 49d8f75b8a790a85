"""The fenced blocks of a page of the manual."""

import re
from dataclasses import dataclass

BLOCK = re.compile(
    r"^<!-- setup (?P<hidden>\w+)\n(?P<setup>.*?)^-->$"
    r"|(?:^<!-- (?P<note>untested|from): (?P<about>[^\n]*) -->\n)?^```(?P<language>\w*)\n(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Sample:
    language: str
    code: str
    copied_from: str | None = None


def samples(page):
    for block in BLOCK.finditer(page.read_text()):
        if block["hidden"]:
            yield Sample(block["hidden"], block["setup"])
        elif block["note"] != "untested":
            yield Sample(block["language"], block["code"], block["about"])
