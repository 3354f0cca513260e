"""Checks reports against a JSON Schema, and XML files for being well formed: `SCHEMA FILE...`."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema


def main() -> None:
    validator = jsonschema.Draft202012Validator(json.loads(Path(sys.argv[1]).read_text()))
    for path in map(Path, sys.argv[2:]):
        if path.suffix == ".json":
            print(path, validator.is_valid(json.loads(path.read_text())))
        else:
            tags = {element.tag.rpartition("}")[2] for element in ElementTree.parse(path).iter()}
            print(path, " ".join(sorted(tags)))


if __name__ == "__main__":
    main()
