"""Names, paths and lists that tools make anew on each run."""

import json
import random
import re
import string
import uuid
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from exporter.sql import fingerprint, generated_names, rollup
from exporter.sql.generated_names import MARK
from exporter.sql.shape import dbt_node_of, shape_of
from exporter.store.labels import Labeller
from tests.sql.statements import form, in_bulk, sample
from tests.support.environment import case, shared

# Bulk masking knows these, so their runs share a shape.
COMMON = [
    "`orders__dbt_tmp_{uuid_}`",
    "`orders__dbt_tmp_{uuid}`",
    "`orders__dbt_tmp_{t:%Y%m%dT%H}`",
    "orders__tmp_{t:%Y%m%d%H%M%S%f}",
    "fivetran_staging.`crm-deal-staging-{uuid}`",
    "sigma.t_mat_{UUID_}",
    "result{hex:.32}",
    "orders_{hex}_new",
    "load_{seconds}",
    "load{seconds}123_orders",
    "load_{t:%Y%m%d_%H%M%S}",
    "load_{t:%Y_%m_%d_%H_%M_%S}",
    "`load {t:%Y-%m-%dT%H:%M:%SZ}`",
    "scratch.LR_{ALNUM:.5}{seconds}123_daily",
    "scratch.`LR${ALNUM:.21}_daily`",
    "(SELECT 1) SPARK_GEN_SUBQ_{n}",
    "json.`/Volumes/lake/staging/{alnum}.json`",
    "PARQUET.`s3://bucket/day={t:%F}/part-{n}`",
]
RARER = [
    "`orders__dbt_tmp_{t:%Y%m%d}`",
    "`orders__dbt_tmp_{t:%Y%m}`",
    "orders__dbt_tmp{t:%H%M%S%f}",
    "`orders__dbt_tmp_{t:%Y%m%d %H:00:00+00:00}`",
    "_airbyte_tmp_{letters:.3}_orders",
    "orders___artie_{alnum:.5}_{seconds}",
    "__temp_orders_{alnum:.8}",
    "sqlmesh__shop.shop__orders__{crc}",
    "`#Tableau_{n}_{UUID}_{n}_Filter`",
    "`#Tableau_{n}_sid_{hex:.8}_{n}_Group`",
    "gx_temp_{hex:.8}",
    "tmp_orders_{t:%Y_%m_%d}",
    "tmp_x7k2p{alnum:.4}",
    "orders_{hex:.4}1a{hex:.2}",
    "orders_{hex:.14}1a",
    "orders_01hq3v5{alnum:.19}",
    "orders_{seconds}123456789",
    "orders_{t:%Y_%m_%d}_{uuid_}_{n}",
    "run_{t:%Y%m%dT%H%M%S}_{hex:.6}",
    "tmp_{hex:.4}a1",
    "t@v{n}",
    "(SELECT 1) __auto_generated_subquery_name_{n}",
    "t WHERE a BETWEEN :p{n} AND :p1{n} OR b LIKE :q{n} LIMIT :r{n}",
    "ibis_cached_{letters}",
    "dbplyr_{alnum:.10}",
    "(SELECT 1 a) anon_{n} WHERE anon_{n}.a > 0",
    "(SELECT 1 a) `subq_{n}` JOIN (SELECT 1 a) subq_1{n} ON subq_{n}.a < subq_1{n}.a",
    "`csv` . `landing/{alnum}.csv`",
    "`dbfs:/landing/{alnum}`",
]
LASTING = """
    t1 t2 sales_2025 sales_2026 fact_4711 fact_4712 sha256_keys ga4_events events_202611
    events_20261109 events_20261110 events_2026_11_09 events_2026_11_10 snap_01feb2026
    snap_02feb2026 sales_20260101_20260131 sales_20260201_20260228 sales_2026_01_01_2026_01_31
    sales_2026_02_01_2026_02_28 analytics_123456789 analytics_123456780 account_123456789012
    account_c12345678901 tenant_4711471147 tenant_4711471148 face2face deadbeef stg_orders_20261109
    tmp_1 tmp_2 tmp_sales_2025 tmp_sales_2026 temp_sensor_100234 temp_sensor_100235 tmp_fy2025q1
    tmp_fy2025q2 orders__dbt_tmp users__dbt_tmp lr_predictions_v1 lr_predictions_v2 alias_1 alias_2
    calculation_1750724145742463 calculation_1880818214638259 `/BIC/AMOUNT` `/BIC/PRICE` `km/h`
    `m/s` `TEMP(tc_)(1666254443)(0)` `TEMP(tc_)(1666254444)(0)`
    attempts_20261109 crm__deal__2025 crm__deal__2026
""".split()  # noqa: SIM905
ITEMS = [
    "cast('{n}' as date)",
    "CAST(-{n}.5 AS DECIMAL({n}, 2))",
    "cast(cast({n} as string) as timestamp)",
    "to_date('{n}', 'yyyy')",
    "main.util.key_of({n})",
    "date_add(current_date(), {n})",
    "dateadd(DAY, {n}, current_date)",
    "{{fn convert('{n}', SQL_DATE)}}",
    "'{n}'::date",
    "{n}::decimal(9, 2)",
    "INTERVAL {n} DAYS",
    "N'{n}'",
    "${n}",
    ":`a-b_{n}`",
    "({n}, cast({n} as decimal(9, 2)), array(struct({n})))",
]
LONG_NODE = "test.shop." + "accepted_values_" * 40
OWNERS = [
    (json.dumps({"node_id": LONG_NODE}), LONG_NODE),
    (json.dumps({"node_id": LONG_NODE * 200}), (LONG_NODE * 2)[:1000]),
    (json.dumps({"node_id": "model.shop.caf\u00e9_\u58f2"}), "model.shop.caf\u00e9_\u58f2"),
    ('{"node_id": "model.shop.caf\u00e9"}', "model.shop.caf\u00e9"),
    ('{"cron": "0 * * * *", "node_id": "model.a.b", "select": "tag:x**"}', "model.a.b"),
    (json.dumps({"stars": "* " * 50_000, "node_id": "model.a.b"}), "model.a.b"),
    (r'{"node_id": "model.a.b\ud800"}', None),
    (r'{"node_id": "model.a.b\u000a"}', None),
    ('{"a": "*"} */ SELECT \'{"node_id": "model.a.b"}\' /*', None),
]


