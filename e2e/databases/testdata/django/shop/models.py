from django.db import models


class Kind(models.Model):
    code = models.TextField(unique=True)
    label = models.TextField()


class Event(models.Model):
    """A table of the lake."""

    id = models.IntegerField(primary_key=True)
    kind = models.ForeignKey(Kind, models.DO_NOTHING, to_field="code", db_column="kind", db_constraint=False)

    class Meta:
        managed = False
        db_table = "events"


def report():
    kinds = Kind.objects.annotate(events=models.Count("event"), last=models.Max("event__id"))
    return [(kind.label, kind.events, kind.last) for kind in kinds.order_by("label")]
