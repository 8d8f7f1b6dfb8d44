-- time zones
SET TimeZone = 'america/new_york'
SELECT at FROM items ORDER BY id
SET TIME ZONE -7; SELECT timestamptz '2020-01-01 12:00'
SET TIME ZONE 5.5
SET TIME ZONE INTERVAL '-08:30' HOUR TO MINUTE
SET TIME ZONE INTERVAL '2' HOUR
SET SESSION TIMEZONE TO 'GMT+3'
SET TIME ZONE 'Nowhere/Land'
SET TIME ZONE LOCAL
SHOW TIME ZONE

-- styles
SELECT date '01/02/2020', interval '1 day 2 hours', 0.1::float8 + 0.2::float8, '\x00ff41'::bytea
SET DateStyle = ISO, European; SET IntervalStyle = ISO_8601; SET extra_float_digits = 0; SET bytea_output = 'escape'
SELECT date '01/02/2020', interval '1 day 2 hours', 0.1::float8 + 0.2::float8, '\x00ff41'::bytea
SET DateStyle = 'iso'; SHOW datestyle
SET DateStyle = 'dmy, ymd'
SET extra_float_digits = 4
SET bytea_output = nothing
RESET ALL
SELECT date '01/02/2020', interval '1 day 2 hours', 0.1::float8 + 0.2::float8, '\x00ff41'::bytea

-- units and names
SET statement_timeout = '90.5s'; SHOW statement_timeout
SET statement_timeout = 120000; SHOW STATEMENT_TIMEOUT
SET statement_timeout = '1 fortnight'
SET statement_timeout = '010min'; SHOW statement_timeout
SET statement_timeout = -1
SET statement_timeout = 1, 2
SET statement_timeout TO DEFAULT; SHOW statement_timeout
SET work_mem = '2048 kB'; SHOW work_mem
SET enable_seqscan = false; SHOW enable_seqscan
SET enable_seqscan = perhaps
SET nothing = 1
SHOW nothing
RESET nothing
SET server_version = 1
SET application_name = 'café'
SET NAMES 'utf-8'; SHOW client_encoding
SET standard_conforming_strings = on
SET ROLE NONE; RESET ROLE; SET SESSION AUTHORIZATION DEFAULT; SHOW SESSION AUTHORIZATION

-- a client's own settings
SHOW app.tenant
SET app.tenant = 'Seven'; SHOW app.tenant
SET app.tenant FROM CURRENT
RESET app.tenant; SHOW app.tenant
SET LOCAL app.other = 1; SELECT 1
SHOW app.other
SET app."a b" = 1

-- local
SET LOCAL TimeZone = 'Asia/Tokyo'
BEGIN; SET LOCAL TimeZone = 'Asia/Tokyo'
COMMIT
BEGIN; SET TimeZone = 'Europe/Paris'; SET LOCAL TimeZone = 'Asia/Tokyo'
COMMIT
BEGIN; SET LOCAL TimeZone = 'Asia/Tokyo'; SET TimeZone = 'Europe/Rome'
COMMIT
BEGIN; RESET ALL
ROLLBACK
SET client_min_messages = error
COMMIT

-- search path
SHOW search_path
SELECT count(*) FROM items
SET search_path = 'a,b', "user", Foo, "Foo", name; SHOW search_path
SELECT count(*) FROM items
SELECT count(*) FROM public.items
SET search_path = ''; SHOW search_path
SET SCHEMA 'public'
SELECT count(*) FROM items
