"""Block-style YAML, for people to read."""

from __future__ import annotations

import re

import yaml

from swamp_shell.store.yaml_reader import plain_scalar


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    """PyYAML quotes what YAML 1.1 would misread; `1e3` and `09` need quotes for 1.2 as well."""
    style = "|" if "\n" in text else None if isinstance(plain_scalar(text), str) else "'"
    if re.search("[\x85\u2028\u2029]", text):  # Line breaks to YAML, unless they are escaped.
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def block_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
