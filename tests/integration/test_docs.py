"""The manual's relative links and their anchors resolve, and the README leads to every page."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))


def prose(page):
    """The page without its fenced code, in which `#` starts no heading and brackets make no link."""
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yields the file and the anchor, which may be empty, of each relative link."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


class Links(unittest.TestCase):
    def test_every_relative_link_resolves(self):
        for page in [README, ROOT / "CHANGELOG.md", *MANUAL]:
            for target, anchor in links(page):
                with self.subTest(page=str(page), target=str(target), anchor=anchor):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_links_to_every_page(self):
        self.assertTrue(MANUAL)
        self.assertEqual(set(MANUAL) - {target for target, _ in links(README)}, set())
