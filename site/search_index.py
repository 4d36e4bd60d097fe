"""The table that theme/search.js looks in. It is a script, since file:// allows no fetch."""

import html
import json
import re
from collections.abc import Iterator

from api import Api, Json, header_url, op_url
from markup import first_sentence


def declaration_of(name: str, entry: Json) -> str:
    """A call on one line, and for any other name its header."""
    call = re.search(rf"^\w.*\b{name}\([^;]*", entry["section"]["declaration"], re.MULTILINE)
    return " ".join(call[0].split()) if call else f"<tfops/{entry['header']}>"


def api_entries(api: Api) -> Iterator[Json]:
    """Each has a name, a kind, a URL and a text. Some also have a C name, or a line of code."""
    about = {}
    for op in api.ops.values():
        about[op["function"]] = text = op.get("deprecated") or op.get("summary", "")
        url = op_url(op["op"])
        yield {"name": op["op"], "kind": "op", "url": url, "text": text, "c": op["function"]}
    for name, entry in api.declared.items():
        about[name] = text = " ".join(entry["section"]["comment"].replace("`", "").split())
        if not (name.endswith("_with") and name.removesuffix("_with") in api.declared):
            url, code = api.urls[name], declaration_of(name, entry)
            yield {"name": name, "kind": entry["kind"], "url": url, "text": text, "code": code}
    for row in api.python:
        c_name = row["c_name"]
        url, text = api.urls[c_name], row["note"] or first_sentence(about[c_name])
        yield {"name": row["name"], "kind": "python", "url": url, "text": text, "c": c_name}
    for header in api.headers:
        url, text = header_url(header["name"]), " ".join(header["about"].split())
        yield {"name": header["name"], "kind": "header", "url": url, "text": text}


def plain(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def manual_entries(title: str, url: str, content: str) -> Iterator[Json]:
    """One for each heading, with the text under it."""
    parts = re.split(r'<h(\d) id="([^"]*)">(.*?)</h\d>', content)[1:]
    for level, anchor, heading, body in zip(*(parts[i::4] for i in range(4)), strict=True):
        name = title if level == "1" else f"{title}: {plain(heading)}"
        yield {"name": name, "kind": "manual", "url": f"{url}#{anchor}", "text": plain(body)}


def script(entries: list[Json]) -> str:
    return f"const ENTRIES = {json.dumps(entries, separators=(',', ':'))};\n"
