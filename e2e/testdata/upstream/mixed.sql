-- joins
SELECT o.name, i.price, o.budget, o.tags, o.born FROM owners o JOIN items i USING (id) ORDER BY id
SELECT o.name, count(n), sum(budget) FROM owners o LEFT JOIN numbers ON n % 7 = o.id WHERE o.id <> 2 AND o.name LIKE '%n%' GROUP BY 1 ORDER BY 1
SELECT count(*) FROM numbers WHERE n IN (SELECT id FROM owners WHERE born < now() - interval '1 day' OR budget IS NULL)
SELECT id, (SELECT max(o.id) FROM owners o WHERE o.id < i.id) FROM items i ORDER BY 1
SELECT count(*), min(mood || '') FROM owners, items WHERE mood = 'glad'
WITH o AS (SELECT id FROM owners ORDER BY id DESC LIMIT 2) SELECT * FROM o a, o b, items i WHERE i.id = a.id + b.id ORDER BY 1, 2
SELECT count(*) FROM items, owners WHERE false
SELECT nothing FROM items, owners
SELECT * FROM items, nowhere

-- its own writes, and never stale
BEGIN
SET LOCAL splitql.split = always
SELECT sum(n) FROM numbers JOIN owners ON n = id
INSERT INTO owners (id) VALUES (100)
SELECT sum(n) FROM numbers JOIN owners ON n = id
ROLLBACK
SELECT sum(n) FROM numbers JOIN owners ON n = id

-- several tables come in one statement
SELECT o.name, o.tags, p.budget, p.born, e.n, i.id FROM owners o JOIN owners p USING (id) JOIN items i USING (id), elsewhere.numbers e ORDER BY 6
SELECT (SELECT sum(budget) FROM owners), (SELECT name FROM owners ORDER BY id DESC LIMIT 1), (SELECT count(*) FROM owners WHERE id > 9), count(*) FROM items

-- loads
CREATE TEMP TABLE copy AS SELECT * FROM items
SELECT * FROM copy ORDER BY id
SELECT n, n * 1.5 AS "Half More" INTO TEMP more FROM numbers
SELECT count(*), sum("Half More") FROM more
CREATE TEMP TABLE none (a) AS SELECT n FROM numbers WITH NO DATA
CREATE TEMP TABLE t (serial serial, id int2 UNIQUE CHECK (id < 4000), day date, note text DEFAULT 'none')
INSERT INTO t (id, day) SELECT n, '2024-02-29' FROM numbers WHERE n < 3 ORDER BY n DESC RETURNING *
INSERT INTO t (id, note) SELECT id, o.name FROM items JOIN owners o USING (id) ORDER BY id ON CONFLICT (id) DO UPDATE SET note = excluded.note
WITH big AS (SELECT n FROM numbers WHERE n > 10) INSERT INTO t (id) SELECT n FROM big
INSERT INTO t (id) SELECT 10 + 1 / (n - 4999) FROM numbers WHERE n > 4997
INSERT INTO t (id, day) VALUES ((SELECT count(*) FROM items), NULL)
BEGIN; INSERT INTO t (id) SELECT n FROM numbers WHERE n = 77; INSERT INTO t (id) SELECT n FROM numbers WHERE n = 78; ROLLBACK
INSERT INTO t (day, id, serial, note) SELECT '2024-03-01', *, NULL FROM (SELECT n, n FROM numbers WHERE n = 80) two
INSERT INTO t (id, serial, day) SELECT two.*, '2024-03-02' FROM (SELECT n, n FROM numbers WHERE n = 81) two
SELECT id, day, note FROM t ORDER BY id
CREATE TEMP TABLE sorted AS SELECT (CASE id WHEN 1 THEN 'B' ELSE 'a' END) COLLATE "en-x-icu" AS s FROM items
SELECT DISTINCT s FROM sorted ORDER BY 1
BEGIN; SET LOCAL search_path = elsewhere, public; CREATE TABLE items (id int); SELECT count(*) FROM items; ROLLBACK
BEGIN; SET LOCAL search_path = elsewhere, public; CREATE TABLE items AS SELECT id FROM items WHERE id < 3; SELECT count(*) FROM items; ROLLBACK
CREATE TABLE items AS SELECT n FROM numbers
