"""Lays a page out in headless Chromium, and asks it questions."""
import html
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

PROBE = """<script>addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)], box = node => node.getBoundingClientRect();
  const inside = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1 &&
                                   inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 2 && b.top < a.bottom - 2;
  const texts = all("svg text");
  const answer = {
    scrollsSideways: document.documentElement.scrollWidth > document.documentElement.clientWidth,
    clipped: all("svg text, svg circle, svg rect").filter(node => !inside(box(node), box(node.ownerSVGElement))).length,
    outOfBox: all(".part text").filter(node => !inside(box(node), box(node.parentNode.querySelector("rect")))).length,
    collisions: texts.filter(a => texts.some(b => a !== b && meet(box(a), box(b)))).length,
    fetched: performance.getEntriesByType("resource").length,
    ...(%s)
  };
  document.body.textContent = "ANSWER" + JSON.stringify(answer) + "END";
})</script>"""


def ask(page, questions="{}"):
    """`questions` is a JavaScript object, which may use all(selector) and box(node). Faults of layout are asserted."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.html")
        path.write_text(page + PROBE % questions)
        # Chromium's sandbox does not start for root, which CI may be.
        command = ["chromium", "--headless", *(["--no-sandbox"] if os.geteuid() == 0 else []), "--disable-gpu",
                   "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server",
                   f"--user-data-dir={folder}/profile", "--window-size=1280,900", "--dump-dom", path.as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    answer = json.loads(html.unescape(re.search(r"ANSWER(\{.*\})END", dom)[1]))
    faults = {key: value for key in ("scrollsSideways", "clipped", "outOfBox", "collisions", "fetched") if (value := answer.pop(key))}
    assert not faults, faults
    return answer
