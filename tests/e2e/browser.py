"""Opens a page in headless Chromium, and tells what became of its elements."""

import html
import json
import re
import subprocess
from dataclasses import dataclass

# The report allows no script, so one in a page around it does the looking.
FRAME = """<iframe src="{name}" width="{width}" height="800"></iframe><pre></pre><script>
onload = () => {{
  const page = frames[0].document;
  const describe = (node) => {{
    const box = node.getBoundingClientRect();
    const style = frames[0].getComputedStyle(node);
    return {{tag: node.localName, classes: [...node.classList], text: node.textContent,
            attributes: Object.fromEntries([...node.attributes].map((a) => [a.name, a.value])),
            left: box.left, top: box.top, width: box.width, height: box.height,
            colour: node.ownerSVGElement ? style.fill : style.backgroundColor}};
  }};
  document.querySelector("pre").textContent = JSON.stringify({{
    elements: [...page.querySelectorAll("*")].map(describe),
    loads: frames[0].performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth}});
}};
</script>"""


@dataclass
class Element:
    tag: str
    classes: list
    text: str
    attributes: dict
    left: float
    top: float
    width: float
    height: float
    colour: str


class Page:
    def __init__(self, path, width=1100):
        frame = path.with_name("frame.html")
        frame.write_text(FRAME.format(name=path.name, width=width))
        options = "headless no-sandbox disable-gpu disable-background-networking dump-dom"
        options += " allow-file-access-from-files"
        words = [f"--{option}" for option in options.split()]
        words += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={path.parent}/profile"]
        done = subprocess.run(
            ["chromium", *words, frame], capture_output=True, text=True, timeout=120
        )
        seen = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", done.stdout, re.DOTALL)[1]))
        self.elements = [Element(**each) for each in seen["elements"]]
        self.loads, self.overflow = seen["loads"], seen["overflow"]

    def all(self, selector):
        """By "tag", "tag.class" or ".class"."""
        tag, *classes = selector.split(".")
        return [
            each
            for each in self.elements
            if tag in ("", each.tag) and set(classes) <= set(each.classes)
        ]

    def one(self, selector):
        (element,) = self.all(selector)
        return element
