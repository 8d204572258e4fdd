"""Decides which lines of the user's files a diff may quote."""

import re
from collections.abc import Iterable, Iterator

from ...definition.credentials import MASK, is_credential, masked, masked_label
from ...definition.resource import Resource

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_COMMENT = r"(?P<comment>(?:(?<!\S)#|(?<![\w:])//|/\*).*)"
_VALUE = rf"""(?P<text>{_STRING})|(?P<word>[^\s,{{}}\[\]()'"]+)"""
# In code, a parameter's name and a block's label count as keys.
_CODE_KEY = (
    rf"(?<=param )\w+|(?:{_STRING}|[\w-]+)(?=\s*(?::|=(?!=)))"
    rf"|(?:{_STRING})(?=(?: +(?:{_STRING}))* *\{{)"
)
_CODE_TOKEN = re.compile(rf"{_COMMENT}|(?P<key>{_CODE_KEY})|{_VALUE}")
_DATA_TOKEN = re.compile(rf"{_COMMENT}|(?P<key>{_STRING}|[\w.-]+(?=:(?!\S)))\s*:|{_VALUE}")
# A line of code that neither begins nor ends a text or a comment of several lines.
_PLAIN_CODE = re.compile(r"(?!.*('''|<<|\*/))(.*[:={}\[\]()].*|\s*)", re.DOTALL)
_SUBSCRIPTION = re.compile(r"/subscriptions/[0-9a-f-]{36}", re.IGNORECASE)
_SECRET_KEY = re.compile(
    r"(pass|pw|secret|token|key|conn|cred|auth|sas|signature|private|\bpat\b|\bpin\b|fromenv)"
    r"(?!.*(name|vault_?id)$)",
    re.IGNORECASE,
)
_TELLS_SECRET = re.compile(
    r"passw|passphrase|\bpwd?\b|\b(pass|secret|token|key|pin|pat|login|credential)s?\W*(is|was|:|=)",
    re.IGNORECASE,
)
# What names, images, IDs and expressions are made of, and passwords are not.
_NAME_PART = re.compile(r"[A-Za-z]{1,40}[0-9]{0,3}|[a-z]?[0-9]{1,8}[A-Za-z]{0,2}|")
_JUMBLED = re.compile(r"(?:[a-z]{1,2}[A-Z]){3}")
_SEPARATORS = re.compile(r"""[-_./:@${}\[\]()'", ]+|#$""")
_WORD_AND_DIGIT = re.compile(r"[A-Za-z]{4}[0-9]")
_NUMBER = re.compile(r"-?[0-9.]{1,5}([MG]i)?|true|false|null|-|---|```")
# These say nothing of their value. The name that does stands before them.
_UNTELLING_KEYS = ("", "value", "defaultValue", "default")
_CODE_SUFFIXES = (".bicep", ".bicepparam", ".tf", ".tofu", ".tfvars")
_PROVIDER_KEYS = {"secret_name": "secretRef", "trigger_parameter": "triggerParameter"}


class Disclosure:
    """Judges the lines of one file, knowing the secrets of the apps that are patched."""

    def __init__(self, path: str, resources: Iterable[Resource], secure: Iterable[str]) -> None:
        """`secure` has the names of the parameters and variables that are declared as secret."""
        # In code a bare word is a name, and in YAML it is a value.
        self._is_code = path.lower().endswith(_CODE_SUFFIXES)
        self._resources = list(resources)
        self._secure = set(map(str.lower, secure))
        self._masked = {text for item in self._resources for text in _masked_texts(item)}

    def may_hold_credential(self, line: str) -> bool:
        """Return whether a line that the diff cannot do without has to stay unprinted."""
        if any(text in line for text in self._masked):
            return True
        return not all(
            self._is_printable(key, text) or self._is_ordinary(key, text)
            for key, text in self._texts(line)
        )

    def is_harmless(self, line: str) -> bool:
        """Return whether a line is known to be harmless, as mere context has to be."""
        if self._is_code and not _PLAIN_CODE.fullmatch(line):
            return False
        return not self.may_hold_credential(line) and all(
            key != "#" and self._is_printable(key, text) for key, text in self._texts(line)
        )

    def _texts(self, line: str) -> Iterator[tuple[str, str]]:
        """Yield each literal with its key, and a comment with # for its key."""
        key, is_new, is_inside_secret = "", False, False
        tokens = _CODE_TOKEN if self._is_code else _DATA_TOKEN
        for token in tokens.finditer(line.lstrip("\ufeff")):
            if token["word"] in ("=", ":"):
                continue
            name = (token["key"] or "").strip("'\"")
            # A key right after another lies inside that one's value.
            is_inner, is_new = is_new and key != "auth", bool(name)
            if name:
                is_inside_secret |= is_inner and self._is_code and self._is_secret(key)
                if not (is_inside_secret or (is_inner and name in _UNTELLING_KEYS)):
                    key = name
                if masked_label(name) == MASK:
                    yield "", name
            elif token["comment"]:
                yield "#", token["comment"].strip("#/* \t\r")
            elif token["text"]:
                yield key, token["text"][1:-1]
            elif (
                not self._is_code or token["word"][0].isdigit() or is_credential("", token["word"])
            ):
                yield key, token["word"]

    def _is_printable(self, key: str, text: str) -> bool:
        key = _PROVIDER_KEYS.get(key, key)
        if key.lower() in self._secure or key == "#":
            return not text
        if _NUMBER.fullmatch(text) and not is_credential(key, text):
            return True
        # A rule's name is printed everywhere, and a rule's "value" is a number.
        if key == "name":
            return _is_words(text)
        return key not in ("", "value") and any(
            masked(text, key, resource) == text for resource in self._resources
        )

    def _is_ordinary(self, key: str, text: str) -> bool:
        """Return whether a text is made of plain words, and nothing says that it is secret."""
        if key == "#":
            words = re.findall("[A-Za-z0-9]+", text)
            signs = _TELLS_SECRET.search(text) or _WORD_AND_DIGIT.search(text)
            return not (signs or is_credential("", text)) and all(map(_is_words, words))
        return not (key in _UNTELLING_KEYS or self._is_secret(key)) and _is_words(text)

    def _is_secret(self, key: str) -> bool:
        return key.lower() in self._secure or bool(_SECRET_KEY.search(key))


def _is_words(text: str) -> bool:
    parts = _SEPARATORS.split(_SUBSCRIPTION.sub("", text))
    is_random = is_credential("", text) or _JUMBLED.search(text)
    return not is_random and all(map(_NAME_PART.fullmatch, parts))


def _masked_texts(resource: Resource) -> Iterator[str]:
    """Yield the values of its rules that no other output prints."""

    def hidden(value: object, shown: object) -> Iterator[str]:
        if isinstance(value, dict) and isinstance(shown, dict):
            for key, item in value.items():
                yield from hidden(item, shown[key]) if key in shown else [key]
        elif isinstance(value, list) and isinstance(shown, list):
            for pair in zip(value, shown, strict=True):
                yield from hidden(*pair)
        elif shown == MASK:
            yield str(value)

    return hidden(resource.scale, masked(resource.scale, "scale", resource))
