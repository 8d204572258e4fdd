"""The folders of a configuration. A file is parsed only once its text shows that it is needed."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ...definition.arm import dig
from ...definition.errors import InputError
from ...definition.inventory import Skipped
from ...files.documents import read_text
from .parser import ParseError, parse_file
from .syntax import Block

SOURCE_SUFFIXES = (".tf", ".tofu")
GIVE_A_PLAN = "give the output of `terraform show -json` for a plan"

_SOURCE_FILE = re.compile(r"\.(tf|tofu)(\.json)?$", re.IGNORECASE)
_BLOCK_START = re.compile(
    r"(?:^|\*/)[ \t\xa0]*(resource|data|module|variable|output|locals|provider|backend)\b"
    r'[ \t\xa0]*"?([\w-]*)',
    re.MULTILINE,
)
_ARM_TYPE = re.compile(
    r"microsoft\.app/(containerapps|jobs|managedenvironments/daprcomponents|\$\{)", re.IGNORECASE
)
_AZ_COMMAND = re.compile(r"^[^#\n]{0,200}az containerapp (?:job )?(create|update)", re.MULTILINE)
_SCALE_FLAG = re.compile(r"--(m(in|ax)-(replicas|executions)|scale-rule|yaml)")
_PLAIN_APP = re.compile(
    r"azurerm_container_app(_job)?\b|microsoft\.app/(containerapps|jobs)|m(in|ax)_replicas",
    re.IGNORECASE,
)


class Files:
    """Reads and parses each folder once, and keeps account of what could not be read."""

    def __init__(self, listed: Mapping[str, list[str]]) -> None:
        """`listed` has the files of the folders that the user gave, without those excluded."""
        self.skipped: dict[Skipped, None] = {}
        self._listed = {os.path.realpath(folder): paths for folder, paths in listed.items()}
        self._modules: dict[str, Module] = {}

    def module(self, folder: str) -> "Module | None":
        """Return the module in a folder, or None if the folder has no Terraform source."""
        key = os.path.realpath(folder)
        if key not in self._modules:
            paths = self._listed.get(key) or sorted(map(str, Path(folder).glob("*.t[fo]*")))
            self._modules[key] = Module(self, folder, dict(self._texts(paths)))
        return self._modules[key] if self._modules[key].texts else None

    def is_listed(self, folder: Path) -> bool:
        """Return whether a folder, given by its real path, holds source that the user gave."""
        return str(folder) in self._listed

    def has_listed_below(self, folder: Path) -> bool:
        return any(Path(listed).is_relative_to(folder) for listed in self._listed)

    def skip(
        self, source: str, reason: str, fix: str, line: int | None = None, fails_run: bool = True
    ) -> None:
        self.skipped[Skipped(source, reason, fix, line, fails_run)] = None

    def take_skipped(self) -> list[Skipped]:
        """Return what has been skipped since the last call."""
        taken, self.skipped = self.skipped, {}
        return list(taken)

    def skip_unreadable(self, path: str, error: InputError, fails_run: bool = True) -> None:
        line = error.line if isinstance(error, ParseError) else None
        self.skip(path, str(error), f"Correct the file, or {GIVE_A_PLAN}.", line, fails_run)

    def _texts(self, paths: list[str]) -> Iterator[tuple[str, str]]:
        for path in paths:
            if not _SOURCE_FILE.search(path) or not Path(path).is_file():
                continue
            try:
                text = read_text(path)
            except InputError as error:
                self.skip_unreadable(path, error)
                continue
            if not path.lower().endswith(".json"):
                self._skip_commands(path, text)
                yield path, text
            elif _PLAIN_APP.search(text) or '"module"' in text:
                reason = f"{path} is in Terraform's JSON syntax, which is not read."
                fix = f"To check its apps, {GIVE_A_PLAN}."
                self.skip(path, reason, fix, fails_run=bool(_PLAIN_APP.search(text)))

    def _skip_commands(self, path: str, text: str) -> None:
        """Name a provisioner that creates an app or changes its scale with az."""
        command = _AZ_COMMAND.search(text) if "az containerapp" in text else None
        if command and (command[1] == "create" or _SCALE_FLAG.search(text, command.end())):
            line = text.count("\n", 0, command.start()) + 1
            reason = f"The `az containerapp` command in {path} is not read."
            self.skip(path, reason, "Check the deployed app with -n and -g.", line, fails_run=False)


class Module:
    """The Terraform files of one folder."""

    def __init__(self, files: Files, folder: str, texts: Mapping[str, str]) -> None:
        self.files = files
        self.folder = folder
        self.texts = texts
        self._parsed: dict[str, list[Block]] = {}
        self._found: dict[tuple[str, ...], list[Block]] = {}

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[str]]:
        """Return the files that seem to have each type of block, with and without its label."""
        index: dict[tuple[str, str], list[str]] = {}
        for path in sorted(self.texts, key=_is_override):
            starts = set(_BLOCK_START.findall(self.texts[path]))
            for key in starts | {(block_type, "") for block_type, _ in starts}:
                index.setdefault(key, []).append(path)
        return index

    def labels(self, block_type: str) -> set[str]:
        """Return the first labels of the blocks of a type, as far as the text alone shows them."""
        return {label for found, label in self._index if found == block_type and label}

    def blocks(self, block_type: str, *labels: str) -> list[Block]:
        """Return the blocks of a type that begin with these labels, with overrides applied."""
        key = (block_type, *labels)
        if key not in self._found:
            found: list[Block] = []
            for path in self._index.get((block_type, labels[0] if labels else ""), ()):
                if not all(label in self.texts[path] for label in labels):
                    continue
                for block in self._blocks_of(path):
                    if (block.type, *block.labels[: len(labels)]) != key:
                        continue
                    if _is_override(path):
                        found = [_overridden(base, block) for base in found]
                    else:
                        found.append(block)
            self._found[key] = found
        return self._found[key]

    def locals_with(self, name: str) -> Block | None:
        """Return the `locals` block that sets a name."""
        for path in reversed(self._index.get(("locals", ""), ())):
            for block in self._blocks_of(path) if name in self.texts[path] else ():
                if block.type == "locals" and name in block.attributes:
                    return block
        return None

    @cached_property
    def calls(self) -> list[Block]:
        return [block for block in self.blocks("module") if len(block.labels) == 1]

    @cached_property
    def mentions_arm_app(self) -> bool:
        return any(_ARM_TYPE.search(text) for text in self.texts.values())

    def _blocks_of(self, path: str) -> list[Block]:
        if path not in self._parsed:
            self._parsed[path] = []
            try:
                self._parsed[path] = parse_file(self.texts[path], path).blocks
            except ParseError as error:
                has_app = any(map(_PLAIN_APP.search, self.texts.values()))
                self.files.skip_unreadable(path, error, fails_run=has_app)
        return self._parsed[path]

    def local_module(self, call: Block) -> "Module | None":
        """Return the module that a call names by a relative path."""
        if not is_local(call):
            return None
        relative = source_of(call).replace("\\", "/")
        return self.files.module(os.path.normpath(Path(self.folder, relative)))

    def reached(self) -> set["Module"]:
        """Return the local modules that this one calls, directly or through others."""
        found, waiting = set[Module](), [self]
        while waiting:
            current = waiting.pop()
            fresh = set(filter(None, map(current.local_module, current.calls))) - found
            found |= fresh
            waiting += fresh
        return found

    @property
    def has_downloads(self) -> bool:
        return Path(self.folder, ".terraform", "modules").is_dir()

    def downloaded_module(self, key: str) -> "Module | None":
        """Return what `terraform init` fetched for this root, by the dotted names of its calls."""
        default = f".terraform/modules/{key}"
        return self.files.module(str(Path(self.folder, self._manifest.get(key, default))))

    @cached_property
    def _manifest(self) -> dict[str, str]:
        path = Path(self.folder, ".terraform", "modules", "modules.json")
        try:
            entries = dig(json.loads(read_text(str(path))), "Modules")
            return {entry["Key"]: entry["Dir"].replace("\\", "/") for entry in entries}
        except (InputError, ValueError, TypeError, KeyError, AttributeError):
            return {}


def source_of(call: Block) -> str:
    return str(call.literal("source") or "").replace("\0", "")


def is_local(call: Block) -> bool:
    source = source_of(call)
    return source in (".", "..") or source.startswith(("./", "../", ".\\", "..\\"))


def is_downloaded(path: str) -> bool:
    return ".terraform" in Path(path).parts


def _is_override(path: str) -> bool:
    return f"_{Path(path).stem}".endswith("_override")


def _overridden(base: Block, override: Block) -> Block:
    """Return a block with the attributes and the types of nested blocks that an override sets."""
    if base.labels != override.labels:
        return base
    replaced = {block.generated_type for block in override.blocks}
    kept = [block for block in base.blocks if block.generated_type not in replaced]
    attributes = base.attributes | override.attributes
    return replace(base, attributes=attributes, blocks=kept + override.blocks)
