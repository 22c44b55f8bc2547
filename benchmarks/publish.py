"""Where results go: raw figures into results/, tables and pictures into the docs."""

import csv
import re
from pathlib import Path

from visualrl_agents.core.files import write_file
from visualrl_agents.studies.tables import Table

ROOT = Path(__file__).parent.parent
RESULTS, DOCS, RUNS = ROOT / "benchmarks/results", ROOT / "docs", ROOT / "runs"
PICTURES = DOCS / "pictures"


def read_rows(record: Path) -> list[dict[str, str]]:
    """The rows of a CSV file in `RESULTS`, or none if it is yet to be written."""
    return list(csv.DictReader(record.read_text("utf-8").splitlines())) if record.exists() else []


def publish(page: str, name: str, table: Table) -> None:
    """Print `table`, and put it between `<!-- name -->` and `<!-- end -->` on a page of the docs."""
    print(table.text(), flush=True)
    marked = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, found = marked.subn(lambda _: f"\n{table.markdown()}\n", (DOCS / page).read_text("utf-8"), count=1)
    if not found:
        raise ValueError(f"docs/{page} has no place for the table {name}")
    write_file(DOCS / page, text)
