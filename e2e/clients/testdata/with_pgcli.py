"""Runs the queries with which pgcli starts, and asks its completer."""

import os

from pgcli.completion_refresher import CompletionRefresher
from pgcli.pgcompleter import PGCompleter
from pgcli.pgexecute import PGExecute
from pgspecial.main import PGSpecial
from prompt_toolkit.document import Document

env = os.environ
executor = PGExecute(env["PGDATABASE"], env["PGUSER"], "", env["PGHOST"], env["PGPORT"])
special = PGSpecial()
completer = PGCompleter(smart_completion=True, pgspecial=special)
for refresh in CompletionRefresher.refreshers.values():
    refresh(completer, executor)

for typed, wanted in [
    ("SELECT * FROM cust", "customers"),
    ("SELECT * FROM sales.", "regions"),
    ("SELECT * FROM orders o WHERE o.", "total"),
    ("SELECT * FROM orders JOIN ", "customers ON customers.id = orders.customer_id"),
]:
    offered = [c.text for c in completer.get_completions(Document(typed), None)]
    assert wanted in offered, (typed, offered)
    print(typed, "->", wanted)

for command in [r"\dt", r"\dv", r"\dn", r"\d orders", r"\d+ customers", "TABLE kinds"]:
    for title, rows, headers, status, *_ in executor.run(command, special):
        print(title, headers, list(rows), status)
