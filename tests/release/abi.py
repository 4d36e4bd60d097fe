"""Compares two ABIs with libabigail.

A library's ABI is the functions that it exports, with the types that its public headers give them.
A probe has a variable for each such function and each public type, and abidw reads the probe. So a
private struct stays opaque, and neither library needs debug information.

abidiff's suppressions would hide every change to a struct that has grown. So what may be added is
cut from the newer ABI, and then any difference at all is a break."""

import re
import subprocess
from xml.etree import ElementTree


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def exported_by(library):
    return set(output_of("nm", "-D", "--defined-only", "--format=just-symbols", library).split())


class Headers:
    """The public headers under `includes`, with the functions and types that they declare."""

    def __init__(self, includes, engine):
        self.flags = ["-std=c11", "-w", *(f"-I{path}" for path in includes), "-isystem", engine]
        files = sorted(header.name for path in includes for header in path.glob("tfops/*.h"))
        self.preamble = "".join(f"#include <tfops/{name}>\n" for name in files)
        text = self.compile("", "-E", "-P")
        inline = set(re.findall(r"static inline [^(]*\b(tfo_\w+)\(", text))
        self.functions = set(re.findall(r"\b(tfo_\w+)\(", text)) - inline
        self.types = set(re.findall(r"\bTfo\w*[^\W_]\b", text))

    def compile(self, code, *flags):
        return output_of("cc", *self.flags, *flags, "-xc", "-", input=self.preamble + code)

    def describe(self, names, folder):
        """The ABI of some functions and types, as abidw writes it."""
        code = "".join(f"__typeof__({name}) *abi_{name};\n" for name in sorted(names))
        self.compile(code, "-g", "-shared", "-fPIC", "-o", folder / "probe.so")
        return output_of("abidw", "--no-show-locs", "--no-corpus-path", folder / "probe.so")


def in_parts(names, size=700):
    """abidw's time grows with the square of a probe's size. An op's names stay close together."""
    names = sorted(names, key=lambda name: (name.lower().replace("_", ""), name))
    return [set(names[start : start + size]) for start in range(0, len(names), size)]


def structs(abi):
    return {node.get("name"): node for node in abi.iter("class-decl") if len(node)}


def cut_appended_fields(old, new):
    released = structs(old)
    for name, struct in structs(new).items():
        before = released.get(name)
        if before is None or before.find("data-member/var-decl").get("name") != "field_count":
            continue
        if len(struct) > len(before):
            del struct[len(before) :]
            struct.set("size-in-bits", before.get("size-in-bits"))


def cut_added_enumerators(old, new):
    released = {enumerator.get("name") for enumerator in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if enumerator.get("name") not in released:
                enum.remove(enumerator)


def difference(old_text, new_text, folder):
    old, new = ElementTree.fromstring(old_text), ElementTree.fromstring(new_text)
    cut_appended_fields(old, new)
    cut_added_enumerators(old, new)
    paths = [folder / "old.abi", folder / "new.abi"]
    for abi, path in zip((old, new), paths, strict=True):
        ElementTree.ElementTree(abi).write(path)
    # A renamed field is harmless to a compiled program, but not to its source.
    command = ["abidiff", "--no-default-suppression", "--harmless", *paths]
    done = subprocess.run(command, capture_output=True, text=True)
    return f"abidiff: {done.returncode}\n{done.stdout}{done.stderr}" if done.returncode else ""


def compare(old, new, exported, folder):
    """A report of what the `new` headers and `exported` symbols break. It is empty if nothing."""
    offered = new.types | (new.functions & exported)
    return "".join(
        difference(old.describe(part, folder), new.describe(part & offered, folder), folder)
        for part in in_parts(old.functions | old.types)
    )
