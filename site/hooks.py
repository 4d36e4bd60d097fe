"""What MkDocs calls while it builds the site. See docs/reference.md."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import link_check
import markup
import search_index
from api import Api, Json, family, header_url, op_url
from manual import TOP, Manual, ManualMarkdown, folder_items, page_of
from markupsafe import Markup, escape
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

API = Api(Path(os.environ["TFOPS_BUILD"]))
MANUAL = Manual()
MARKDOWN = ManualMarkdown()
SOURCES = {page_of(path): path for path in MANUAL.texts}
SEARCH_ENTRIES = list(search_index.api_entries(API))


def html_url(path: str) -> str:
    return page_of(path).removesuffix(".md") + ".html"


def template_pages() -> Iterator[tuple[str, str, str, Json]]:
    """The URL, title, template and values of each page that has no Markdown."""
    yield "search.html", "Search", "search", {}
    yield "op/index.html", "Ops", "ops", {}
    yield "header/index.html", "Headers", "headers", {}
    for name, op in API.ops.items():
        yield op_url(name), name, "op", {"op": op, "versions": API.families[family(name)]}
    for header in API.headers:
        name = header["name"]
        text = (TOP / "include/tfops" / name).read_text()
        yield header_url(name), name, "header", {"header": header, "text": text}
    for path in sorted(MANUAL.files):
        text = (TOP / path).read_text() if (TOP / path).is_file() else ""
        yield html_url(path), path, "source", {"text": text, "files": folder_items(path)}


PAGES = {
    url.removesuffix(".html") + ".md": {"title": title, "template": f"{template}.html", **values}
    for url, title, template, values in template_pages()
}


def on_config(config: MkDocsConfig) -> None:
    config.markdown_extensions.append(MARKDOWN)


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name in *SOURCES, *PAGES:
        if name not in files.src_uris:
            files.append(File.generated(config, name, content=""))
        elif not SOURCES.get(name, "").startswith("docs/"):
            raise PluginError(f"docs/{name} has the name of a page that the site makes")


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    name = page.file.src_uri
    if name in PAGES:
        page.meta.update(PAGES[name])
        return ""
    MARKDOWN.links.source = path = SOURCES[name]
    page.meta.update(title=MANUAL.title(path), template="manual.html", path=path)
    return MANUAL.texts[path]


def on_page_content(html: str, page: Page, **_: Any) -> None:
    SEARCH_ENTRIES.extend(search_index.manual_entries(page.meta["title"], page.file.url, html))


def on_env(env: Any, **_: Any) -> None:
    def linked(text: str, page: Page) -> Markup:
        return markup.link_names(str(escape(text)), API, page.file.url)

    python = defaultdict(list)
    for row in API.python:
        python[row["c_name"]].append(row)
    env.autoescape = env.trim_blocks = env.lstrip_blocks = True
    env.globals.update(api=API, manual=MANUAL, python=python)
    env.filters.update(
        linked=linked,
        code=markup.code_html,
        call_lines=markup.call_lines,
        declaration=markup.declaration_html,
        comment=markup.comment_html,
        inline=markup.inline_html,
        first_sentence=markup.first_sentence,
        header_url=header_url,
        html_url=html_url,
        op_url=op_url,
    )


def on_post_build(config: MkDocsConfig) -> None:
    site = Path(config.site_dir)
    (site / "search_entries.js").write_text(search_index.script(SEARCH_ENTRIES))
    if faults := list(link_check.faults(site, (entry["url"] for entry in SEARCH_ENTRIES))):
        raise PluginError("\n".join(faults))
