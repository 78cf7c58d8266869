import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp

from bot.sources.databases.guard import BadQuery, check
from bot.sources.databases.lineage import columns_behind, names_for
from bot.sources.databases.schema import Schema, SourceColumn, SourceTable


def table(name, *columns):
    return SourceTable("public", name, tuple(SourceColumn(column, "text") for column in columns))


TABLES = table("orders", "id", "customer", "total"), table("people", "customer", "email")
POSTGRESQL, MYSQL = Schema("postgres", TABLES), Schema("mysql", TABLES)


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("delete from orders", "Only one SELECT"),
        ("select 1 from orders; select 2 from orders", "Only one SELECT"),
        ("with d as (delete from orders returning *) select * from d", "Only one SELECT"),
        ("select * into copied from orders", "Only one SELECT"),
        ("select * from orders for update", "Only one SELECT"),
        ("explain analyze delete from orders", "Only one SELECT"),
        ("select nextval('s') from orders", "nextval is not allowed"),
        ('select "pg_sleep"(1) from orders', "pg_sleep is not allowed"),
        ("select * from orders, pg_ls_dir('.')", "pg_ls_dir is not allowed"),
        ("select public.lower(customer) from orders", "of a schema"),
        ("select * from orders, public.lower('x')", "no table"),
        ("select (customer).pg_read_file from orders", "no field"),
        ("select f.pg_read_file from orders, lower('x') f", "no column pg_read_file"),
        ("select lower.pg_read_file from orders, lower('x')", "no column pg_read_file"),
        ("select f.pg_read_file from orders, lateral lower(customer) f", "no column pg_read_file"),
        ("select f.pg_read_file, 1 as pg_read_file from orders, unnest(array['x']) f", "no column pg_read_file"),
        ("select p.row_to_json from people p", "no column row_to_json"),
        ("select * from pg_shadow", "no table pg_shadow"),
        ("with pg_shadow as (select * from pg_shadow) select * from pg_shadow, orders", "no table pg_shadow"),
        ("select * from information_schema.tables", "no table information_schema.tables"),
        ("select current_user from orders", "who is connected"),
        ("select * from order_s", "It has orders"),
        ("select 4217", "reads none"),
        ("select from from", "can't read"),
        ("select " + "(" * 5000 + "1" + ")" * 5000, "can't read"),
        ("", "Only one SELECT"),
    ],
    ids=lambda value: value[:50],
)
def test_a_refusal_says_why(sql, why):
    with pytest.raises(BadQuery, match=why):
        check(sql, POSTGRESQL)


@pytest.mark.parametrize(
    "sql",
    [
        "select @a := total from orders",
        "select @@datadir from orders",
        "select load_file('x') from orders",
        "select sleep(1) from orders",
        "select * from orders into outfile 'x'",
        "select /*+ MAX_EXECUTION_TIME(0) */ id from orders",
        "select * from mysql.user",
    ],
)
def test_mysqls_own_ways_out_are_refused(sql):
    with pytest.raises(BadQuery):
        check(sql, MYSQL)


