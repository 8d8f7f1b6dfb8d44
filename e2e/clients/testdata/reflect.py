"""Reflects the database with SQLAlchemy, and queries through what it found."""

import sqlalchemy as sa

for driver in ("psycopg2", "psycopg"):
    engine = sa.create_engine(f"postgresql+{driver}://")
    inspector = sa.inspect(engine)
    print(inspector.default_schema_name, inspector.get_schema_names(), inspector.has_table("nothing"))
    for schema in ("public", "sales"):
        print(inspector.get_sequence_names(schema), inspector.get_enums(schema), inspector.get_materialized_view_names(schema))
        for table in sorted(inspector.get_table_names(schema) + inspector.get_view_names(schema)):
            for what in ("columns", "pk_constraint", "foreign_keys", "indexes", "unique_constraints", "check_constraints", "table_comment"):
                print(table, what, getattr(inspector, "get_" + what)(table, schema))

    metadata = sa.MetaData()
    metadata.reflect(engine)
    orders, customers = metadata.tables["orders"], metadata.tables["customers"]
    query = (
        sa.select(customers.c.country, sa.func.sum(orders.c.total))
        .select_from(orders.join(customers))
        .where(orders.c.note.in_(["note-1", "note-2"]))
        .group_by(customers.c.country)
        .order_by(customers.c.country)
    )
    with engine.connect() as connection:
        print(connection.execute(query).all())
