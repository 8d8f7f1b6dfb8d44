-- Arithmetic
SELECT id, order_date + 40, 3 + order_date, order_date - qty, order_date - date '2024-01-01', order_date + time '01:30', timetz '23:00-05' + order_date FROM orders WHERE id % 400 = 1;
SELECT id, created_at + interval '1 mon 1 day 90 min', paid_at + interval '1 day', paid_at - interval '24 hours', order_date - interval '1 mon', interval '1 year' + paid_at FROM orders WHERE id % 23 = 1;
SELECT id, date_add(paid_at, '1 day'), date_subtract(paid_at, '5 mons'), date_add(paid_at, '1 day', 'Europe/Berlin'), date_subtract(paid_at, '1 day', 'CET') FROM orders WHERE id % 23 = 1;
SELECT id, paid_at - created_at, age(paid_at, '2024-03-31'), age(created_at, '2020-01-31 12:00'), age('2020-01-31 12:00', created_at) FROM orders WHERE id % 97 = 1;
SELECT time '23:00' + interval '2 hours', time '01:00' - interval '1 day 2 hours', time '01:00' - time '03:30', timetz '23:00+02' - interval '-2 hours';
SELECT interval '1 mon 1 day 1 s' * 1.37, 0.1 * interval '-7 mons', interval '1 mon' / 7, -interval '1 mon -1 day', interval '1 day' - interval '1 mon', interval '1 day' = interval '24 hours';
SELECT justify_hours('-50 hours 3 days'), justify_days('1 mon -65 days'), justify_interval('1 mon -1 hour'), justify_interval('-1 mon 31 days 25 hours');
SELECT isfinite(date 'infinity'), isfinite(timestamp '2024-01-01'), isfinite(timestamptz '-infinity'), isfinite(interval 'infinity'), timestamp 'infinity' - timestamp '2024-01-01', date 'infinity' + 1;
SELECT status, sum(paid_at - created_at), avg(paid_at - created_at), avg(age(created_at, '2000-01-01')), sum(DISTINCT qty * interval '1 day 1 min'), max(paid_at - created_at) FROM orders GROUP BY 1;
SELECT id, avg(qty * interval '1 mon') OVER (ORDER BY id ROWS 2 PRECEDING), sum(NULL::interval) OVER () FROM orders WHERE id < 9;
SELECT id, least(paid_at - created_at, '36 hours'), greatest(paid_at - created_at, '1 day', NULL), greatest(interval '1 mon', '31 days'), least(interval '24 hours', '1 day') FROM orders WHERE id < 40;
SELECT date '5874897-12-31' + qty FROM orders WHERE id = 1;
SELECT created_at - interval '7000 years' FROM orders WHERE id = 1;
SELECT date 'infinity' - order_date FROM orders WHERE id = 1;
SELECT interval '2147483647 days' * qty FROM orders WHERE id = 1;
SELECT interval '1 day' / (qty - qty) FROM orders WHERE id = 1;
SELECT timestamp '294276-01-01'; -- refused

-- Comparisons across types
SELECT count(*) FILTER (WHERE order_date < timestamp '2024-03-10 00:00:01'), count(*) FILTER (WHERE order_date = timestamp '2024-03-10'), count(*) FILTER (WHERE timestamp '2024-03-10 12:00' <> order_date) FROM orders;
SELECT count(*) FILTER (WHERE order_date >= timestamptz '2024-03-10'), count(*) FILTER (WHERE order_date > timestamptz '2023-11-05 04:30+00'), count(*) FILTER (WHERE timestamptz '2024-10-06' = order_date) FROM orders;
SELECT count(*) FILTER (WHERE created_at < timestamptz '2024-03-10 07:10+00'), count(*) FILTER (WHERE timestamptz '2024-06-01' >= created_at), count(*) FILTER (WHERE paid_at > timestamp '2023-11-05 01:30') FROM orders;
SELECT count(*) FILTER (WHERE order_date = created_at), count(*) FILTER (WHERE paid_at < created_at), count(*) FILTER (WHERE paid_at > order_date + 1), count(*) FILTER (WHERE created_at <= date '2024-01-01') FROM orders;
SELECT count(*) FROM orders WHERE order_date > now() - interval '100 years' AND created_at < now() + interval '100 years' AND order_date < timestamptz 'infinity';
SELECT id, (created_at, paid_at) OVERLAPS (date '2023-10-02', interval '1 day'), "overlaps"(created_at::time, interval '1 hour', time '03:00', NULL::time) FROM orders WHERE id < 40;