def test_no_comment_is_sent():
    assert check("select id from orders /*!50000 into outfile 'x' */; -- end", MYSQL).sql == "select id from orders"


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        ("select count(*) from people", ""),
        ('select p."EMAIL" as e from people p', "email"),
        ("select id from orders where customer in (select customer from people where email > '')", "customer email id"),
        ("select id from orders join people using (customer)", "customer id"),
        ("select id from orders natural join people", "customer email id total"),
        ("select * from people", "customer email"),
        ("select count(p.*) from people p", "customer email"),
        ("select p::text from people p", "customer email"),
        ("select b from people as p(a, b)", "customer email"),
        ("with p as (select 1) select p.row_to_json from people p", "customer email"),
        ("select id from orders o where not exists (select * from people p where p.customer = 'a')", "customer id"),
        ("select id from orders where exists (select p.* from people p limit 1)", "id"),
        ("select id from orders where exists (select distinct * from people offset 1)", "customer email id"),
        ("select id from orders where exists (select * from people group by 1, 2)", "customer email id"),
        ("select id from orders where exists (select * from people except select 'a', 'b')", "customer email id"),
        ("with p as (select customer from people) select * from p", "customer"),
        ("with people as (select customer from people) select people.* from people", "customer"),
        ("with people as (select customer from people) select * from people", "customer"),
        ("with people as (select * from people) select customer from people", "customer email"),
        ("with p as (select * from people), people as (select 1) select 1 from p", "customer email"),
        ("select * from (with people as (select 1) select 1) s, people", "customer email"),
        ('with "People" as (select 1) select * from people', "customer email"),
        ("select * from (select customer from people) p", "customer"),
        ("select o.* from orders o join people using (customer)", "customer id total"),
        ("select * from orders where customer in (select customer from people)", "customer id total"),
        ("select * from (orders join people using (customer))", "customer email id total"),
        ("select s.* from people p, lateral (select p.*) s", "customer email"),
    ],
)
def test_the_columns_that_a_query_may_read_are_known(sql, columns):
    assert check(sql, POSTGRESQL).columns == set(columns.split())


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        *((one, "select concat(email -> 'k') from people") for one in ("postgres", "mysql", "sqlite", "duckdb")),
        ("duckdb", "select concat(customer -> customer.email) from people customer"),
        ("duckdb", "select concat(people -> 'email') from people"),
        ("postgres", "select j from (people join orders using (customer)) j"),
        ("postgres", "select b from (people join orders using (customer)) j(a, b)"),
        ("postgres", "select total from people total where exists (select 1 from orders total)"),
        ("postgres", "select (select total from people total) from (select 1 from orders total) s"),
        ("duckdb", "select public.people from public.people"),
        ("duckdb", "select t from (pivot people on customer) t"),
        ("duckdb", "select b from people unpivot (v for n in (customer)) t(b)"),
        ("snowflake", "select b from people pivot (count(customer) for customer in ('a')) t(b, c)"),
        ("snowflake", "select b from people match_recognize(all rows per match pattern (a) define a as true) t(a, b)"),
        ("sqlite", "select rowid from people"),
        ("mysql", "select _rowid from people"),
    ],
)
def test_a_column_that_is_read_without_being_named_as_one_is_known(dialect, sql):
    assert "email" in check(sql, Schema(dialect, TABLES)).columns


@pytest.mark.parametrize(
    ("dialect", "sql", "is_read"),
    [
        ("duckdb", "select * exclude (email) from people", False),
        ("bigquery", "select p.* except (email) from people p join orders using (customer)", False),
        ("clickhouse", "select * except (email) from people a, people b", True),
        ("duckdb", "select * exclude (email) replace (email as customer) from people", True),
        ("clickhouse", "select * except 'x' from people", True),
        ("duckdb", "select * exclude (customer) from people", True),
    ],
)
def test_a_star_does_not_read_what_it_leaves_out(dialect, sql, is_read):
    assert ("email" in check(sql, Schema(dialect, TABLES)).columns) == is_read


def test_a_nested_field_is_read_by_its_two_names():
    nested = Schema("clickhouse", (table("visits", "id", "who.email"),))
    assert check("select who.email from visits", nested).columns == {"who.email"}


@pytest.mark.parametrize(
    "sql",
    [
        "with system_totals as (select id from orders) select to_jsonb(id) from system_totals",
        "select t.n, t.ordinality from orders, unnest(array[id]) with ordinality t(n)",
        "select id from orders where to_tsvector(customer) @@ plainto_tsquery('a')",
    ],
)
def test_an_ordinary_query_is_sent_unchanged(sql):
    assert check(sql, POSTGRESQL).sql == sql


@settings(max_examples=60)
@given(st.text("ab'\"\\;-/*!%: \n", max_size=12), st.sampled_from([POSTGRESQL, MYSQL]))
def test_any_text_in_a_query_stays_that_text(text, schema):
    checked = check(f"select id from orders where customer = {exp.convert(text).sql(schema.dialect)}", schema)
    assert [literal.name for literal in checked.tree.find_all(exp.Literal)] == [text]


@pytest.mark.parametrize(
    "sql",
    [
        "with p(contact) as (select email from people) select contact from p",
        "select contact from (select lower(email) from people) p(contact)",
        "select customer as contact from orders union select email from people",
    ],
)
def test_a_column_is_followed_through_a_name_that_it_gets_by_its_place(sql):
    assert "email" in columns_behind(sql, "postgres", ["contact"])
    assert "contact" in names_for(sql, Schema("postgres", ()), ["email"])
