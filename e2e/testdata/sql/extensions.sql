SELECT name, unaccent(name), show_trgm(name), levenshtein(name, 'Chloe Muller'), levenshtein(name, email, 2, 3, 4) FROM customers
SELECT unaccent('Æsir ½ straße ﬁn “x” Ёж é'), levenshtein('', 'abc'), similarity('', ''), word_similarity('a', '')
SELECT levenshtein(repeat('a', 256), 'b')
SELECT similarity(a.name, b.name)::text, word_similarity(a.name, b.name || b.email)::text, strict_word_similarity(a.name, b.name || ' ' || b.email)::text, a.name % b.name, a.name <-> b.name FROM customers a, customers b WHERE a.id < 12
SELECT q <% name, name %> q, q <<% name, name %>> q, q <<-> name, name <->> q, q <<<-> name, name <->>> q FROM products, unnest('{ketle,desk,"creme jar",note}'::text[]) q
SELECT digest(name, a), digest(name::bytea, a), hmac(name, 'key', a), hmac(name::bytea, '\x00'::bytea, a) FROM products, unnest('{md5,sha1,sha224,SHA256,sha384,sha512}'::text[]) a WHERE id < 5
SELECT digest('a', 'ripemd160') -- refused