-- Casts and zones
SELECT id, paid_at::date, paid_at::timestamp, paid_at::time, paid_at::timetz, created_at::timestamptz, order_date::timestamptz, order_date::timestamp, created_at::time::interval, (paid_at - created_at)::time FROM orders WHERE id % 23 = 1;
SELECT id, created_at::timestamp(0), paid_at::timestamptz(1), created_at::time(3), paid_at::timetz(0), (paid_at - created_at)::interval(2), (paid_at - created_at)::interval day to hour FROM orders WHERE id < 9;
SELECT id, date(paid_at), "time"(created_at), timetz(paid_at), "timestamp"(order_date), timestamptz(created_at), "interval"(created_at::time), "timestamp"(order_date, time '02:30'), timestamptz(order_date, time '02:30') FROM orders WHERE id % 400 = 1;
SELECT z, timestamp '2024-03-10 02:30' AT TIME ZONE z, timezone(z, timestamptz '2012-07-01 12:00+00'), timestamp '2600-11-02 01:30' AT TIME ZONE z FROM unnest('{UTC,america/new_york,CET,MSK,UTC+3,-05:30,EST5EDT,AAA3BBB,Europe/Dublin,NULL}'::text[]) z;
SELECT created_at AT TIME ZONE interval '-8 hours', paid_at AT TIME ZONE interval '5:30', paid_at AT LOCAL, timetz '01:00+02' AT TIME ZONE 'PST' FROM orders WHERE id = 1;
SELECT created_at AT TIME ZONE 'Mars/Base' FROM orders WHERE id = 1;
SELECT timetz '01:00+02' AT TIME ZONE 'Europe/Paris'; -- refused
SELECT interval '1' day, interval '1:30' minute to second, interval '14' month, interval '1 2' day to hour, interval '1.2345' second(2), '1 year 5 mons'::interval year;

-- Fields
SELECT u, extract(year FROM t), date_part(u, t), "extract"(u, t::timestamptz) FROM unnest('{microseconds,ms,second,minute,hour,day,week,month,quarter,year,decade,century,millennium,dow,isodow,doy,isoyear}'::text[]) u, unnest('{2024-12-30 10:20:30.456789,0001-12-31 BC,1000-01-01,1969-12-31 23:59:59.5}'::timestamp[]) t;
SELECT id, extract(epoch FROM paid_at), extract(epoch FROM order_date), extract(julian FROM created_at), extract(julian FROM order_date), extract(timezone FROM paid_at), extract(timezone_hour FROM paid_at), extract(timezone_minute FROM paid_at) FROM orders WHERE id % 400 = 1;
SELECT u, date_part(u, interval '-1234 years -5 mons 6 days 70:08:09.5') FROM unnest('{microseconds,ms,second,minute,hour,day,month,quarter,year,decade,century,millennium,epoch}'::text[]) u;
SELECT extract(epoch FROM time '24:00'), extract(hour FROM timetz '10:00+02'), extract(epoch FROM timetz '10:00+02'), extract(month FROM date 'infinity'), date_part('year', timestamp '-infinity'), date_part('hour', date '2024-01-01');
SELECT extract(hour FROM order_date) FROM orders;
SELECT extract(fortnight FROM created_at) FROM orders;
SELECT u, date_trunc(u, t), date_trunc(u, t::timestamptz), date_trunc(u, t::timestamptz, 'Asia/Kathmandu') FROM unnest('{ms,second,minute,hour,day,week,month,quarter,year,decade,century,millennium}'::text[]) u, unnest('{2024-03-10 10:20:30.456789,2023-11-05 00:30,0101-12-31 BC,2000-01-01,infinity}'::timestamp[]) t;
SELECT u, date_trunc(u, interval '-1234 years -5 mons 6 days 70:08:09.5') FROM unnest('{second,hour,day,month,quarter,year,century}'::text[]) u;
SELECT id, date_bin('15 min', created_at, '2024-01-01 00:07'), date_bin('7 days', paid_at, '2001-01-01') FROM orders WHERE id % 400 = 1;
SELECT date_bin('1 mon', created_at, '2024-01-01') FROM orders;
SELECT date_bin('0', created_at, '2024-01-01') FROM orders;

