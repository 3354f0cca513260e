"""Prints the licences of the crates that are linked into the binary, from their own files."""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

LICENCE = re.compile(r"(un)?licen[cs]e|copying", re.IGNORECASE)
NOTICE = re.compile(r"notice|copyright", re.IGNORECASE)
RULE = "=" * 79
UNDER_APACHE = "It is used under the Apache License 2.0, whose text is above."


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates() -> list[dict[str, Any]]:
    """The tree knows which features are on, and the metadata where the sources are."""
    edges = "--edges=normal,no-proc-macro"
    tree = output("cargo", "tree", "--locked", "--package=wherefore", edges, "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = "--filter-platform=" + output("rustc", "--print=host-tuple").strip()
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", host))
    foreign = [crate for crate in metadata["packages"] if crate["source"]]
    return [crate for crate in foreign if (crate["name"], "v" + crate["version"]) in linked]


def legal_files(root: Path) -> list[Path]:
    """Also those of the code that a crate bundles, as `cadical` does CaDiCaL."""
    named = (it for it in root.rglob("*") if LICENCE.match(it.name) or NOTICE.match(it.name))
    return sorted(it for it in named if it.is_file() and it.suffix != ".rs")


def offers_apache(licence: str) -> bool:
    return " AND " not in licence and "Apache-2.0" in re.split(r" OR |/", licence)


def main() -> None:
    print(f"\n{RULE}\nThe binary includes this software of others.\n")
    print(f"The Rust standard library: MIT OR Apache-2.0\n  {UNDER_APACHE}")
    users: dict[str, list[str]] = {}
    for crate in linked_crates():
        name, root = f"{crate['name']} {crate['version']}", Path(crate["manifest_path"]).parent
        licence, files = crate["license"] or "see its files", legal_files(root)
        print(f"{name}: {licence}")
        if crate["authors"]:
            print("  By " + ", ".join(crate["authors"]))
        if not any(LICENCE.match(file.name) for file in files):
            if not offers_apache(licence):
                sys.exit(f"{name} has no file with the text of its licence, {licence}")
            print(f"  {UNDER_APACHE}")
        for file in files:
            text = file.read_text(encoding="utf-8").strip("\n")
            users.setdefault(text, []).append(f"{name} ({file.relative_to(root)})")
    for text, names in users.items():
        heading = textwrap.fill(", ".join(names), len(RULE), break_on_hyphens=False)
        print(f"\n{RULE}\n{heading}\n\n{text}")


if __name__ == "__main__":
    main()
