"""Sets up a new Superset in this process, and uses its REST API. It opens no port and loads no page."""

import contextlib
import io
import os
import secrets
from pathlib import Path

env = os.environ
home = Path(env["HOME"])
(home / "settings.py").write_text(
    f"SECRET_KEY = {secrets.token_hex()!r}\nWTF_CSRF_ENABLED = False\nTALISMAN_ENABLED = False\nRATELIMIT_ENABLED = False\n"
)
env.update(SUPERSET_HOME=str(home), SUPERSET_CONFIG_PATH=str(home / "settings.py"), SCARF_ANALYTICS="false")


def start():
    from flask_migrate import upgrade
    from superset import security_manager
    from superset.app import create_app

    app = create_app()
    password = secrets.token_hex()
    with app.app_context():
        upgrade()
        app.appbuilder.add_permissions(update_perms=True)
        security_manager.sync_role_definitions()
        security_manager.add_user("admin", "A", "B", "admin@localhost", security_manager.find_role("Admin"), password)
    client = app.test_client()
    client.post("/login/", data={"username": "admin", "password": password})

    def call(path, body=None):
        response = client.open("/api/v1/" + path, method="POST" if body else "GET", json=body)
        assert response.status_code < 300, (path, response.text)
        return response.json

    return call


def explore(call):
    uri = "postgresql://{PGUSER}@{PGHOST}:{PGPORT}/{PGDATABASE}".format(**env)
    database = call("database/", {"database_name": "lake", "sqlalchemy_uri": uri})["id"]
    yield sorted(call(f"database/{database}/schemas/")["result"])
    yield call(f"database/{database}/tables/?q=(schema_name:public)")["result"]
    table = call(f"database/{database}/table_metadata/?name=orders&schema=public")
    yield [table[part] for part in ("columns", "primaryKey", "foreignKeys", "comment")]
    dataset = call("dataset/", {"database": database, "schema": "public", "table_name": "orders"})["id"]
    yield sorted((c["column_name"], c["type"]) for c in call(f"dataset/{dataset}")["result"]["columns"])
    month = {"columnType": "BASE_AXIS", "expressionType": "SQL", "sqlExpression": "placed", "label": "placed", "timeGrain": "P1M"}
    total = {"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "total"}, "label": "sum"}
    query = {"columns": [month, "note"], "metrics": [total], "orderby": [[total, False]], "row_limit": 10}
    yield call("chart/data", {"datasource": {"id": dataset, "type": "table"}, "queries": [query]})["result"][0]["data"]
    yield call("sqllab/execute/", {"database_id": database, "schema": "public", "sql": "SELECT count(*) FROM big_orders"})["data"]


# Superset's own log holds times and paths, which differ from run to run.
with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
    answers = list(explore(start()))
print(*answers, sep="\n")