-- Constructors
SELECT make_date(2024, 2, 29), make_date(-44, 3, 15), make_time(23, 59, 59.5), make_timestamp(2024, 1, 1, 24, 0, 0), make_timestamptz(2024, 3, 10, 2, 30, 0), make_timestamptz(2024, 3, 10, 2, 30, 0, '+05:30');
SELECT make_interval(1, 2, 3, 4, 5, 6, 7.5), make_interval(days => 3), to_timestamp(1700000000.123456), to_timestamp('infinity'), clock_timestamp() >= now(), length(timeofday()) > 30;
SELECT make_date(2023, 2, 29);
SELECT make_time(24, 0, 1);
SELECT generate_series(timestamp '2024-01-31', '2024-06-30', '1 mon');
SELECT generate_series(date '2024-03-12', date '2024-03-08', '-1 day');
SELECT generate_series(timestamptz '2024-03-30', '2024-04-02', '1 day', 'Europe/Paris');
SELECT generate_series(timestamp '2024-01-31', '2024-06-30', '0');

-- Pictures
SELECT id, to_char(paid_at, 'FMDay, FMDDth Month YYYY BC HH12:MI:SS.US am TZ OF "week" IW/WW Q CC J RM'), to_char(created_at, 'Dy DY mon Y,YYY IYYY-IDDD-ID DDD D W SSSS FF2 TZH:TZM') FROM orders WHERE id % 400 = 1;
SELECT to_char(interval '-1 year 2 mons 3 days 40:05:06.789', 'YYYY MM DD HH24 HH MI SS MS'), to_char(time '14:05', 'HH:MI PM'), to_char(date 'infinity', 'YYYY'), to_char(now(), '');
SELECT to_char(interval '1 day', 'Day');
SELECT to_date('5 dec 69', 'DD Mon YY'), to_date('2024-W09-4', 'IYYY-"W"IW-ID'), to_date('2024 060', 'YYYY DDD'), to_date('20240229', 'YYYYMMDD'), to_date('44 BC', 'YYYY BC'), to_date('', 'YYYY'), to_date('2024/ 3', 'YYYY-MM-DD');
SELECT to_timestamp('2024-03-10 02:30', 'YYYY-MM-DD HH24:MI'), to_timestamp('2024-01-01 12:00:01.5 am -05:30', 'YYYY-MM-DD HH:MI:SS.MS AM TZH:TZM'), to_timestamp('2024-07-01 EST', 'YYYY-MM-DD TZ');
SELECT to_date('2023-02-29', 'YYYY-MM-DD');
SELECT to_date('2023-xx', 'YYYY-MM');
SELECT to_timestamp('13', 'HH');
SELECT to_date('2024 01 3', 'YYYY IW ID');

-- Casts through text
SELECT id, qty::text, amount::text, weight::text, weight::real::varchar, is_gift::text, order_date::text, paid_at::text, (paid_at - created_at)::text, ARRAY[note, NULL]::text, ROW(note, paid_at, ARRAY[qty])::text FROM orders WHERE id < 20;
SELECT id, qty::text::int2, amount::text::numeric(8, 1), weight::text::float8, is_gift::text::bool, paid_at::text::timestamptz, created_at::text::date, ARRAY[note]::text::text[], created_at::varchar(7) FROM orders WHERE id < 20;
SELECT 1e23::float8::text, 33554448::float4::text, 1e15::float8::text, 0.0001::float4::text, 1e-5::float8::text, '-0'::float8::text;
SELECT note::date FROM orders WHERE id = 3;
SELECT (status || '')::interval FROM orders WHERE id = 3;
SELECT ('to' || 'day')::date; -- refused
SELECT '[0:1]={1,2}'::int[]; -- refused

