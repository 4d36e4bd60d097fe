"""The README and docs/, whose links are written for the repository, as pages of the site."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

from api import C_NAME, header_url
from markdown import Extension, Markdown
from markdown.treeprocessors import Treeprocessor

TOP = Path(__file__).parent.parent
LINK = re.compile(r"\]\(([^)\s]+)\)")


def target_of(link: str, source: str) -> str | None:
    """The path from the top of the repository that a link in `source` leads to, if it has one."""
    parts = urlsplit(link)
    if parts.scheme or not parts.path:
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(source), parts.path))
    return path if not path.startswith(("..", "/")) and (TOP / path).exists() else None


def page_of(path: str) -> str:
    """What MkDocs calls the page for a path of the repository."""
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    if path.startswith("include/tfops/"):
        return header_url(posixpath.basename(path)).removesuffix(".html") + ".md"
    if path == "include/tfops":
        return "header/index.md"
    # MkDocs leaves out names that start with a dot, and takes a README for its folder's index.
    return f"source/{path.replace('.', '_')}{'_' if path.endswith('README') else ''}.md"


class Manual:
    """Every page of docs/, and all else in the repository that the pages link to."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}  # of the Markdown pages, by path
        self.files: set[str] = set()  # the other files, and folders
        self.add("README.md")
        listed = LINK.findall(self.texts["README.md"].partition("\n## Manual")[2])
        others = sorted(str(path.relative_to(TOP)) for path in TOP.glob("docs/**/*.md"))
        for path in others:
            self.add(path)
        paths = ["README.md", *(target_of(link, "README.md") for link in listed), *others]
        self.order = [path for path in dict.fromkeys(paths) if path and path in self.texts]

        self.mentions: dict[str, list[str]] = defaultdict(list)
        for path in self.order:
            for name in set(C_NAME.findall(self.texts[path])):
                self.mentions[name].append(path)

    def add(self, path: str) -> None:
        if path in self.texts or path in self.files:
            return
        if path.endswith(".md"):
            text = (TOP / path).read_text()
            self.texts[path] = re.sub(r"^<!--.*-->$", "", text, flags=re.MULTILINE)
            for target in filter(None, (target_of(link, path) for link in LINK.findall(text))):
                self.add(target)
        elif page_of(path).startswith("source/"):
            self.files.add(path)
            for item in folder_items(path):
                self.add(item)

    def title(self, path: str) -> str:
        heading = re.search(r"^# (.+)", self.texts[path], re.MULTILINE)
        return heading[1].replace("`", "") if heading else path


def folder_items(path: str) -> list[str]:
    """The sources in a folder, and none for a file."""
    kinds = {".c", ".cc", ".h", ".py", ".md", ".sh", ".txt", ".cmake"}
    return sorted(f"{path}/{item.name}" for item in (TOP / path).glob("*") if item.suffix in kinds)


class RepositoryLinks(Treeprocessor):  # type: ignore[misc]
    """Points links at the site's pages. MkDocs then checks them, and any that was left alone."""

    source = ""  # the path of the page that is being read

    def run(self, root: Element) -> None:
        folder = posixpath.dirname(page_of(self.source))
        for tag, key in ("a", "href"), ("img", "src"):
            for element in root.iter(tag):
                link = element.get(key, "")
                if target := target_of(link, self.source):
                    page = posixpath.relpath(page_of(target), folder or ".")
                    element.set(key, urlsplit(link)._replace(path=page).geturl())


class ManualMarkdown(Extension):  # type: ignore[misc]
    """Adds the links, and takes raw HTML out of the language so that <op> stays text."""

    def __init__(self) -> None:
        super().__init__()
        self.links = RepositoryLinks()

    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.deregister("html_block")
        md.inlinePatterns.deregister("html")
        md.treeprocessors.register(self.links, "repository_links", 1)
