"""DuckDB expressions that read the tags of a statement or a warehouse."""

from collections.abc import Sequence

from exporter.model.people import tag_without_person
from exporter.sources.senders import NAMING_TAGS, team_of

# The API has a list of keys and values, and the system tables a map.
TAG_LIST = """try(CASE json_type(tags)
    WHEN 'OBJECT' THEN map_entries(json_transform(tags, '"MAP(VARCHAR, VARCHAR)"'))
    WHEN 'ARRAY' THEN json_transform(tags, '[{"key": "VARCHAR", "value": "VARCHAR"}]') END)"""
"""Makes a list of the JSON in the column `tags`. The functions below read that list."""
_WHEN_REACHED = "[{} FOR _ IN [0]][1]"
"""DuckDB sets a lambda's whole body up for each vector, but an inner one only if it is reached."""


def tag_columns(user: str, team_keys: Sequence[str]) -> str:
    """What the functions below read. People are looked for once, since that is slow."""
    wanted = list(map(_quoted, team_keys))
    may_be_team = " OR ".join([*(f"contains(lower(tag.key), {key})" for key in wanted), "false"])
    name = tag_without_person("tag.value", user, _WHEN_REACHED)
    return f"""[tag.key FOR tag IN tags] AS tag_keys,
        [CASE WHEN ({may_be_team}) AND trim(tag.value) <> '' THEN lower(trim(tag.key)) END
            FOR tag IN tags] AS team_keys,
        [CASE WHEN tag.key IN {NAMING_TAGS} OR {may_be_team} THEN {name} END FOR tag IN tags]
            AS tag_names"""


def tag(key: str) -> str:
    return f"tags[list_position(tag_keys, '{key}')].value"


def name_in_tag(key: str) -> str:
    return f"tag_names[list_position(tag_keys, '{key}')]"


def team_tag(keys: Sequence[str]) -> str:
    return team_of(f"trim(tag_names[list_position(team_keys, {_quoted(key)})])" for key in keys)


def _quoted(team_key: str) -> str:
    return "'" + team_key.strip().lower().replace("'", "''") + "'"
