"""Has Django write models for the tables, and queries through those."""

import io
import os
import runpy
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.db.models import Avg, Count, Sum
from django.db.models.functions import TruncMonth

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}},
    USE_TZ=True,
    TIME_ZONE="Europe/Paris",
)
django.setup()

source = io.StringIO()
call_command("inspectdb", "customers", "orders", "kinds", "Odd Name", "big_orders", include_views=True, stdout=source)
print(source.getvalue())
print(sorted(django.db.connection.introspection.table_names(include_views=True)))

models = Path.home() / "models.py"
models.write_text(source.getvalue().replace("managed = False", "managed = False; app_label = 'lake'"))
orders = runpy.run_path(str(models), run_name="lake.models")["Orders"].objects
print(list(orders.annotate(month=TruncMonth("placed")).values("month").annotate(Sum("total")).order_by("month")))
print(list(orders.filter(customer__country="FR", note__icontains="E-1").values("customer__name").annotate(Count("id")).order_by("customer__name")))
print(round(orders.aggregate(Avg("total"))["total__avg"], 6), sum(order.id for order in orders.iterator(chunk_size=300)))
