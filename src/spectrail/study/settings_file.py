"""YAML settings: read within limits, overridden by key, and validated with clear errors."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import ScalarNode

from spectrail.errors import InputError, suggest

MOST_BYTES, MOST_DEPTH, MOST_VALUES = 250_000, 20, 100_000


def read_settings(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES:,} bytes for a settings file.")
    content = parse_yaml(path.read_bytes(), str(path))
    if not isinstance(content, dict):
        raise InputError(f'{path} holds no settings. Write one "key: value" a line.')
    return content


class _KeysAsText(SafeConstructor):
    """Keys are names. A sample called `001` or `1.10` must not turn into a number."""

    def flatten_mapping(self, node: Any) -> None:
        for key, _ in node.value:
            if isinstance(key, ScalarNode) and not str(key.tag).endswith(":merge"):
                key.tag = "tag:yaml.org,2002:str"
        super().flatten_mapping(node)


def parse_yaml(source: bytes | str, where: str) -> Any:
    """YAML 1.2, in which `no` is text and `1e-3` a number. A repeated key is an error."""
    try:
        _check_limits(source, where)
        yaml = YAML(typ="safe", pure=True)
        yaml.Constructor = _KeysAsText
        return yaml.load(source)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{where}{line}: not valid YAML: {error.problem}.") from error
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{where} is not YAML saved as UTF-8: {error}") from error


@dataclass
class _Extent:
    """The size of a YAML node with its aliases expanded."""

    value_count: int = 1
    depth: int = 0


def _check_limits(source: bytes | str, where: str) -> None:
    """Measure the document as it would be with aliases expanded, without expanding them."""
    value_count = 0
    anchors: dict[str | None, _Extent] = {}
    stack: list[tuple[str | None, _Extent]] = []
    for event in YAML(typ="safe", pure=True).parse(source):
        node = _Extent()
        if isinstance(event, events.CollectionStartEvent):
            stack.append((event.anchor, _Extent()))
            anchors[event.anchor] = _Extent(MOST_VALUES)  # An alias in its own anchor is infinite.
        elif isinstance(event, events.CollectionEndEvent):
            anchor, node = stack.pop()
            node.depth += 1
            anchors[anchor] = node
        elif isinstance(event, events.AliasEvent):
            node = anchors.get(event.anchor, node)
        if not isinstance(event, events.CollectionEndEvent):
            value_count += node.value_count
        if stack and not isinstance(event, events.CollectionStartEvent):
            _, parent = stack[-1]
            parent.value_count += node.value_count
            parent.depth = max(parent.depth, node.depth)
        if len(stack) + node.depth > MOST_DEPTH or value_count > MOST_VALUES:
            raise InputError(
                f"{where}, line {event.start_mark.line + 1}: over the limit of {MOST_DEPTH} levels "
                f"of nesting, or of {MOST_VALUES:,} values, with aliases expanded."
            )


def as_yaml(settings: BaseModel) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(settings.model_dump(mode="json", exclude_none=True), text)
    return text.getvalue()


def overridden(content: Any, key: str, value: Any) -> Any:
    """A copy with a dotted key set, such as `search.trials`. A number picks from a list."""
    if key.count(".") >= MOST_DEPTH:
        raise InputError(
            f'The key "{key[:40]}…" exceeds the limit of {MOST_DEPTH} levels of nesting.'
        )
    first, _, rest = key.partition(".")
    for written in content if isinstance(content, Mapping) else ():
        if f"{key}.".startswith(f"{written}.") and "." in str(written):  # A rival's keys have dots.
            first, rest = written, key[len(written) + 1 :]
    if isinstance(content, list) and first.isdecimal() and int(first) < len(content):
        changed = overridden(content[int(first)], rest, value) if rest else value
        return [changed if index == int(first) else item for index, item in enumerate(content)]
    if not isinstance(content, Mapping):
        raise InputError(f'Cannot set "{key}" within {content!r}, which has no such key.')
    return {**content, first: overridden(content.get(first) or {}, rest, value) if rest else value}


def validate[Settings: BaseModel](
    kind: type[Settings], content: Mapping[str, Any], where: str
) -> Settings:
    try:
        return kind.model_validate(content)
    except ValidationError as failure:
        errors = failure.errors()
        # A misspelt key also counts as a missing one, and is the more useful of the two.
        error = next((e for e in errors if e["type"] == "extra_forbidden"), errors[0])
        key = ".".join(_keys_in(content, error["loc"], error["type"] == "missing"))
        if error["type"] == "extra_forbidden":
            raise InputError(f'{where}: unknown key "{key}". {_nearest(kind, key)}') from None
        if error["type"] == "missing":
            raise InputError(f'{where}: "{key}" is missing.') from None
        rule = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        value = "" if isinstance(error["input"], dict) else f" is {error['input']!r}"
        raise InputError(f"{where}: {key or 'the study'}{value}: {rule.rstrip('.')}.") from None


def _keys_in(content: Any, location: tuple[int | str, ...], missing: bool) -> Iterator[str]:
    """The keys that the user wrote, without pydantic's names for the branches of a union."""
    for index, part in enumerate(location, start=1):
        if isinstance(content, Mapping) and part in content:
            content = content[part]
            yield str(part)
        elif isinstance(content, list) and isinstance(part, int) and part < len(content):
            content = content[part]
        elif missing and index == len(location):
            yield str(part)


def _nearest(kind: type[BaseModel], key: str) -> str:
    known = list(_all_keys(kind))
    section, _, last = key.rpartition(".")
    if elsewhere := [name for name in known if name.rpartition(".")[2] == last]:
        return f'Did you mean "{min(elsewhere, key=len)}"?'
    beside = [name.rpartition(".")[2] for name in known if name.rpartition(".")[0] == section]
    return suggest(last, beside)


def _all_keys(annotation: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield prefix + name
            yield from _all_keys(field.annotation, f"{prefix}{name}.")
    for argument in get_args(annotation):
        yield from _all_keys(argument, prefix)
