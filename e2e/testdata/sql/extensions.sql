SELECT name, unaccent(name), show_trgm(name), levenshtein(name, 'Chloe Muller'), levenshtein(name, email, 2, 3, 4) FROM customers
SELECT unaccent('Æsir ½ straße ﬁn “x” Ёж é'), levenshtein('', 'abc'), similarity('', ''), word_similarity('a', '')
SELECT levenshtein(repeat('a', 256), 'b')
SELECT similarity(a.name, b.name)::text, word_similarity(a.name, b.name || b.email)::text, strict_word_similarity(a.name, b.name || ' ' || b.email)::text, a.name % b.name, a.name <-> b.name FROM customers a, customers b WHERE a.id < 12
SELECT q <% name, name %> q, q <<% name, name %>> q, q <<-> name, name <->> q, q <<<-> name, name <->>> q FROM products, unnest('{ketle,desk,"creme jar",note}'::text[]) q
SELECT digest(name, a), digest(name::bytea, a), hmac(name, 'key', a), hmac(name::bytea, '\x00'::bytea, a) FROM products, unnest('{md5,sha1,sha224,SHA256,sha384,sha512}'::text[]) a WHERE id < 5
SELECT digest('a', 'ripemd160') -- refused
SELECT * FROM crosstab('SELECT "Region", tier, count(*) FROM customers GROUP BY 1, 2 ORDER BY 1, 2') t(region text, a bigint, b bigint)
SELECT * FROM crosstab($$SELECT customer_id, min(order_date), extract(quarter FROM order_date), sum(amount) FROM orders WHERE customer_id < 9 GROUP BY 1, 3 ORDER BY 1, 2$$, 'SELECT generate_series(1, 3)') t(id int, first date, q1 numeric, q2 numeric(9, 1), q3 text)
SELECT * FROM crosstab('SELECT 1, 2, 3 WHERE false') t(a int, b int)
SELECT * FROM crosstab('SELECT 1, 2, 3') t(a int, b text)
SELECT * FROM crosstab('SELECT 1, 2, 3', 'VALUES (1), (2)') t(a int, b text)
SELECT * FROM crosstab('SELECT 1, 2, 3', 'VALUES (1), (1)') t(a int, b int, c int)
SELECT * FROM crosstab('SELECT nothing FROM products') t(a int, b int)
