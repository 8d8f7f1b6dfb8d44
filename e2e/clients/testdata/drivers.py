"""Lists tables, binds every type and reads in batches through one Python driver."""

import asyncio
import datetime as dt
import os
import sys
import uuid
from decimal import Decimal

SCALARS = [
    ("bool", True),
    ("int2", -7),
    ("int4", 2**31 - 1),
    ("int8", -(2**62)),
    ("float4", 1.5),
    ("float8", 0.1),
    ("numeric", Decimal("12.250")),
    ("numeric", Decimal("123456789012345678901234567890123456789012.5")),
    ("text", "it's \\ é"),
    ("text", None),
    ("bytea", b"\x00\xff"),
    ("date", dt.date(2024, 2, 29)),
    ("time", dt.time(1, 2, 3)),
    ("timestamp", dt.datetime.fromisoformat("1969-01-02 03:04:05.006")),
    ("timestamptz", dt.datetime.fromisoformat("2024-01-02 03:04:05+02:00")),
    ("uuid", uuid.UUID(int=7)),
    ("jsonb", '{"a": [1]}'),
]
VALUES = [
    *SCALARS,
    ("interval", dt.timedelta(days=1, minutes=90)),
    ("int4[]", [1, None, -2]),
    ("text[]", ["a,b", ""]),
    ("numeric[]", [Decimal("1.5"), Decimal("-20.5")]),
]
COLUMNS = """SELECT table_name, column_name, data_type FROM information_schema.columns
    WHERE table_schema = 'public' ORDER BY 1, ordinal_position"""


def show(rows):
    for row in rows:
        print([bytes(v) if isinstance(v, memoryview) else v for v in row])


def exercise(cursor, values, mark="%s"):
    for name, value in values:
        cursor.execute(f"SELECT CAST({mark} AS {name}) FROM customers WHERE id = {mark}", [value, 3])
        show(cursor.fetchall())
    for sql, params in [
        (f"SELECT {mark} + 1", [41]),
        (f"SELECT sum(total), count(*) FROM orders WHERE placed < {mark}", [dt.date(2024, 2, 1)]),
        (f"SELECT * FROM kinds WHERE int2 = {mark}", [1]),
        (f"SELECT * FROM ({COLUMNS}) c WHERE data_type <> {mark} ORDER BY 1, 2", ["none"]),
    ]:
        cursor.execute(sql, params)
        print([tuple(column)[:2] for column in cursor.description])
        show(cursor.fetchall())


def read_in_batches(connection):
    with connection.cursor("batches") as cursor:
        cursor.itersize = 64
        cursor.execute("SELECT id, total FROM orders WHERE id = ANY(%s) OR id > 700 ORDER BY id", [[1, 2]])
        print(sum(total for _, total in cursor))
    connection.commit()


def use_psycopg2():
    import psycopg2.extras

    psycopg2.extras.register_uuid()
    connection = psycopg2.connect("")
    cursor = connection.cursor()
    exercise(cursor, VALUES)
    read_in_batches(connection)
    cursor.copy_expert("COPY kinds TO STDOUT WITH csv", sys.stdout)
    try:
        cursor.execute("SELECT 1 / (id - 3) FROM customers")
    except psycopg2.Error as error:
        print(error.pgcode)
    connection.rollback()


def use_psycopg3():
    import psycopg
    from psycopg.types import TypeInfo

    with psycopg.connect(prepare_threshold=0) as connection:
        for binary in (False, True):
            exercise(connection.cursor(binary=binary), VALUES)
        read_in_batches(connection)
        print(TypeInfo.fetch(connection, "uuid"), TypeInfo.fetch(connection, "hstore"))
        with connection.pipeline():
            cursors = [connection.execute("SELECT name FROM customers WHERE id = %s", [i]) for i in (1, 2)]
        show(cursor.fetchone() for cursor in cursors)
        with connection.cursor().copy("COPY (SELECT id, total FROM orders WHERE id = 3) TO STDOUT (FORMAT binary)") as copy:
            copy.set_types(["int8", "numeric"])
            show(copy.rows())


def use_asyncpg():
    import asyncpg

    async def main():
        async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
            for name, value in VALUES:
                show(await pool.fetch(f"SELECT $1::{name} FROM customers WHERE id = $2", value, 3))
            show(await pool.fetch("SELECT $1 + 1", 41))
            show(await pool.fetch("TABLE kinds"))
            show(await pool.fetch(COLUMNS))
            async with pool.acquire() as connection, connection.transaction():
                print(sum([row[0] async for row in connection.cursor("SELECT total FROM orders", prefetch=64)]))
            try:
                await pool.fetch("SELECT pg_sleep(60)", timeout=0.2)
            except TimeoutError:
                print("cancelled", await pool.fetchval("SELECT 1"))

    asyncio.run(main())


def use_odbc():
    import pyodbc

    connection = pyodbc.connect(
        "Driver={TOOLS}/lib/psqlodbcw.so;Server={PGHOST};Port={PGPORT};Database={PGDATABASE};Uid={PGUSER};"
        "UseDeclareFetch=1;Fetch=64;BoolsAsChar=0".format(**os.environ)
    )
    cursor = connection.cursor()
    exercise(cursor, SCALARS, "?")
    show(cursor.tables(schema="public"))
    for table in ("orders", "kinds"):
        show([*row][:18] for row in cursor.columns(table=table))
    show(cursor.primaryKeys("regions", schema="sales"))
    show(cursor.foreignKeys(foreignTable="orders"))
    show(cursor.statistics("orders"))
    print(sum(row.total for row in cursor.execute("SELECT total FROM orders")))


globals()["use_" + sys.argv[1]]()
