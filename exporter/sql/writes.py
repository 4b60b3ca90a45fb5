"""What a statement does to the whole of a table. It reads masked samples, and needs no parse."""

import re
from enum import StrEnum
from typing import NamedTuple

from exporter.sql.masking import MASKED_PATH

_PART = r"`(?:[^`]|``)+`|\w+"
_NAME = rf"(?P<name>(?:{_PART})(?:\s*\.\s*(?:{_PART})){{0,2}})(?![\w.`])"
_QUERY_FOLLOWS = r"(?=.*?\bas[\s(]*(?:select|with|from)\b)"
# dbt builds a table under such a name, and then renames it.
_STAGING = re.compile(r"__dbt_stg$")
_BATCH_OF_AN_INCREMENTAL_MODEL = "__dbt_tmp"


class Effect(StrEnum):
    REPLACES = "CREATE OR REPLACE TABLE"
    OVERWRITES = "INSERT OVERWRITE"
    EMPTIES = "empties"
    FILLS = "fills"


_FORMS = [
    (effect, re.compile(form, re.IGNORECASE | re.DOTALL))
    for effect, form in (
        (Effect.REPLACES, rf"(?:create\s+or\s+)?replace\s+table\s+{_NAME}{_QUERY_FOLLOWS}"),
        (Effect.EMPTIES, rf"(?:create\s+or\s+)?replace\s+table\s+{_NAME}(?!\s+\w+\s+clone\b)"),
        (Effect.EMPTIES, rf"(?:truncate|drop)\s+table\s+(?:if\s+exists\s+)?{_NAME}[\s;]*$"),
        (Effect.EMPTIES, rf"delete\s+from\s+{_NAME}[\s;]*$"),
        (Effect.FILLS, rf"create\s+table\s+(?:if\s+not\s+exists\s+)?{_NAME}{_QUERY_FOLLOWS}"),
        (
            Effect.OVERWRITES,
            rf"(?:with\b.*?\)\s*)?insert\s+overwrite\s+(?:table\s+)?+(?!(?:local\s+)?directory\b)"
            rf"{_NAME}(?!\s*partition\b)",
        ),
        (Effect.FILLS, rf"(?:with\b.*?\)\s*)?insert\s+into\s+(?:table\s+)?+{_NAME}"),
    )
]
_TELLING = re.compile(rf"insert\b|(?:create|replace)\b{_QUERY_FOLLOWS}", re.IGNORECASE | re.DOTALL)


class Write(NamedTuple):
    effect: Effect
    table: tuple[str, ...]


def is_told_by(opening: str) -> bool:
    """Whether the start of a sample is enough for `write_of`."""
    return bool(_TELLING.match(opening))


def write_of(sample: str) -> Write | None:
    for effect, form in _FORMS:
        if (found := form.match(sample)) and MASKED_PATH not in found["name"]:
            parts = [_unquoted(part) for part in re.findall(_PART, found["name"].lower())]
            if parts[-1].endswith(_BATCH_OF_AN_INCREMENTAL_MODEL) or parts == ["identifier"]:
                return None
            return Write(effect, (*parts[:-1], _STAGING.sub("", parts[-1])))
    return None


def _unquoted(part: str) -> str:
    return part[1:-1].replace("``", "`") if part.startswith("`") else part
