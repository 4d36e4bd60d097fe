"""Checks the #include lines of C files against scripts/layers.txt.

Usage, from the top of the project: check_layers.py FILE...
A header named private.h is only for the files of its own folder, and of the folders under that.
Tests may include anything.
"""

import os
import re
import sys
from pathlib import Path

TABLE = Path(__file__).with_name("layers.txt")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
SEARCH_PATH = ("src", ".", "plugin", "plugin/include")
LIBC = re.compile(
    r"(assert|errno|fenv|float|inttypes|limits|math|string|std[a-z]+"
    r"|cpuid|[a-z]*intrin|arm_neon)\.h"
)


def read_table() -> dict[str, set[str]]:
    """Gives each folder the folders and headers that it may include."""
    allowed: dict[str, set[str]] = {}
    above: set[str] = set()
    for line in TABLE.read_text().splitlines():
        row, _, extras = line.partition("#")[0].partition("|")
        for folder in row.split():
            allowed[folder] = {folder, *extras.split(), *(above if is_under(folder, "src") else ())}
        above |= {folder for folder in row.split() if is_under(folder, "src")}
    return allowed


def is_under(path: str, folder: str) -> bool:
    return Path(path).is_relative_to(folder)


def layer_of(path: str, table: dict[str, set[str]]) -> str | None:
    return max((folder for folder in table if is_under(path, folder)), key=len, default=None)


def resolve(name: str, source: str) -> str | None:
    """The project's file that an include names; None for a public, generated or outside one."""
    for folder in (os.path.dirname(source), *SEARCH_PATH):
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.isfile(path):
            return path
    return None


def fault_of(name: str, source: str, layer: str, table: dict[str, set[str]]) -> str | None:
    allowed = table[layer]
    header = resolve(name, source)
    if header is None:
        if "libc" in allowed and not LIBC.fullmatch(name):
            return f"{layer} may include nothing but libc, and not {name}"
        return None
    folder = os.path.dirname(header)
    if os.path.basename(header) == "private.h" and not is_under(source, folder):
        return f"{header} is private to {folder}"
    if {header, folder, layer_of(header, table)} & allowed:
        return None
    return f"{layer} may not include {header}"


def faults_in(source: str, table: dict[str, set[str]]) -> list[str]:
    layer = layer_of(source, table)
    if layer is None:
        return [f"{source}: its folder has no row in scripts/layers.txt"]
    faults = []
    for number, line in enumerate(Path(source).read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if match and (fault := fault_of(match[1], source, layer, table)):
            faults.append(f"{source}:{number}: {fault}")
    return faults


def main() -> int:
    table = read_table()
    sources = [os.path.relpath(path) for path in sys.argv[1:]]
    faults = [
        fault
        for source in sources
        if not is_under(source, "tests")
        for fault in faults_in(source, table)
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
