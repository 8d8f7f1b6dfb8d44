"""Writes lake/: files that are easy to misread, and cases.tsv with the right answers. Needs pyarrow."""
import datetime as dt
import json
import shutil
import struct
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


class Lake:
    def __init__(self, root: Path) -> None:
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        self.root = root

    def path(self, name: str) -> Path:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

    def parquet(self, name: str, columns: dict | list, metadata: dict | None = None, **options: object) -> int:
        names, values = zip(*(columns.items() if isinstance(columns, dict) else columns))
        table = pa.Table.from_arrays([pa.array(v) for v in values], names=list(names), metadata=metadata)
        pq.write_table(table, self.path(name), **options)
        return self.path(name).stat().st_size

    def text(self, name: str, content: str) -> None:
        self.path(name).write_bytes(content.encode())

    def delta(self, name: str, columns: dict) -> None:
        size = self.parquet(f"{name}/0.parquet", columns)
        fields = [{"name": n, "type": "long", "nullable": True, "metadata": {}} for n in columns]
        actions = [
            {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
            {"metaData": {"id": "t", "format": {"provider": "parquet", "options": {}}, "partitionColumns": [],
                          "configuration": {}, "schemaString": json.dumps({"type": "struct", "fields": fields})}},
            {"add": {"path": "0.parquet", "partitionValues": {}, "size": size, "modificationTime": 0, "dataChange": True}},
        ]
        self.text(f"{name}/_delta_log/{0:020}.json", "".join(json.dumps(a) + "\n" for a in actions))

    def case(self, query: str, rows: str) -> None:
        with (self.root / "cases.tsv").open("a") as cases:
            cases.write(f"-\t{query}\t{rows}\n")


def instants(*texts: str) -> pa.Array:
    return pa.array([dt.datetime.fromisoformat(t) for t in texts], pa.timestamp("us", "UTC"))


def misread(lake: Lake) -> None:
    lake.parquet("two.parquet", {"id": [1, 2], "price": [1.5, 2.5]})
    lake.case("SELECT max(id), max(price) FROM two", "2|2.5")

    lake.parquet("gap/a.parquet", {"ts": instants("2024-02-09 00:00-05:00", "2024-02-09 02:45-05:00", "2024-02-09 03:10-05:00")})
    for month in range(1, 13):
        lake.parquet(f"gap/{month}.parquet", {"ts": instants(f"2023-{month:02}-15 00:00-05:00")})
    lake.case("SET TimeZone = 'America/New_York'; SELECT count(*) FROM gap WHERE ts + interval '30 days' > '2024-03-10 03:30-04'", "1")

    lake.delta("twin_delta", {"a": [1], "A": [10]})
    lake.case('SELECT a, "A" FROM twin_delta', "1|10")
    lake.parquet("twin_order/0.parquet", {"t": [1], "T": [4]})
    lake.parquet("twin_order/1.parquet", {"T": [40], "t": [10]})
    lake.case('SELECT sum(t), sum("T") FROM twin_order', "11|44")
    lake.parquet("twin_name.parquet", [("a", [1]), ("a", [2]), ("a_1", [3])])
    lake.case("SELECT a_1 FROM twin_name", "3")
    lake.parquet("twin_field.parquet", {"s": [{"x": 1, "X": 10}]})
    lake.case("SELECT s ->> 'X' FROM twin_field", "10")

    lake.parquet("wide_decimal.parquet", {"n": pa.array([Decimal("0.1"), Decimal(10**18), Decimal(10**18 + 1)], pa.decimal256(76, 38))})
    lake.case("SELECT count(*) FILTER (WHERE n = 0.1), count(DISTINCT n) FROM wide_decimal", "1|3")

    instant = {"ts": pa.array([1700000000123456789], pa.timestamp("ns"))}
    lake.parquet("as_int96.parquet", instant, use_deprecated_int96_timestamps=True)
    lake.parquet("as_int64.parquet", instant)
    lake.case("SELECT count(*) FROM as_int96 JOIN as_int64 USING (ts)", "1")

    lake.parquet("waits/0.parquet", {"took": pa.array([3_600 * 10**6], pa.duration("us"))})
    lake.parquet("waits/1.parquet", {"took": pa.array([3_600 * 10**9], pa.duration("ns"))})
    lake.case("SELECT sum(took) FROM waits", "02:00:00")

    # Spark's legacy mode counts days by the Julian calendar before 1582.
    legacy = {"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": "", "org.apache.spark.timeZone": "UTC"}
    lake.parquet("julian.parquet", {"d": pa.array([-719164, 19723], pa.date32())}, legacy)
    lake.case("SELECT d FROM julian ORDER BY d", "0001-01-01;2024-01-01")

    lake.parquet("zero_byte.parquet", {"s": ["a\0b"]})
    lake.case("SELECT s FROM zero_byte", "ERROR 0x00")

    for key in ("9", "10", "NULL"):
        lake.parquet(f"null_key/k={key}/0.parquet", {"v": [1]})
    lake.case("SELECT max(k), count(k) FROM null_key", "10|2")
    for day in (1, 2):
        lake.parquet(f"time_key/k=2024-01-0{day} 00%3A00%3A00.000000/0.parquet", {"v": [day]})
    lake.case("SELECT v FROM time_key WHERE k = '2024-01-02'", "2")
    for key in ("1.5", "10.0", "2.0"):
        lake.parquet(f"float_key/k={key}/0.parquet", {"v": [key]})
    lake.case("SELECT v FROM float_key ORDER BY k", "1.5;2.0;10.0")

    lake.parquet("endings/0.parquet", {"v": [1]})
    lake.parquet("endings/1.parquet.gzip", {"v": [2]}, compression="gzip")
    lake.case("SELECT sum(v) FROM endings", "3")

    # Spark's streaming sink lists its committed files. The other one is left from a batch that was run again.
    size = lake.parquet("stream/part-00000-b.parquet", {"v": [1, 2, 3]})
    lake.parquet("stream/part-00000-a.parquet", {"v": [1, 2, 3]})
    entry = {"path": "file:///lake/stream/part-00000-b.parquet", "size": size, "isDir": False, "modificationTime": 0,
             "blockReplication": 1, "blockSize": 33554432, "action": "add"}
    lake.text("stream/_spark_metadata/0", "v1\n" + json.dumps(entry))
    lake.case("SELECT count(*) FROM stream", "3")


def names(lake: Lake) -> None:
    lake.parquet("twin_alone/0.parquet", {"t": [1], "T": [2]})
    lake.parquet("twin_alone/1.parquet", {"T": [20], "T_1": [300]})
    lake.case('SELECT t, "T", "T_1" FROM twin_alone ORDER BY 2', "1|2|;|20|300")
    lake.case('SELECT count(*) FROM twin_alone WHERE t = 20 OR "T_1" = 2', "0")
    lake.parquet("twin_deep.parquet", {"l": [[{"k": {"y": 1, "Y": 2, "Y_1": 3}}, None]]})
    lake.case("SELECT l[1], l[2] FROM twin_deep", '{"k": {"Y": 2, "y": 1, "Y_1": 3}}|')


def numbers(lake: Lake) -> None:
    wide, big = pa.decimal256(50, 2), Decimal("-123456789012345678901234567890123456789012.34")
    lake.parquet("wide/0.parquet", {"id": [1, 2], "n": pa.array([big, None], wide), "l": pa.array([[big], None], pa.list_(wide)),
                                    "s": pa.array([{"n": big}, None], pa.struct({"n": wide}))}, row_group_size=1)
    lake.parquet("wide/1.parquet", {"id": [3], "n": pa.array([Decimal("0.5")], pa.decimal128(5, 1))})
    lake.case("SELECT n, l, s FROM wide ORDER BY id", f'{big}|{{{big}}}|{{"n": {big}}};||;0.5||')
    lake.case("SELECT sum(n), max(n), count(n) FROM wide WHERE n < 1", "-123456789012345678901234567890123456789011.84|0.5|2")

    lake.parquet("long_and_double/0.parquet", {"v": [2**53, 2**53 + 1], "small": [1, 2]})
    lake.parquet("long_and_double/1.parquet", {"v": [0.1, float("nan")], "small": [0.5, 1.5]})
    lake.case("SELECT v, pg_typeof(small) FROM long_and_double WHERE v > 9007199254740992 ORDER BY 1",
              "9007199254740993|double precision;NaN|double precision")
    lake.case("SELECT count(DISTINCT v), min(v) FROM long_and_double", "4|0.1")

    grade = pa.DictionaryArray.from_arrays(pa.array([0, 1, None], pa.int8()), ["a", "b", "z"], ordered=True)
    lake.parquet("grades.parquet", {"g": grade})
    lake.parquet("bare_grades.parquet", {"g": grade}, store_schema=False)
    lake.case("SELECT max(g) FROM grades", "b")
    lake.case("SELECT max(g) FROM bare_grades", "b")


def times(lake: Lake) -> None:
    seconds = pa.duration("s")
    lake.parquet("laps.parquet", {"s": pa.array([{"d": 90}], pa.struct({"d": seconds})), "l": pa.array([[-1, None]], pa.list_(seconds)),
                                  "n": [7], "ms": pa.array([1500], pa.duration("ms")), "far": pa.array([2**62], seconds)})
    lake.case("SELECT s, l, n, ms FROM laps WHERE ms > '1 s'", '{"d": "00:01:30"}|{-00:00:01,NULL}|7|00:00:01.5')
    lake.case("SELECT far FROM laps", 'ERROR "far"')

    nanos = pa.array([-1500, -1499, 499, 1500, 86_399_999_999_500, None], pa.timestamp("ns"))
    lake.parquet("halves96.parquet", {"ts": nanos}, use_deprecated_int96_timestamps=True)
    lake.parquet("halves64.parquet", {"ts": nanos})
    lake.case("SELECT count(*) FROM halves96 JOIN halves64 USING (ts)", "5")

    far = {"ts": pa.array([2**44, 0], pa.timestamp("s"))}
    for name, notes in {"far96": None, "far_spark": {"org.apache.spark.version": "3.5.0"}}.items():
        lake.parquet(f"{name}.parquet", far, notes, use_deprecated_int96_timestamps=True)
        lake.case(f"SELECT max(ts) FROM {name}", 'ERROR "ts"')

    # Spark's own arithmetic overflows for this instant, and leaves a negative day and time.
    lake.parquet("last_spark.parquet", {"ts": pa.array([0], pa.timestamp("s"))}, {"org.apache.spark.version": "3.5.0"},
                 use_deprecated_int96_timestamps=True, compression="none")
    file, epoch, day = lake.path("last_spark.parquet"), 2_440_588, 86_400_000_000
    days, micros = divmod(2**64 - 9_089_380_393_200_000_000 - epoch * day, day)
    file.write_bytes(file.read_bytes().replace(struct.pack("<qi", 0, epoch), struct.pack("<qi", -micros * 1000, -days)))
    lake.case("SELECT max(ts) FROM last_spark", "290000-12-30 23:00:00")

    # These are 0001-01-01, 1000-03-01, 1582-10-04 and 1582-10-15 in Spark's legacy calendar.
    days = [-719164, -354220, -141428, -141427]
    noons = pa.array([d * 86_400_000_000 + 43_200_000_000 for d in days], pa.timestamp("us", "UTC"))
    columns = {"d": pa.array(days, pa.date32()), "ts": noons, "s": pa.array([{"d": d} for d in days], pa.struct({"d": pa.date32()}))}
    old = {"org.apache.spark.version": "2.4.8"}
    lake.parquet("julian_utc.parquet", columns, old | {"org.apache.spark.timeZone": "UTC"}, use_deprecated_int96_timestamps=True)
    lake.parquet("julian_local.parquet", columns, old)
    lake.case("SELECT d, ts, s ->> 'd' FROM julian_utc ORDER BY 1",
              ";".join(f"{d}|{d} 12:00:00|{d}" for d in ("0001-01-01", "1000-03-01", "1582-10-04", "1582-10-15")))
    lake.case("SELECT min(d), count(*) FROM julian_local WHERE d <= '1582-10-04'", "0001-01-01|3")
    lake.case("SELECT min(ts) FROM julian_local", 'ERROR "ts"')


def partitions(lake: Lake) -> None:
    for table, keys, want in [
        ("ratio", ["10", "0.25", "1.0E-4", "null"], "0.0001;0.25;10;"),
        ("price", ["10.00", "1.50"], "1.50;10.00"),
        ("release", ["1.9", "1.10", "1.1"], "1.1;1.10;1.9"),
        ("limit", ["10", "2.5", "-inf", "nan"], "-Infinity;2.5;10;NaN"),
        ("language", ["nan"], "nan"),
        ("word", ["NULL", "a"], "NULL;a"),
        ("instant", ["2024-01-01T00%3A30%3A00.000000000Z", "2024-01-01 01%3A00%3A00%2B01"], "2024-01-01 00:00:00+00;2024-01-01 00:30:00+00"),
    ]:
        for key in keys:
            lake.parquet(f"by_{table}/k={key}/0.parquet", {"v": [1]})
        lake.case(f"SELECT k FROM by_{table} ORDER BY k", want)
    lake.parquet("by_long/0.parquet", {"k": [0.5]})
    lake.parquet("by_long/k=9007199254740993/0.parquet", {"v": [1]})
    lake.case("SELECT k FROM by_long ORDER BY k", "0.5;9007199254740993")


if __name__ == "__main__":
    root = Lake(Path(__file__).parent / "lake")
    for write in (misread, names, numbers, times, partitions):
        write(root)
