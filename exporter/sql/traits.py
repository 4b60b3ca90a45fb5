"""What a statement's canonical form shows without a parse."""

import re

_AGGREGATE = re.compile(
    r"count\w*|sum|avg|mean|min|max|min_by|max_by|median|mode|any_value|first|last|every|some"
    r"|bool_and|bool_or|bit_and|bit_or|bit_xor|collect_list|collect_set|\w+_agg|listagg|measure"
    r"|approx_\w+|percentile\w*|stddev\w*|std|var_\w+|variance|corr|covar_\w+|regr_\w+"
    r"|skewness|kurtosis|try_sum|try_avg|histogram_numeric|pivot"
)
# Searching for each in turn is quicker than trying them all at every word.
_REDUCING_CLAUSES = tuple(map(re.compile, (" group by ", " limit [?:(]", " distinct (?!from )")))
_JOIN = re.compile(r" join(?<! \. join) ")
_CLAUSE_MARK = re.compile(
    r" (?:distinct from|\. \w+|, lateral \w+ \(|, (?:explode|posexplode|inline)\w* \("
    r"|[(),;]|from|select|where|group|having|qualify|window|order|sort|cluster|distribute"
    r"|lateral view|values)(?= )"
)
_FIRST_WORD = re.compile(r"[a-z]+")
_WRITE_AFTER_WITH = re.compile(r"\) (insert|merge|update|delete) (?:into|overwrite|from|\w+ set)")
_SYNONYMS = {
    "desc": "describe",
    "from": "select",
    "values": "select",
    "table": "select",
    "listing": "show",  # History records a driver's metadata calls as "Listing tables …".
}
_TYPES = frozenset(
    "alter analyze copy create delete describe drop explain grant insert merge optimize "  # noqa: SIM905
    "refresh replace revoke select set show truncate update use".split()
)


def statement_type(form: str) -> str:
    word = first[0] if (first := _FIRST_WORD.search(form)) else ""
    if word == "with":
        word = write[1] if (write := _WRITE_AFTER_WITH.search(form)) else "select"
    word = _SYNONYMS.get(word, word)
    return word.upper() if word in _TYPES else "OTHER"


def joins_without_reducing(form: str) -> bool:
    """Whether rows returned can stand in for the rows that a join put out."""
    has_join = bool(_JOIN.search(f" {form} "))
    if not (has_join or "," in form.partition("from")[2]) or _reduces_rows(form):
        return False
    return has_join or _lists_tables(form)


def _reduces_rows(form: str) -> bool:
    calls = (before.rpartition(" ")[2] for before in form.split(" (")[:-1])
    return any(map(_AGGREGATE.fullmatch, calls)) or any(c.search(form) for c in _REDUCING_CLAUSES)


def _lists_tables(form: str) -> bool:
    """Whether a comma stands between the tables of a FROM clause."""
    clauses = [""]  # The last clause begun inside each open bracket.
    for mark in map(str.strip, _CLAUSE_MARK.findall(f" {form} ")):
        if mark == "," and clauses[-1] == "from":
            return True
        if mark.endswith("("):
            clauses.append("")
        elif mark == ")" and len(clauses) > 1:
            clauses.pop()
        elif mark != "," and not mark.startswith((".", "distinct")):
            clauses[-1] = mark
    return False
