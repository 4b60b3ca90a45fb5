"""Finds the parts of a name that a tool makes anew on each run, such as a uuid or a timestamp."""

import re
from collections import defaultdict

MARK = "\u01c2"
"""Replaces a generated part. It is a rare letter, so that the name stays one word."""
_LONGEST_NAME = 255  # Databricks allows no longer one.

_HEX = "[0-9a-f]"
_YEAR, _MONTH, _DAY = r"20[0-9]{2}", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_HOUR, _SIXTY = "(?:[01][0-9]|2[0-3])", "[0-5][0-9]"
_SECONDS = rf"{_SIXTY}(?:_?(?:[0-9]{{3}}){{1,3}})?"
_CLOCK = f"{_HOUR}[-_:]{_SIXTY}(?:[-_:]{_SECONDS})?"
_DATE = f"{_YEAR}[-_]?{_MONTH}[-_]?{_DAY}"
_TIMESTAMP = "|".join(
    (
        f"{_DATE}[-_t ](?:{_CLOCK}|{_HOUR}{_SIXTY}{_SECONDS})",
        f"{_YEAR}{_MONTH}{_DAY}(?:[-_t]?{_HOUR}{_SIXTY}(?:{_SECONDS})?|t?{_HOUR})",
        "1[6-9][0-9]{8}(?:[0-9]{3})?",  # Unix time from 2020 to 2033, in seconds or milliseconds.
    )
)

COMMON_PARTS = "|".join(
    (
        rf"{_HEX}{{8}}(?:[-_]{_HEX}{{4}}){{3}}[-_]{_HEX}{{12}}|{_HEX}{{24,}}",
        r"(spark_gen_subq_)[0-9]+",
        r"(\bl[cr][_$])(?:[0-9a-z]{5}[0-9]{13}|[0-9a-z]{20,21})_",  # Looker's derived tables.
        rf"(^|[-a-z_`.$# ])(?:{_TIMESTAMP})z?(_|\b)",
    )
)
"""The parts that bulk masking replaces too, as a pattern that Python, RE2 and Java read alike."""
COMMON_REPLACEMENT = rf"\1\2\3{MARK}\4"
_COMMON_PARTS = re.compile(COMMON_PARTS, re.ASCII)

_START, _END = f"(?<![0-9a-z{MARK}])", f"(?![0-9a-z{MARK}])"
# Each is applied in turn to a whole name. Its first group is kept and the rest is replaced.
_RARER_PARTS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(__dbt_tmp)_?[0-9{MARK}].*",  # A batch or a time, in any format.
        r"^(_airbyte_tmp_)[a-z]{3}(?=_)",
        rf"(__artie_)[0-9a-z]{{5}}(?=_{MARK})",
        r"^(__temp_\w+_)[0-9a-z]{8}$",  # SQLMesh.
        r"^([a-z]\w*?__\w+?__)[0-9]{9,10}(?=$|__)",  # SQLMesh's version of a model.
        rf"^(#?tableau_)[0-9]+_(?:{MARK}|sid_{_HEX}+)",
        r"^(ibis_\w+_)[2-7a-z]{26}$",
        r"^(dbplyr_(?:tmp_)?)[0-9a-z]{10}$",
        # A short hash. A word or a code seldom has a letter after a digit, and these lengths.
        rf"(){_START}(?={_HEX}*[0-9][a-f])(?:{_HEX}{{8}}|{_HEX}{{10}}|{_HEX}{{12,}}){_END}",
        rf"(){_START}(?=(?:[a-z]*+[0-9]++){{3}})[0-9a-z]{{20,}}{_END}",  # A ULID or the like.
        # Unix time in finer units. Tableau's ids of calculated fields look alike, but they last.
        rf"()(?<![0-9])(?<!calculation_)1[6-9][0-9]{{14}}(?:[0-9]{{3}})?{_END}",
    )
)
# Tableau's TEMP(…) is an alias that lasts.
_TEMPORARY = re.compile(r"(?<![a-z])(?:te?mp|temporary|staging|scratch)(?![a-z(])")
# In a lasting name, these could be an account number or the day of a snapshot.
_PART_OF_TEMPORARY = re.compile(
    rf"(?:(?<![0-9])(?:{_DATE}|[0-9]{{8,}})|{_START}(?:{_HEX}{{8,}}"
    rf"|(?=[0-9]*+[a-f])(?=[a-f]*+[0-9]){_HEX}{{6,7}}"
    rf"|(?=[0-9a-z]{{6}})(?:[a-z]*+[0-9]++(?=[a-z])){{2}}[0-9a-z]++)){_END}"
)
_WITH_DATE_OR_COUNTER = re.compile(
    rf"(?:(?<![0-9]){_DATE}[-_]+)?{MARK}(?:[-_]+(?:[0-9]+|{_HEX}{{6,}}|{MARK}){_END})*"
)
# Every pattern above needs one of these. Most names have none, and are spared the rest.
MAY_BE_GENERATED = re.compile(
    rf"{_YEAR}|{_HEX}{{8}}|[0-9a-z]{{18}}|{MARK}|__|te?mp|staging|scratch|_subq_|tableau_|dbplyr_"
)

