"""An application with one connection string: it migrates, writes, and reports on the lake."""

import sys

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata, produce_migrations
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import orm


class Base(orm.DeclarativeBase):
    pass


class Kind(Base):
    __tablename__ = "kinds"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    code: orm.Mapped[str] = orm.mapped_column(unique=True)
    label: orm.Mapped[str]


engine = sa.create_engine(sys.argv[1], pool_pre_ping=True)
for attempt in ("first", "second"):
    with engine.begin() as connection:
        context = MigrationContext.configure(connection)
        print(attempt, [change[0] for change in compare_metadata(context, Base.metadata)])
        for operation in produce_migrations(context, Base.metadata).upgrade_ops.ops:
            Operations(context).invoke(operation)

print("views", sa.inspect(engine).get_view_names())
reader = sa.create_engine(sys.argv[1], connect_args={"options": "-c splitql.catalog=tables"})
print("tables", sorted(sa.inspect(reader).get_table_names()))
reader.dispose()
reflected = sa.MetaData()
reflected.reflect(engine, only=["events"], views=True)  # as pandas does
events = reflected.tables["events"]
print("columns", events.columns.keys())

with orm.Session(engine) as session:
    session.add_all([Kind(code="a", label="Alpha"), Kind(code="B", label="Beta")])
    report = sa.select(Kind.label, sa.func.count()).join(events, events.c.kind == Kind.code).where(events.c.id >= 0)
    print("report", [tuple(row) for row in session.execute(report.group_by(Kind.label).order_by(Kind.label))])
    session.commit()
    print("kept", session.query(Kind).count())

Base.metadata.drop_all(engine)
