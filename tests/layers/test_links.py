"""Every link of the manual leads to a file, and to a heading that it has."""
import re
import unittest

from harness import ROOT, TestCase


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))}


def broken_links(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    return [f"{page.name}: {target.name}#{anchor}" for target, anchor in targets if not target.exists() or (anchor and anchor not in anchors(target))]


class Links(TestCase):
    def test_the_manual(self):
        self.assertEqual([link for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] for link in broken_links(page)], [])

    def test_broken_ones_are_found(self):
        page = self.write("a.md", "# In C's terms\n[`a`](#in-cs-terms) [b](a.md#other) [c](b.md)\n")
        self.assertEqual(broken_links(page), ["a.md: a.md#other", "a.md: b.md#"])


if __name__ == "__main__":
    unittest.main()