# Of SQLAlchemy, MetricFlow, Spark, sqlglot, dbplyr, Trino and jOOQ.
_ALIAS_STEMS = (
    *("anon_", "subq_", "__auto_generated_subquery_name_", "_q_", "dbplyr_", "_pfgnrtd_"),
    *(f"{start}gen_{kind}_" for start in ("", "_") for kind in ("alias", "attr", "subquery")),
)
# It starts at the last underscore, since searching for that is far quicker than trying each word.
_COUNTED_ALIAS = re.compile(
    rf"_(?=\d++ )(?:{'|'.join(f'(?<= ({stem}))' for stem in _ALIAS_STEMS)}"
    r"|(?<= (alias_))(?=\d{5}))\d++"
)

FILE_FORMATS = "delta|parquet|csv|json|orc|avro|text|xml|binaryfile|excel|iceberg|hudi"
_PATH = re.compile(r"\w+:/|/(?!\w+/\w+$)")  # SAP names its columns like /bic/amount.
_ANY_PATH = "/?"
_NAME_WITH_SLASH = re.compile(rf"( (?:{FILE_FORMATS}) \. ` )(?:\w\w)*?2f\w*")


def without_path(quoted_name: str) -> str:
    """All file paths are alike."""
    return _ANY_PATH if _PATH.match(quoted_name) else quoted_name


def without_generated_parts(name: str) -> str:
    """The lower-case name with a mark in place of each generated part."""
    if not MAY_BE_GENERATED.search(name):
        return name
    name = _COMMON_PARTS.sub(COMMON_REPLACEMENT, name)
    if len(name) > _LONGEST_NAME:
        return name
    for part in _RARER_PARTS:
        name = part.sub(_after_first_group, name)
    if _TEMPORARY.search(name):
        name = _PART_OF_TEMPORARY.sub(MARK, name)
    return _WITH_DATE_OR_COUNTER.sub(MARK, name)


def without_staged_files(form: str) -> str:
    """After a file format, as in csv.`landing/a.csv`, any name with a slash is a path."""
    if " . ` " not in form:
        return form
    return _NAME_WITH_SLASH.sub(rf"\g<1>{_ANY_PATH.encode().hex()}", form)


def with_aliases_recounted(form: str) -> str:
    """Numbers each tool's counted aliases from 1, so that two in one statement stay apart."""
    counts: defaultdict[int | None, dict[str, int]] = defaultdict(dict)

    def recounted(counter: re.Match[str]) -> str:
        seen = counts[counter.lastindex]  # Each stem is a group.
        return f"_{seen.setdefault(counter[0], len(seen) + 1)}"

    return _COUNTED_ALIAS.sub(recounted, form)


def _after_first_group(found: re.Match[str]) -> str:
    return found[1] + MARK
