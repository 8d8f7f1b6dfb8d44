-- Counts since 1970.
42 to_timestamp(ms / 1000.0) BETWEEN '2024-03-10 01:00' AND '2024-03-10 04:00'
42 to_timestamp(us / 1e6)::date = '2024-03-31'
42 to_timestamp(ms / 1000) AT TIME ZONE 'America/New_York' BETWEEN '2024-03-10' AND '2024-03-11'
42 (to_timestamp(ms::float8 / 1000) AT TIME ZONE 'Europe/Berlin')::date = '2024-03-31'
42 to_timestamp(ms * 0.001) >= '2024-04-07 01:45'
42 to_timestamp(fsecs) < '2024-02-22'
42 timestamp 'epoch' + ms * interval '1 millisecond' BETWEEN '2024-03-10' AND '2024-03-11'
42 timestamptz 'epoch' + interval '1 second' * secs >= '2024-04-07 01:45'
42 (timestamptz '1970-01-01 00:00+00' + ms / 1000 * interval '1 second')::date = '2024-03-10'
38 timestamptz '1970-01-01' + secs / 86400 * interval '1 day' = '2024-03-10'
42 timestamp 'epoch' + make_interval(secs => secs) < '2024-02-22'
42 timestamp 'epoch' + (secs || ' seconds')::interval >= '2024-04-06'
42 date '1970-01-01' + (secs / 86400)::int = '2024-03-10'
42 floor(extract(epoch FROM tz) / 3600) * 3600 = 1710054000
42 -secs > -1708500000

-- Differences.
42 timestamptz '2024-04-08' - tz < interval '2 days'
42 now() - tz > now() - timestamptz '2024-02-22'
42 ts - timestamp '2024-03-10' BETWEEN interval '0' AND interval '1 day'
42 date '2024-04-08' - day <= 2
42 extract(epoch FROM timestamptz '2024-04-08' - tz) / 3600 < 30
42 date_part('day', timestamptz '2024-03-12' - tz) = 1
34 age(timestamptz '2024-04-01', tz) BETWEEN interval '30 days' AND interval '1 month 1 day'

-- Months, and intervals that are computed.
42 tz + interval '2 months' BETWEEN '2024-05-10' AND '2024-05-11'
38 ts - interval '1 month' BETWEEN '2024-02-29 22:00' AND '2024-02-29 23:00'
38 tz + interval '1 year' BETWEEN '2025-02-28 01:00' AND '2025-02-28 02:00'
36 tz + interval '1 month 2 days' BETWEEN '2024-03-31 01:00' AND '2024-03-31 04:00'
38 tz + 7 * interval '1 day' < '2024-03-01'
42 date_add(tz, interval '1 day') >= '2024-04-07'
42 day + time '12:00' = '2024-03-10 12:00'

-- Choices.
42 coalesce(updated, ts) BETWEEN '2024-03-10' AND '2024-03-11'
42 coalesce(tz, '1970-01-01') >= '2024-04-06'
0 coalesce(tz, '9999-01-01') >= '2024-04-06'
42 date(coalesce(updated, ts)) = '2024-03-10'
42 CASE WHEN id % 2 = 0 THEN ts ELSE ends END < '2024-02-22'
42 CASE WHEN tz >= '2024-04-06' THEN 'new' WHEN tz >= '2024-03-01' THEN 'recent' ELSE 'old' END = 'new'
42 CASE WHEN 'all' = 'some' THEN true ELSE day = '2024-03-10' END
0 CASE WHEN ts < '2024-03-01' THEN 1 END IS NULL
42 nullif(day, '2024-03-10') BETWEEN '2024-03-09' AND '2024-03-11'
42 greatest(updated, ts) >= '2024-04-06'
42 ts >= coalesce(timestamp '2024-04-06', ts)
0 NOT coalesce(day >= '2024-02-22', false)
42 (day >= '2024-02-22') IS FALSE
0 coalesce(nullif(iso, iso), 'error(') = 'error('

