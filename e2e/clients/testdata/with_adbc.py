"""Reads the schema and the rows as Arrow, through ADBC's driver for PostgreSQL."""

from adbc_driver_postgresql import dbapi

with dbapi.connect("postgresql://") as connection, connection.cursor() as cursor:
    for table in ("orders", "kinds", '"Odd Name"', "big_orders"):
        print(connection.adbc_get_table_schema(table))
    print(connection.adbc_get_table_schema("regions", db_schema_filter="sales"))
    for database in connection.adbc_get_objects(catalog_filter=connection.adbc_current_catalog, db_schema_filter="public").read_all().to_pylist():
        for table in sorted(database["catalog_db_schemas"][0]["db_schema_tables"], key=lambda table: table["table_name"]):
            print(table["table_name"], table["table_type"], sorted(table["table_constraints"], key=str))
            print([(column["ordinal_position"], column["column_name"], column["remarks"]) for column in table["table_columns"]])
    for sql in ("TABLE kinds", "SELECT * FROM orders ORDER BY id LIMIT 3"):
        cursor.execute(sql)
        print(cursor.fetch_arrow_table().to_pylist())
