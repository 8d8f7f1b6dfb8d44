"""Types at psql on a terminal: tab completion and Ctrl-C."""

import os
import sys

import pexpect
import psycopg

psql = pexpect.spawn(
    sys.argv[1],
    ["-XAtq", "-P", "pager=off", "-v", "PROMPT1=ready>"],
    encoding="utf-8",
    env={**os.environ, "TERM": "dumb"},
    timeout=60,
)


def enter(keys):
    psql.expect_exact("ready>")
    psql.send(keys + "\n")


enter("SELECT 'table:' || count(*) FROM cust\t;")
psql.expect(r"table:\d+")
print(psql.after)
enter("SELECT 'column:' || count(*) FROM orders WHERE custom\t = 3;")
psql.expect(r"column:\d+")
print(psql.after)
enter("SELECT 'schema:' || count(*) FROM sal\treg\t;")
psql.expect(r"schema:\d+")
print(psql.after)

marker = f"SELECT pg_sleep(60), {os.getpid()};"
enter(marker)
with psycopg.connect(autocommit=True) as watcher:
    while not watcher.execute("SELECT FROM pg_stat_activity WHERE query = %s", [marker]).rowcount:
        watcher.execute("SELECT pg_sleep(0.05)")
psql.sendintr()
psql.expect(r"ERROR: +canceling statement due to user request")
print(psql.after)
enter(r"\q")
psql.expect(pexpect.EOF)