-- Times as text, and texts as times.
42 to_char(tz, 'YYYY-MM-DD') = '2024-03-10'
35 to_char(ts, 'YYYY-MM') = '2024-02'
42 to_char(tz, 'YYYY-MM-DD HH24:MI') BETWEEN '2024-04-07 01:30' AND '2024-04-07 02:00'
42 to_char(day, 'YYYYMMDD')::int IN (20240310, 20240311)
35 to_char(tz, 'YYYY-"Q"Q') = '2024-Q2'
0 to_char(ts, 'DD/MM/YYYY') > '28'
42 day::text = '2024-03-10'
42 tz::text LIKE '2024-03-31%'
42 substr(ts::text, 1, 10) = '2024-03-10'
42 left(iso, 10) = '2024-03-10'
44 iso::date = '2024-03-10'
42 iso::timestamp >= '2024-04-06'
42 iso::timestamptz BETWEEN '2024-03-10 01:00' AND '2024-03-10 04:00'
0 iso::timestamptz < '2024-02-22'
42 to_date(iso, 'YYYY-MM-DD') < '2024-02-22'
42 to_timestamp(iso, 'YYYY-MM-DD"T"HH24:MI:SS"Z"') BETWEEN '2024-03-10 02:00' AND '2024-03-10 04:00'
44 to_date(datekey::text, 'YYYYMMDD') = '2024-03-10'
44 datekey::text::date > '2024-04-05'

-- Periods.
42 (ts, ends) OVERLAPS (timestamp '2024-03-10', timestamp '2024-03-11')
42 (tz, interval '2 hours') OVERLAPS (timestamptz '2024-03-31 03:00', interval '-1 day')
42 (updated, ts) OVERLAPS (timestamp '2024-03-11', timestamp '2024-03-10')
42 tz <@ tstzrange('2024-03-10', '2024-03-11')
42 daterange('2024-04-05', NULL, '(]') @> day
0 NOT ts <@ '[2024-03-10,2024-03-11)'::tsrange
42 ts <@ ('[2024-03-10,' || '2024-03-11]')::tsrange
0 tsrange(ts, updated) && tsrange('2024-03-10', '2024-03-11')

-- Calendars, and spines.
38 SELECT c.day, count(*), sum(id) FROM e JOIN calendar c ON tz::date = c.day WHERE c.week = 10 GROUP BY 1
38 SELECT count(*), sum(id) FROM calendar c, e WHERE c.key = to_char(tz, 'YYYYMMDD')::int AND c.day BETWEEN '2024-03-29' AND '2024-04-01'
38 SELECT c.day, count(id) FROM calendar c LEFT JOIN e ON tz >= c.day AND tz < c.day + 1 WHERE c.week = 13 GROUP BY 1
0 SELECT c.day, count(id) FROM e LEFT JOIN calendar c ON ts::date = c.day AND c.week = 13 GROUP BY 1
38 date(ts) IN (SELECT day FROM calendar WHERE week = 10)
0 date(ts) NOT IN (SELECT day FROM calendar WHERE week = 10)
40 SELECT n, count(*), sum(id) FROM e JOIN (VALUES (1, timestamp '2024-02-21', timestamp '2024-02-22'), (2, '2024-04-01', '2024-04-02')) p(n, a, b) ON ts BETWEEN a AND b GROUP BY 1
40 SELECT d, count(id) FROM generate_series(timestamptz '2024-03-09', '2024-03-11', interval '1 day') d LEFT JOIN e ON date_trunc('day', tz) = d GROUP BY 1
40 SELECT d, count(id) FROM generate_series(date '2024-03-30', date '2024-04-01', '1 day') d LEFT JOIN e ON tz >= d AND tz < d + interval '1 day' GROUP BY 1
40 WITH days AS (SELECT generate_series(date '2024-04-05', date '2024-04-07', '1 day')::date AS d), daily AS (SELECT tz::date AS d, sum(id) AS n FROM e GROUP BY 1) SELECT * FROM days LEFT JOIN daily USING (d)
40 SELECT n, count(*) FROM generate_series(0, 2) n, e WHERE day = date '2024-03-11' - n GROUP BY 1
40 SELECT h, count(id) FROM generate_series(timestamp '2024-03-10 02:30', '2024-03-10 03:00', '10 minutes') h JOIN e ON tz BETWEEN h AND h GROUP BY 1
40 SELECT d, (SELECT count(*) FROM e WHERE ts::date = d) FROM generate_series(timestamp '2024-03-09', '2024-03-11', '1 day') d
0 SELECT d, count(id) FROM e LEFT JOIN generate_series(timestamp '2024-03-09', '2024-03-11', '1 day') d ON ts::date = d GROUP BY 1
