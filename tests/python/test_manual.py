"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_in(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_in(page, "python")], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, tmp_path):
    """Its Python is one script. Any blocks marked `sh` then run beside the files that it wrote."""
    script = "\n".join(blocks_in(page, "python"))
    (tmp_path / "page.py").write_text(script)
    commands = [f'epicycle() {{ "{sys.executable}" -m epicycle "$@"; }}', *blocks_in(page, "sh")]
    paths = os.pathsep.join(str(Path(path).resolve()) for path in sys.path)
    for line in [sys.executable, "page.py"], ["sh", "-ec", "\n".join(commands)]:
        subprocess.run(line, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}, check=True)


def anchors_in(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_in(target)
