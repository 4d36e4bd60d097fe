"""Puts the results of one full `make bench` into the manual. `make figures` runs this.

A page marks a table with a comment on the line above it: <!-- figures: training -->.
"""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from contest import Row
from report import HEADER, chart, duration, table_line

DOCS = Path(__file__).parents[1] / "docs"
MARKED_TABLE = re.compile(r"(<!-- figures: (\w+) -->\n\n)(?:\|.*\n)+")
INFERENCE = re.compile(r"(?:an? )?(.+), batch (\d+), (one|two) threads?(, AVX2)?, frozen")
EMBEDDING = re.compile(r"an embedding (?:lookup|step), (.+)")
BASE_WORKLOAD = "width 64"


def long_table(rows: Iterable[Row]) -> list[str]:
    return [HEADER, *map(table_line, rows)]


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def marked_speed(row: Row) -> str:
    return f"{row.speed:.3g}" + ("" if min(row.speed, row.spread[0]) >= 1 else "†")


def by_work(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.work, []).append(row)
    return groups


def inference_table(rows: list[Row]) -> list[str]:
    """A line for each contest, with both forms against each peer."""
    lines = ["| model | batch | threads | frozen | compiled | ONNX Runtime | OpenVINO | LiteRT |"]
    lines += ["|---|--:|--:|--:|--:|--:|--:|--:|"]
    groups = by_work(rows)
    for work, frozen in groups.items():
        if match := INFERENCE.fullmatch(work):
            model, batch, threads, held = match.groups("")
            compiled = groups[work.removesuffix("frozen") + "compiled"]
            times = [duration(form[0].ours) for form in (frozen, compiled)]
            speeds = [", ".join(map(marked_speed, p)) for p in zip(frozen, compiled, strict=True)]
            lines += [
                line([model + held, batch, {"one": "1", "two": "2"}[threads], *times, *speeds])
            ]
    return lines


def workload(row: Row) -> str:
    return EMBEDDING.sub(r"\1", row.work)


def workload_table(rows: list[Row]) -> list[str]:
    lines = ["| workload | lookup | PyTorch | TensorFlow | step | PyTorch | TensorFlow |"]
    lines += ["|---|--:|--:|--:|--:|--:|--:|"]
    groups = by_work(rows)
    for name in dict.fromkeys(map(workload, rows)):
        cells = [name]
        for kind in ["lookup", "step"]:
            peers = groups.get(f"an embedding {kind}, {name}", [])
            speeds = [f"{row.speed:.3g}×" for row in peers]
            cells += [duration(peers[0].ours), *speeds] if peers else ["", "", ""]
        lines += [line(cells)]
    return lines


def sections(rows: list[Row]) -> dict[str, list[Row]]:
    """The rows by their place in the manual. Of training it keeps the fastest `model.fit`."""
    found: dict[str, list[Row]] = {}
    for row in rows:
        if row.work.endswith((", frozen", ", compiled")):
            name = "inference"
        elif EMBEDDING.fullmatch(row.work):
            name = "embedding" if workload(row) == BASE_WORKLOAD else "workloads"
        elif row.peer.startswith("model.fit"):
            name = "training"
        else:
            name = "data" if re.search("pipeline|CSV", row.work) else "ops"
        found.setdefault(name, []).append(row)
    settings = by_work(found["training"]).values()
    found["training"] = [min(each, key=lambda row: row.theirs) for each in settings]
    return found


def aims_higher(row: Row) -> bool:
    return (row.target or 0) > 1


def main() -> None:
    results = json.loads(Path(sys.argv[1]).read_text())
    if not results["is_full"]:
        raise SystemExit("The manual's figures come from one run of `make bench` without ONLY.")
    rows = sections([Row(**row) for row in results["rows"] if row["peer"] != "the other build"])
    tables = {name: long_table(each) for name, each in rows.items()}
    tables["targets"] = long_table(filter(aims_higher, rows["inference"]))
    tables["inference"] = inference_table(rows["inference"])
    tables["workloads"] = workload_table(rows["workloads"])
    tables |= results["tables"]

    def refreshed(match: re.Match[str]) -> str:
        return match[1] + "\n".join(tables[match[2]]) + "\n"

    for page in DOCS.glob("*.md"):
        page.write_text(MARKED_TABLE.sub(refreshed, page.read_text()))
    order = ["inference", "training", "data", "embedding", "ops"]
    charted = [row for name in order for row in rows[name] if aims_higher(row)]
    (DOCS / "performance.svg").write_text(chart(charted))


if __name__ == "__main__":
    main()