def runs(template, count=100):
    draw = random.Random(template)

    def parts():
        seconds, key = draw.randrange(1_700_000_000, 1_850_000_000), draw.randbytes(16)
        texts = {
            "uuid": str(uuid.UUID(bytes=key)),
            "uuid_": str(uuid.UUID(bytes=key)).replace("-", "_"),
            "hex": draw.randbytes(20).hex(),
            "alnum": "".join(draw.choices(string.ascii_lowercase + string.digits, k=26)),
            "letters": "".join(draw.choices(string.ascii_lowercase, k=26)),
        }
        return (texts | {name.upper(): text.upper() for name, text in texts.items()}) | {
            "seconds": seconds,
            "t": datetime.fromtimestamp(seconds + draw.random(), UTC),
            "n": draw.randrange(5000),
            "crc": draw.randrange(10**8, 2**32),
        }

    return [f"SELECT * FROM {template.format(**parts())}" for _ in range(count)]


def listed(item, length):
    return f"SELECT a FROM t WHERE b IN ({', '.join(item.format(n=n) for n in range(length))})"


def batch(texts):
    nothing = pa.nulls(len(texts), pa.string())
    columns = dict.fromkeys(("statement_type", "source", "application"), nothing)
    return pa.table({"text": texts, **columns})


def labelled(texts):
    return Labeller().label(batch(texts)).statements


@pytest.mark.parametrize("template", COMMON + RARER)
def test_runs_are_one_pattern_and_so_is_their_sample(template):
    texts = runs(template)
    (only,) = set(map(form, texts))
    # A sample hides a name with a clock's colons, since that could be a value.
    assert form(sample(texts[0])) == only or "%H:" in template


def test_runs_with_common_parts_share_a_shape():
    texts = [text for template in COMMON for text in runs(template)]
    pairs = set(zip(in_bulk(shape_of, texts), map(form, texts), strict=True))
    assert len(pairs) == len(dict(pairs)) <= len(COMMON)


def test_one_of_many_runs_reaches_python_in_any_batch(monkeypatch):
    read = []
    monkeypatch.setattr(fingerprint, "canonical_form", lambda text: read.append(text) or form(text))
    labeller, texts = Labeller(), runs(COMMON[0], 2000)
    for part in (texts[1000:], texts[1000:], texts):
        labeller.label(batch(part))
    assert len(read) == 1


def test_one_shape_is_one_fingerprint():
    draw = random.Random(7)
    fragments = [*"__-` .aZ7\u00e9", "tmp", "'x'", "{uuid}", "{uuid_}", "{hex}"]
    fragments += ["{seconds}", "{t:%Y%m%d%H%M%S}", "{t:%F %T}", "spark_gen_subq_{n}"]
    templates = ["".join(draw.choices(fragments, k=draw.randint(1, 5))) for _ in range(2000)]
    # A name can hold a uuid's hyphens only between backticks.
    templates = [f"`{t.replace('`', '')}`" if "{uuid}" in t else t for t in templates]
    texts = [text for template in templates for text in runs(template, 3)]
    pairs = set(zip(in_bulk(shape_of, texts), map(form, texts), strict=True))
    assert len(pairs) == len(dict(pairs)) < len(set(texts)) - 1000


def test_lasting_names_are_kept_whole():
    assert [name for name in LASTING if form(name) != name and "`" not in name] == []
    assert len(set(map(form, LASTING))) == len(LASTING)


@pytest.mark.parametrize("template", [t for t in COMMON + RARER if "orders" in t or "daily" in t])
def test_the_rest_of_a_name_still_counts(template):
    (text,) = runs(template, 1)
    assert form(text) != form(text.replace("orders", "users").replace("daily", "weekly"))


