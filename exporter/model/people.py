"""SQL that keeps people out of what may become a label. DuckDB and Spark both run it."""

_ADDRESS = "(@|%40)[0-9.-]*[^0-9. -]"  # Not a version, as in tool@1.2.
_SEPARATORS = '._-+/:=,()[]<>|#"'
_SHORTEST_NAME = 3
_SERVICE_WORDS = (
    "svc|service|sa|sp|bot|robot|system|admin|app|api|ci|prod|dev|test|team|user|job|jobs|batch"
    "|etl|elt|bi|ml|sql|data|analytics|reporting|reports|ops|platform|finance|marketing|sales"
    "|databricks|spark|python|jdbc|odbc|dbt|airflow|dagster|prefect|fivetran|airbyte|hightouch"
    "|census|tableau|powerbi|looker|qlik|sigma|hex|mode|metabase|superset|redash|grafana"
    "|monitor|monitoring|datadog|pingdom|newrelic|dynatrace|prometheus|zabbix|nagios|splunk"
    "|thoughtspot|domo|alteryx"
)
"""An account with one of these in its name is taken for a tool's or a team's."""


def without_address(value: str) -> str:
    """NULL for a value that holds an e-mail address."""
    return f"""CASE WHEN NOT (contains({value}, '@') OR contains({value}, '%40')) THEN {value}
        WHEN regexp_extract({value}, '{_ADDRESS}', 0) = '' THEN {value} END"""


def application_without_person(value: str, user: str) -> str:
    """NULL for an application that holds an e-mail address or its user's name."""
    return _unless(_holds_name(value, user), value, user)


def tag_without_person(value: str, user: str, rarely: str = "{}") -> str:
    """Likewise. A tag is also NULL if it is just a service account's name, or is not plain text.

    `rarely` is a format for the long condition that few values reach.
    """
    is_personal = f"{_words(value)} = {_name(user)} OR {_holds_name(value, user)}"
    kept = _unless(rarely.format(is_personal), value, user)
    return f"CASE WHEN left(ltrim({value}), 1) NOT IN ('', '{{', '[') THEN {kept} END"


def _unless(is_personal: str, value: str, user: str) -> str:
    """Comparing words is slow, so it is kept for values that hold the name's first letters."""
    start = f"regexp_extract(lower(coalesce({user}, '')), '^[a-z0-9]*', 0)"
    return f"""CASE WHEN NOT contains(lower({value}), {start}) THEN {without_address(value)}
        WHEN NOT ({is_personal}) THEN {without_address(value)} END"""


def _holds_name(value: str, user: str) -> str:
    """The user `jsmith` is in `dev_jsmith`, and `ana.roe` in `AnaRoe-laptop`.

    But `etl` may well run `etl_daily`, and `tableau` Tableau.
    """
    words, name = _words(value), _name(user)
    joined = f"' ' || replace({name}, ' ', '') || ' '"
    return f"""(contains({words}, {name}) OR contains({words}, {joined}))
        AND length(trim({name})) >= {_SHORTEST_NAME}
        AND regexp_extract({name}, ' ({_SERVICE_WORDS}) ', 0) = ''"""


def _name(user: str) -> str:
    return _words(f"split_part(coalesce({user}, ''), '@', 1)")


def _words(text: str) -> str:
    """In lower case, with a space before and after each."""
    # The two engines escape an apostrophe and a backslash differently.
    separators = f"'{_SEPARATORS}' || chr(39) || chr(92)"
    spaces = " " * (len(_SEPARATORS) + 2)
    return f"(' ' || trim(translate(lower({text}), {separators}, '{spaces}')) || ' ')"
