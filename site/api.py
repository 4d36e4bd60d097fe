"""The C API as facts.c describes it, and where the site has each of its names."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

Json = dict[str, Any]

C_NAME = re.compile(r"\b(?:tfo_|Tfo|TFO_)\w+")
GENERATED = re.compile(
    r"^typedef struct (\w+) \{$.*?^\} (?:TFO_NAMED_ )?\1;|^Tfo\w+ \*?(\w+)\([^\n]*;",
    re.MULTILINE | re.DOTALL,
)


def op_url(op_type: str) -> str:
    return f"op/{op_type}.html"


def header_url(name: str) -> str:
    return f"header/{name.removesuffix('.h')}.html"


def family(op_type: str) -> str:
    """What the versions of an op share: TopK for TopKV2."""
    return re.sub(r"[Vv]\d+$", "", op_type)


class Api:
    def __init__(self, build: Path) -> None:
        done = subprocess.run([build / "site/facts"], stdout=subprocess.PIPE, check=True)
        facts = json.loads(done.stdout)
        self.version: str = facts["version"]
        self.engine: str = facts["engine"]
        self.ops: dict[str, Json] = {op["op"]: op for op in facts["ops"]}
        self.headers: list[Json] = facts["headers"]
        self.declared: dict[str, Json] = facts["declared"]
        self.python: list[Json] = facts["python"]

        # The structs and functions of ops.h, as it spells them.
        text = (build / "include/tfops/ops.h").read_text()
        self.generated = {found[1] or found[2]: found[0] for found in GENERATED.finditer(text)}

        self.families: dict[str, list[str]] = defaultdict(list)
        for op_type in self.ops:
            self.families[family(op_type)].append(op_type)

        self.urls = {header["name"]: header_url(header["name"]) for header in self.headers}
        self.urls["ops.h"] = "op/index.html"
        for name, entry in self.declared.items():
            self.urls[name] = f"{header_url(entry['header'])}#{name}"
        for op in self.ops.values():
            self.urls.update(op_urls(op))


def op_urls(op: Json) -> dict[str, str]:
    """The C names of an op, each with its part of the op's page."""
    function, c_type = op["function"], op["c_type"]
    parts = {
        function: "",
        f"{function}_with": "#struct",
        f"{function}_attrs_print": "#struct",
        f"{c_type}Attrs": "#struct",
        f"{op['macro']}_DEFAULTS": "#struct",
        f"{function}_inst": "#view",
        f"{c_type}Inst": "#view",
    }
    if len(op["outputs"]) > 1:
        parts[f"{c_type}Outputs"] = "#outputs"
    return {name: op_url(op["op"]) + part for name, part in parts.items()}