-- DuckDB's own functions before 1970 and before Christ
SELECT t::date, date_trunc('minute', t), date_trunc('hour', t), date_trunc('day', t), date_trunc('week', t), date_trunc('month', t), date_trunc('quarter', t), date_trunc('year', t) FROM unnest('{1969-12-31 23:59:59.5,0001-02-29 10:30:30 BC,0101-12-31 12:00:01 BC,200000-06-01 01:02:03,-infinity}'::timestamp[]) t;
SELECT extract(minute FROM t), extract(hour FROM t), extract(day FROM t), extract(week FROM t), extract(quarter FROM t), extract(dow FROM t), extract(isodow FROM t::date), extract(doy FROM t::timestamptz), date_part('year', t), date_part('year', t::date) FROM unnest('{1969-12-31 23:59:59.5,0001-01-01 10:30:30 BC,0101-12-31 12:00:01 BC,200000-06-01 01:02:03,-infinity}'::timestamp[]) t;
SELECT count(*) FILTER (WHERE date_trunc('day', created_at) > '2024-03-10 12:00'), count(*) FILTER (WHERE date_trunc('month', created_at) <= '2024-03-02'), count(*) FILTER (WHERE date_trunc('week', created_at) <> '2024-03-05'), count(*) FILTER (WHERE date_trunc('hour', created_at) >= '2024-03-05 10:30'), count(*) FILTER (WHERE created_at::date = '2024-03-05'), count(*) FILTER (WHERE extract(year FROM order_date) > 2023.5) FROM orders;
SELECT t, max(t) OVER (), t < timetz '23:30+00' FROM unnest('{23:00-05,24:00+01,18:30+00,19:30+01,00:00+05:30}'::timetz[]) t ORDER BY t;
SELECT timestamp 'infinity' AT TIME ZONE 'Mars/Base', date_trunc('fortnight', timestamptz '-infinity'), make_timestamp(2024, 13, 1, customer_id, 0, 0) FROM orders WHERE id = 41;

