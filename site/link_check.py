"""Checks the finished site: each link has its page and anchor, and nothing loads from outside."""

import html
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

TAG = re.compile(r"<(\w+) ([^>]*)>")
ATTRIBUTE = re.compile(r'\b(id|href|src|action)="([^"]*)"')


def faults(site: Path, search_urls: Iterable[str]) -> Iterator[str]:
    places = {str(path.relative_to(site)) for path in site.rglob("*") if path.is_file()}
    links = dict.fromkeys(search_urls, "the search")
    for page in [path for path in places if path.endswith(".html")]:
        for tag, attributes in set(TAG.findall((site / page).read_text())):
            for key, value in ATTRIBUTE.findall(attributes):
                if key == "id":
                    places.add(f"{page}#{html.unescape(value)}")
                elif not re.match(r"\w+:|//", value):
                    links[resolve(unquote(html.unescape(value)), page)] = page
                elif tag != "a" and not value.startswith("data:"):
                    yield f"{page} loads {value} from outside the site"
    for link, page in links.items():
        if link not in places:
            yield f"{page} links to {link}, which is not there"


def resolve(link: str, page: str) -> str:
    if link.startswith("#"):
        return page + link
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), link))
