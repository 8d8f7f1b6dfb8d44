-- Each line is one Query message. Each paragraph has a connection of its own.

-- empty strings
;
/* nothing */
;;SELECT 1;;

-- descriptions
SELECT id, name, price, at FROM items ORDER BY id
SELECT FROM items
SELECT 'a'::varchar(5), 1.5::numeric(4,2), NULL, ''
SELECT id FROM items WHERE false
VALUES (1), (2)

-- several statements
SELECT 1; SELECT 'two'; SHOW bytea_output
SELECT 1; SELECT nothing FROM items; SELECT 3
SELECT 1; SELEC 2

-- error positions count characters
SELECT 'héllo €', nothing FROM items
SELECT '€'; SELECT * FROM nowhere
SELECT '€' FROM FROM
SELECT '€', 'x'::int
SELECT $1
SELECT $2
SELECT ARRAY[]; SELECT $1
SELECT 1, $1::int + 1

-- writes to a table that is not there
INSERT INTO nowhere VALUES (1)
UPDATE public.nowhere SET a = 1
DELETE FROM nowhere
DROP TABLE nowhere
WITH gone AS (DELETE FROM nowhere RETURNING 1) SELECT * FROM gone

-- prepared statements
PREPARE p AS SELECT name FROM items WHERE id = $1
EXECUTE p(2)
EXECUTE p(1 + 2)
EXECUTE p('1')
EXECUTE p(NULL)
EXECUTE p(1.4)
EXECUTE p(count(*))
EXECUTE p('x')
EXECUTE p
EXECUTE p(1, 2)
PREPARE p AS SELECT 1
PREPARE q(numeric, text[], unknown, varchar(2)) AS SELECT $1, $2, $3 + 1, $4
EXECUTE q(1.50, ARRAY['a'], 2, 'long')
PREPARE bad(nothing) AS SELECT 1
PREPARE bad AS SELECT nothing
DEALLOCATE p
EXECUTE p(1)
DEALLOCATE p
BEGIN; PREPARE kept AS SELECT 1; ROLLBACK
EXECUTE kept
DEALLOCATE ALL
EXECUTE kept

-- discard
SET TimeZone = 'Asia/Tokyo'; PREPARE p AS SELECT 1; DECLARE c CURSOR WITH HOLD FOR SELECT 1
DISCARD PLANS; DISCARD TEMP; DISCARD SEQUENCES; UNLISTEN *
DISCARD ALL; SELECT 1
BEGIN
DISCARD ALL
ROLLBACK
DISCARD ALL
EXECUTE p
FETCH c
SHOW TimeZone

-- explain's options
EXPLAIN (nothing) SELECT 1
EXPLAIN (FORMAT nothing) SELECT 1
EXPLAIN SELECT nothing
EXPLAIN EXECUTE nothing