-- As analysts write them
SELECT date_trunc('day', paid_at AT TIME ZONE 'UTC' AT TIME ZONE 'US/Pacific')::date, count(*) FROM orders GROUP BY 1 ORDER BY 1;
SELECT to_char(date_trunc('quarter', order_date), 'YYYY-"Q"Q'), round(avg(extract(epoch FROM paid_at - created_at) / 3600), 2) FROM orders GROUP BY 1;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY paid_at - created_at), percentile_disc(ARRAY[0.1,0.9]) WITHIN GROUP (ORDER BY paid_at - created_at) FROM orders;
SELECT percentile_cont(ARRAY[0.25,0.333]) WITHIN GROUP (ORDER BY age(paid_at, '2020-01-01')) FROM orders;
SELECT (extract(year FROM order_date)::text || '-' || lpad(extract(month FROM order_date)::text, 2, '0')), extract(second FROM created_at)::text, extract(epoch FROM created_at)::text FROM orders WHERE id < 9;
SELECT extract(epoch FROM paid_at) * 1000, (extract(epoch FROM paid_at) * 1000)::bigint, to_timestamp(floor(extract(epoch FROM paid_at) / 300) * 300) FROM orders WHERE id < 9;
SELECT (date_trunc('month', order_date) + interval '1 month - 1 day')::date, make_date(extract(year FROM order_date)::int, 1, 1) FROM orders WHERE id % 500 = 0;
SELECT order_date + qty * interval '1 day', order_date + (qty || ' weeks')::interval, now()::date - order_date > 0 FROM orders WHERE id < 9;
SELECT count(*) FROM orders WHERE order_date = ANY (ARRAY[timestamp '2024-01-01', '2024-01-02 01:00']) OR order_date IN (timestamptz '2024-02-01', '2024-02-02');
SELECT count(*) FROM orders WHERE order_date BETWEEN timestamptz '2024-02-01 10:00' AND now() AND created_at IS DISTINCT FROM paid_at;
SELECT count(*) FROM orders WHERE id <= 200 AND (order_date IN (SELECT paid_at FROM orders WHERE id <= 200) OR created_at IN (SELECT order_date FROM orders WHERE id <= 200));
SELECT nullif(order_date, timestamp '2023-10-01'), greatest(order_date, created_at, paid_at), CASE order_date WHEN timestamp '2023-10-01' THEN 1 END FROM orders WHERE id < 20;
SELECT count(*) FROM orders o JOIN customers c ON o.paid_at::date = c.signup_date + interval '1 year';
SELECT count(*) FROM orders WHERE (order_date, id) > (timestamp '2024-05-01', 3000);
SELECT json_build_object('a', paid_at, 'b', order_date, 'c', paid_at - created_at, 'd', created_at::time, 'e', paid_at::timetz), to_jsonb(o) - 'weight' FROM orders o WHERE id < 3;
SELECT date '2024-01-01' + '1 day', 1;
SELECT '2024-01-01'::date - '2023-01-01', timestamp '2024-01-01' - '1 day';
SELECT interval '1 day' * '2', '1 day'::interval / 2.5, 2 * interval '1' hour, interval(2) '1.234 s', interval '1:30' hour to minute, '1'::interval day, CAST('5' AS interval minute), '5'::text::interval minute;
SELECT ARRAY['1 day']::interval[], '{1,2}'::interval hour[], '{2024-01-01 10:00:00.567}'::timestamp(1)[], ARRAY[order_date]::timestamptz[] FROM orders WHERE id = 1;
SELECT min(order_date), max(paid_at) - min(paid_at), age(max(order_date), min(order_date)), (max(order_date) - min(order_date)) / 7 FROM orders;
SELECT date_part('epoch', paid_at - created_at)::text, date_part('day', paid_at - created_at), to_char(paid_at - created_at, 'DD "d" HH24:MI') FROM orders WHERE id < 9;
SELECT extract('week' FROM order_date), extract(YEARS FROM order_date), date_part('YEAR', order_date), date_trunc('Months', created_at) FROM orders WHERE id = 1;
SELECT paid_at - created_at, count(*) FROM orders GROUP BY 1 ORDER BY 1 LIMIT 5;
SELECT x, count(*) FROM (VALUES (interval '1 day'), ('24 hours'), ('1 mon -29 days')) v(x) GROUP BY 1;
SELECT max(x), min(x) FROM (VALUES (interval '1 day'), ('infinity'), ('-infinity')) v(x);
SELECT t, generate_series(t, t + interval '2 days', '1 day') FROM (VALUES (timestamptz '2024-03-09 02:30'), (NULL)) v(t);
SELECT isfinite(order_date), (order_date, interval '1 day') OVERLAPS (date '2023-10-01', interval '0') FROM orders WHERE id = 1;
SELECT to_char(order_date, status), to_char(created_at, note) FROM orders WHERE id < 40;
SELECT to_date(id::text, 'J'), to_date((20240100 + id)::text, 'YYYYMMDD'), (20240100 + id)::text::date FROM orders WHERE id < 20;
SELECT CASE WHEN note ~ '^\d{4}-' THEN note::date END, CASE WHEN qty <> 0 THEN interval '1 day' / qty END FROM orders WHERE id < 100;
SELECT count(*) FROM orders WHERE CASE WHEN false THEN to_date('x', 'YYYY') ELSE order_date END > '2024-01-01';
SELECT coalesce(order_date, to_date(note, 'YYYY')) FROM orders WHERE id < 20;
SELECT count(*) FROM (SELECT split_part(note, '-', 2) s FROM orders WHERE note LIKE 'call%') x WHERE left(s, 4)::int > 150;
SELECT count(*) FROM orders WHERE note LIKE 'call%' AND substr(note, 10, 4)::int > 150;
SELECT count(*) FROM orders WHERE qty <> 0 AND interval '1 day' / qty > '3 hours';
SELECT 'a'::name::int;
SELECT ''::"char", 'ab'::"char", 65::"char", 'a'::"char"::int, 5::oid::text, '5'::text::oid;
SELECT '{"a":1}'::jsonb::varchar(4), '[1]'::json::text::jsonb, true::varchar, true::char(1), 12345::varchar(2), now()::date::varchar IS NULL;
SELECT date_trunc('month', d), date_trunc('WEEK', d)::date, date_trunc('quarter', d)::date, date_trunc('year', d), date_trunc('day', d), date_trunc('hour', d)::date, date_trunc('decade', d)::date FROM (SELECT order_date d FROM orders WHERE id % 20 = 0 UNION ALL SELECT unnest('{infinity,-infinity,NULL,0044-03-15 BC,0001-01-01,200000-05-05}'::date[])) s;
SELECT date_trunc('month', d)::date FROM unnest('{5000000-01-02}'::date[]) d;
SELECT x AT TIME ZONE 'MSK', (x::text || ' MSK')::timestamptz FROM unnest('{2011-03-27 01:59,2011-03-27 02:15,2011-03-27 03:00,2014-10-26 00:59,2014-10-26 01:30,2014-10-26 02:00}'::timestamp[]) x
SELECT x < y, y <= x FROM (VALUES ('4714-11-24 00:30 BC'::timestamp, '2000-01-01'::timestamptz)) t(x, y)
SELECT '2147483647 mons 2147483647 days 9223372036854775807 microseconds'::interval
SELECT '2007-12-09 02:45 VET'::timestamptz, '2016-05-01 02:45 VET'::timestamptz
SELECT extract(epoch FROM 'infinity'::timestamp) AS e, extract(year FROM date '-infinity'), extract(month FROM timestamptz 'infinity'), extract(day FROM interval 'infinity')
SELECT extract(year FROM d) FROM (VALUES (date 'infinity')) t(d) -- refused
