from django.test import TestCase, TransactionTestCase

from shop.models import Event, Kind, report


class InATransaction(TestCase):
    def test_report_sees_uncommitted_rows(self):
        Kind.objects.create(code="c", label="Gamma")
        self.assertEqual(report(), [("Gamma", 10, 29)])
        self.assertEqual(Event.objects.select_related("kind").get(id=2).kind.label, "Gamma")


class WithAFlush(TransactionTestCase):
    def test_database_starts_empty(self):
        self.assertEqual((Kind.objects.count(), Event.objects.count()), (0, 30))
