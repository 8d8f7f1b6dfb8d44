-- writes and errors
CREATE TEMP TABLE t (id int PRIMARY KEY, note text)
INSERT INTO t VALUES (1, 'items'), (2, 'b') RETURNING *
INSERT INTO t VALUES (1, 'again')
UPDATE t SET note = nothing
DO $$ BEGIN RAISE NOTICE 'hello'; END $$
SELEC 1
SELECT current_query(); -- as it was sent
VACUUM t
COPY t TO STDOUT
INSERT INTO t VALUES (3); INSERT INTO t VALUES (4); SELECT count(*) FROM t

-- a failed lake query aborts the upstream
CREATE TEMP TABLE t (id int)
BEGIN
INSERT INTO t VALUES (1)
SELECT nothing FROM numbers
INSERT INTO t VALUES (2)
COMMIT
INSERT INTO t VALUES (3); SELECT nothing FROM numbers
INSERT INTO t VALUES (4); SELECT count(*) FROM items; SELECT '€', nothing FROM t
INSERT INTO t VALUES (5); SELECT count(*) FROM items; COMMIT; INSERT INTO t VALUES (6); SELECT nothing FROM items
SELECT count(*) FROM items; INSERT INTO t VALUES (7); BEGIN; INSERT INTO t VALUES (8)
ROLLBACK
SELECT count(*) FROM items; LOCK t; INSERT INTO t VALUES (9)
TABLE t

-- savepoints from before the upstream took part
BEGIN ISOLATION LEVEL REPEATABLE READ
SET TimeZone = 'Asia/Tokyo'
SAVEPOINT a
SET TimeZone = 'Europe/Paris'
SELECT nothing FROM items
ROLLBACK TO a
CREATE TEMP TABLE t AS SELECT current_setting('TimeZone') AS zone, current_setting('transaction_isolation') AS level
SAVEPOINT b
INSERT INTO t VALUES ('x')
SELECT nothing FROM items
ROLLBACK TO b
COMMIT AND CHAIN
INSERT INTO t VALUES (current_setting('transaction_isolation'))
ROLLBACK
TABLE t

-- a commit that fails
CREATE TEMP TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)
BEGIN
INSERT INTO t VALUES (1), (1)
COMMIT
SELECT count(*) FROM t
BEGIN READ ONLY
COMMIT AND CHAIN
INSERT INTO owners VALUES (9)
ROLLBACK

-- settings changed upstream reach the lake
SELECT set_config('TimeZone', 'Asia/Tokyo', false), set_config('app.tenant', '3', false)
SELECT "at", current_setting('app.tenant') FROM items WHERE id = 1
BEGIN
DO $$ BEGIN SET LOCAL TimeZone = 'America/Lima'; END $$
SELECT "at" FROM items WHERE id = 1
COMMIT
SELECT "at" FROM items WHERE id = 1
SET default_statistics_target = 7
SHOW default_statistics_target
SET synchronous_commit = nonsense
DO $$ BEGIN SET search_path = elsewhere; END $$
SELECT count(*) FROM items
DISCARD ALL
SELECT "at" FROM items WHERE id = 1

-- names follow search_path
SET search_path = elsewhere, public
SELECT * FROM numbers
SELECT count(*) FROM public.numbers, items
RESET search_path
SELECT count(*) FROM numbers
CREATE TEMP TABLE items AS SELECT 7 AS id
SELECT * FROM items
SELECT count(*) FROM items JOIN numbers ON n = id
DROP TABLE items
SELECT count(*) FROM items
WITH items AS (SELECT * FROM owners) SELECT count(*) FROM items

-- statements and cursors on both sides
PREPARE up AS SELECT name FROM owners WHERE id = $1
PREPARE lake AS SELECT name FROM items WHERE id = $1
EXECUTE up(1); EXECUTE lake(1)
BEGIN; DECLARE up CURSOR FOR SELECT id FROM owners ORDER BY 1; DECLARE lake CURSOR FOR SELECT n FROM numbers ORDER BY 1
FETCH 2 up; FETCH 2 lake; CLOSE up
CLOSE ALL; COMMIT
DEALLOCATE up
DEALLOCATE ALL
EXECUTE lake(1)

-- a role has its own schema
BEGIN
CREATE SCHEMA AUTHORIZATION pg_read_all_data CREATE TABLE owners (id int)
SET LOCAL ROLE pg_read_all_data
SELECT (SELECT count(*) FROM owners), current_user FROM items WHERE id = 1
ROLLBACK

-- strings end where the upstream ends them
SET standard_conforming_strings = off
SET escape_string_warning = off
SELECT 'a\'; COMMIT; --'
