-- What catalog queries use.
SELECT * FROM information_schema._pg_expandarray(ARRAY['a', NULL, 'c'])
SELECT (information_schema._pg_expandarray('4 5'::int2vector)).n
SELECT * FROM pg_partition_ancestors(1259)
SELECT 'int'::regtype, pg_typeof(1)::text, 'pg_class'::regclass::oid
SELECT attname, information_schema._pg_truetypid(a, t), information_schema._pg_truetypmod(a, t) FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid WHERE attrelid = 'orders'::regclass AND attnum > 0
