"""Reading the manual's pages."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
DESIGN = CHECKOUT / "design"
EXAMPLES = DESIGN / "examples"
PAGES = [README, *sorted(DESIGN.rglob("*.md"))]

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return [body for kind, body in FENCED.findall(text_of(page)) if kind == language]


def file_name(block):
    """A block that is a whole file names it in a comment on its first line."""
    return block.partition("\n")[0].removeprefix("# ")


def files(page, language):
    return {file_name(block): block for block in blocks(page, language)}


def rows(page, starting):
    """The cells of each table row that starts that way."""
    lines = (line for line in text_of(page).splitlines() if line.startswith(f"| {starting}"))
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