@pytest.mark.parametrize("item", ITEMS)
def test_a_list_of_one_repeated_item_has_no_length(item):
    texts = [listed(item, length) for length in (1, 2, 3, 50)]
    assert {form(text) for text in texts} == {form(sample(texts[-1]))}


def test_a_list_of_casts_is_the_same_wherever_it_was_cut():
    text = listed(ITEMS[0], 9)
    assert len({form(text[:-cut]) for cut in range(1, 60)}) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ("a IN (cast(1 as date))", "a IN (cast(1 as int))", "a IN (f(1), g(1))", "a IN (f(1))"),
        ("array(percentile(a, 0.5))", "array(percentile(a, 0.5), percentile(a, 0.9))"),
        ("array(f(t.a, 1))", "array(f(t.a, 1), f(t.a, 2))"),
        ("array(f(`a b`, 1))", "array(f(`a b`, 1), f(`a b`, 2))"),
        ("g(f(1) + 1)", "g(f(1), f(2) + 1)"),
        ("FROM a anon_1, b anon_2 WHERE anon_1.x", "FROM a anon_1, b anon_2 WHERE anon_2.x"),
        ("FROM json.`/a`", "FROM csv.`/a`", "FROM json.a"),
        ("SELECT v:`a b`", "SELECT v:`a c`"),
    ],
)
def test_statements_that_differ(texts):
    assert len({form(text) for text in texts}) == len(texts)


def test_a_number_may_end_in_a_point():
    assert form("a > 12. AND b IN (1., 2.)") == form("a > 0.5 AND b IN (1)")


@pytest.mark.parametrize("unit", ["f(", "(f(1), ", "(1::a", "a1", "tmp_", "1", "`/a` ", "(((a),"])
def test_no_repetition_stalls_the_reader(unit):
    assert form("SELECT a, " + unit * (100_000 // len(unit))).startswith("select a ,")


def test_public_statements_have_no_generated_part_and_match_their_sample():
    for path in shared("corpus/sql/tpcds").iterdir():
        text = path.read_text()
        assert MARK not in form(text)
        assert form(sample(text)) == form(text)


def test_a_drivers_listing_forms_no_pattern():
    texts = ["Listing catalogs", "Listing tables 'catalog : a'", "SELECT a FROM listing"]
    assert labelled(texts)["fingerprint"].is_valid().to_pylist() == [False, False, True]


def test_a_dbt_owner_is_read_from_any_comment():
    for template in ("/* {} */ SELECT 2 * 3", "SELECT 2 * 3 /* {} */;"):
        texts = [template.format(comment) for comment, _ in OWNERS]
        assert in_bulk(dbt_node_of, texts) == [node for _, node in OWNERS]


def test_spark_makes_the_same_shapes_and_owners(spark):
    texts = [text for template in COMMON + RARER for text in runs(template, 5)]
    texts += [*LASTING, "a1" * 50_000, *(f"/* {comment} */ SELECT 1" for comment, _ in OWNERS)]
    table = spark.createDataFrame(pa.table({"text": texts}))
    for expression in (shape_of, dbt_node_of):
        rows = table.selectExpr(rollup._spark(expression("text"))).collect()
        assert [value for (value,) in rows] == in_bulk(expression, texts)


def test_the_cases_with_known_answers():
    cases = json.loads(case("generated-names.json").read_text())
    for texts in cases["same"].values():
        (only,) = set(labelled(texts)["fingerprint"].to_pylist())
        assert only is not None
    for texts in cases["different"].values():
        assert len(set(labelled(texts)["fingerprint"].to_pylist())) == len(texts)
    assert not labelled(cases["no_pattern"])["fingerprint"].drop_null()
    (owner,) = labelled(cases["owned_by_a_dbt_node"])["source"].to_pylist()
    assert owner.startswith("dbt_model:test.shop.")
    assert owner.endswith(".0f1e2d3c4b")


def test_the_quick_look_at_a_name_spares_none_that_is_generated(monkeypatch):
    draw = random.Random(3)
    words = "tmp temp staging scratch __dbt_tmp _airbyte_tmp_ __artie_ __temp_ tableau_ sid_ ibis_"
    words += " dbplyr_ spark_gen_subq_ lr$ lc_ 2026 11 15 17 _ _ _ - __ t"
    runs = ("0123456789", "0123456789abcdef", "abcxyz234567")

    def part():
        run = "".join(draw.choices(draw.choice(runs), k=draw.choice((1, 3, 5, 8, 10, 13, 20, 26))))
        return draw.choice((run, draw.choice(words.split())))

    names = ["".join(part() for _ in range(draw.randint(1, 5))) for _ in range(10_000)]
    quick = list(map(generated_names.without_generated_parts, names))
    monkeypatch.setattr(generated_names, "MAY_BE_GENERATED", re.compile(""))
    assert quick == list(map(generated_names.without_generated_parts, names))
