"""Turns the text of comments and code into HTML, and links the names in it."""

import re

from api import C_NAME, Api, Json, op_url
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

# Links and tags are matched only to be passed over. A pattern such as tfo_data_* is no name.
LINKABLE = re.compile(
    r"<a\b.*?</a>|<code>(?P<word>[A-Z]\w+)</code>|<[^>]*>"
    rf"|(?P<name>{C_NAME.pattern}(?![\w*])|(?:(?<=tfops/)|(?<![\w/]))\w+\.h\b)",
    re.DOTALL,
)

NOT_OPS = {"Send"}  # the manual means Rust's trait
CALL_WIDTH = 96


def link_names(html: str, api: Api, page_url: str) -> Markup:
    """Links each name that has a page, but for that of the page itself."""
    root = "../" * page_url.count("/")

    def link(found: re.Match[str]) -> str:
        word = found["word"] or found["name"]
        url = op_url(word) if word in api.ops and word not in NOT_OPS else api.urls.get(word)
        if not url or url == page_url:
            return found[0]
        return f'<a href="{root}{url}">{found[0]}</a>'

    return Markup(LINKABLE.sub(link, html))


C_LEXER = get_lexer_for_filename("x.c")
FORMATTER = HtmlFormatter(nowrap=True)


def code_html(code: str, file_name: str = "") -> Markup:
    """A block of C, or of the language that the file's name tells."""
    try:
        lexer = get_lexer_for_filename(file_name) if file_name else C_LEXER
    except ClassNotFound:
        lexer = TextLexer()
    return Markup(f'<pre class="highlight"><code>{highlight(code, lexer, FORMATTER)}</code></pre>')


def declaration_html(section: Json) -> Markup:
    """A section's code, with the names that it declares in bold."""
    html = str(code_html(section["declaration"]))
    for name in section["names"]:
        html = html.replace(f">{name}<", f"><b>{name}</b><", 1)
    return Markup(html)


def call_lines(call: str) -> str:
    """A long call gets a line for each parameter."""
    if len(call) <= CALL_WIDTH:
        return call
    return call.replace("(", "(\n    ", 1).replace(", ", ",\n    ")


def inline_html(text: str) -> Markup:
    """A sentence, with `words` and C names as code."""
    parts = re.split(rf"`([^`]+)`|({C_NAME.pattern}\*?)", text)
    return Markup("").join(
        Markup("<code>%s</code>") % part if i % 3 else escape(part)
        for i, part in enumerate(parts)
        if part
    )


def comment_html(comment: str) -> Markup:
    """A header's comment, in which indented lines are an example or a table, or follow a dash."""
    blocks = []
    pattern = r"((?:^- .*\n(?:  .*\n)*)+)|((?:^  .*\n|^\n(?=  ))+)|((?:^(?!  |- ).+\n)+)"
    for items, indented, words in re.findall(pattern, comment + "\n", re.MULTILINE):
        if items:
            rows = re.split(r"^- ", items, flags=re.MULTILINE)[1:]
            inner = Markup("").join(Markup("<li>%s</li>") % inline_html(row) for row in rows)
            blocks.append(Markup("<ul>%s</ul>") % inner)
        elif indented:
            lines = re.sub(r"^  ", "", indented.strip("\n"), flags=re.MULTILINE)
            blocks.append(Markup("<pre><code>%s</code></pre>") % lines)
        else:
            blocks.append(Markup("<p>%s</p>") % inline_html(words))
    return Markup("\n").join(blocks)


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s+(?=[A-Z`]|tfo)", " ".join(text.split()), maxsplit=1)[0]
