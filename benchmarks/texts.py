"""Seeded SQL templates, in the styles of unlike tools.

`@day`, `@number`, `@list`, `@rows` and `@uuid` are filled in for each run.
"""

import json
import random
from collections.abc import Callable

_WORDS = """
    customer order store region channel product margin revenue discount quantity status segment
    invoice shipment supplier campaign session device country currency tax cost price score
""".split()  # noqa: SIM905
_AGGREGATES = ("SUM", "MAX", "MIN", "AVG", "COUNT")


def _name(draw: random.Random) -> str:
    return "_".join(draw.sample(_WORDS, draw.randint(1, 3)))


def _width(draw: random.Random) -> int:
    """Most statements are short, and a few run to several kB."""
    return min(120, 1 + int(draw.lognormvariate(1.4, 1)))


def dashboard(number: int, draw: random.Random) -> str:
    """One line with every name in backticks, as BI tools write it."""
    quote = "`{}`".format if draw.random() < 0.8 else str
    table = ".".join(map(quote, ("main", draw.choice(_WORDS), f"{_name(draw)}_{number}")))
    columns = []
    for _ in range(_width(draw)):
        name = _name(draw)
        column = f"{quote('t')}.{quote(name)}"
        columns.append(
            draw.choice(
                (
                    f"{column} AS {quote(name)}",
                    f"{draw.choice(_AGGREGATES)}({column}) AS `sum:{name.title()}:ok`",
                    f"CASE WHEN {column} IS NULL THEN 'n/a' ELSE {column} END AS `{name} (2)`",
                    f"COALESCE({column} * 1.19, 0)",
                )
            )
        )
    join = f" JOIN {quote('main')}.{quote('dim')}.{quote(_name(draw))} d USING (id)"
    return (
        f"SELECT {', '.join(columns)} FROM {table} t{join * (draw.random() < 0.4)}"
        f" WHERE {quote('day')} >= DATE '@day' AND {quote(_name(draw))} IN (@list)"
        f" AND {quote('city')} <> '{draw.choice(('Leeds', 'Zürich', '東京'))} @number'"
        + draw.choice((" GROUP BY ALL ORDER BY 1", " LIMIT 1000", ""))
    )


def pipeline(number: int, draw: random.Random) -> str:
    """dbt's models and merges, a loader's inserts, and what drivers send between them."""
    model = f"{_name(draw)}_{number}"
    table = f"`lake`.`gold`.`{model}`"
    node = {"app": "dbt", "invocation_id": "@uuid", "node_id": f"model.p{number % 7}.{model}"}
    columns = ",\n".join(
        f"        cast({_name(draw)} as decimal(18, 2)) as {_name(draw)}"
        + draw.choice(("", "", " /* the team's own */"))
        for _ in range(_width(draw))
    )
    kind = number % 20
    if kind == 19:
        return f"Listing columns 'catalog : lake, tablePattern : {model}'"
    if kind >= 17:
        return f"INSERT INTO {table} VALUES @rows"
    if kind == 16:
        return (
            f"/* {json.dumps(node)} */\nmerge into {table} as d using `{model}__dbt_tmp_@uuid` as s"
            " on s.id <=> d.id when matched then update set * when not matched then insert *"
        )
    return (
        f"/* {json.dumps(node)} */\n{f'insert overwrite {table}' * (kind % 3 == 0)}\n"
        f"with source as (\n    -- Late rows don't count\n    select\n{columns}\n"
        f"    from `lake`.`silver`.`{model}`\n    where loaded_at > '@day 00:00:00'\n"
        "        and batch = @number and not deleted\n)\nselect * from source"
    )


def lakehouse(number: int, draw: random.Random) -> str:
    """A column on each line, all in backticks. Half of the patterns build or fill a table."""
    name = f"{_name(draw)}_{number}"
    columns = ",\n  ".join(
        f"`t`.`{column}` AS `{column}`" for column in (_name(draw) for _ in range(_width(draw) + 4))
    )
    write = (
        f'/* {{"app": "dbt", "node_id": "model.shop.m_{name}"}} */\n'
        f"create or replace table `prod`.`shop`.`m_{name}` using delta as\n",
        f"INSERT INTO `prod`.`mart`.`agg_{name}`\n",
        "",
        "",
    )[number % 4]
    join = f"JOIN `prod`.`core`.`dim_{_name(draw)}` `d` ON `d`.`id` = `t`.`id`\n"
    return (
        f"{write}SELECT {columns}\nFROM `prod`.`sales`.`fct_{name}` `t`\n"
        f"{join * (draw.random() < 0.5)}WHERE `t`.`day` >= DATE '@day' "
        "AND `t`.`city` = 'São Paulo' AND `t`.`store_id` IN (@list)"
    )


STYLES: dict[str, Callable[[int, random.Random], str]] = {
    "dashboards": dashboard,
    "pipelines": pipeline,
    "lakehouse": lakehouse,
}


def templates(style: str, count: int) -> list[str]:
    draw = random.Random(style)
    return [STYLES[style](number, draw) for number in range(count)]
