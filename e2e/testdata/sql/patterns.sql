-- LIKE
SELECT id, note LIKE 'lea%', note LIKE '%door', note LIKE '%é%', note LIKE '', note LIKE '%', note LIKE '___ __', note NOT LIKE '%a%e%', note LIKE '%a_%e%_', note LIKE '%one_line%' FROM orders WHERE id <= 19;
SELECT id, note LIKE '%\%%', note LIKE '50\%%', note LIKE '%\_sale', note LIKE '50\% off\_sale', note LIKE '%\\temp%', note LIKE '_0\%%\_%', note LIKE '\l%' FROM orders WHERE id <= 19;
SELECT id, note LIKE '%!%%' ESCAPE '!', note LIKE 'C:\%' ESCAPE '', note LIKE '%é_%' ESCAPE 'é', note LIKE '%\t%' ESCAPE '#', note LIKE 'lea%' ESCAPE left(status, 1) FROM orders WHERE id <= 19;
SELECT id, note ILIKE 'LEAVE%', note ILIKE '%CRÈME%', note NOT ILIKE '%straße ü%', note ILIKE '%OFF\_%', note ILIKE upper(note) FROM orders WHERE id <= 19;
SELECT id, p, note LIKE p, note ILIKE p FROM orders, unnest(ARRAY['%', '_%_', '%a%a%', '%\%%', 'l%R', '', '%_ __', NULL]) p WHERE id <= 19;
SELECT count(*) FILTER (WHERE note LIKE ANY (ARRAY['%door', 'C%'])), count(*) FILTER (WHERE note NOT ILIKE ALL (ARRAY['%DOOR', NULL])) FROM orders;
SELECT 'a' LIKE 'a\';
SELECT 'ab' LIKE 'a\';
SELECT 'a' LIKE 'a' ESCAPE 'xy';
SELECT 'a' ~~ 'a', 'a' ~~* 'A', 'a' !~~ 'a', 'a' !~~* 'A', similar_escape('a%', NULL), similar_to_escape('a_(b|c)[^]%]');

-- SIMILAR TO
SELECT id, note SIMILAR TO '%(door|sale)', note SIMILAR TO '[a-z ]+', note NOT SIMILAR TO '_{3} %', note SIMILAR TO '%.%', note SIMILAR TO '%#%%' ESCAPE '#', note SIMILAR TO '%\d{4}%', note SIMILAR TO '%[_%]%', note SIMILAR TO '%[[:upper:]%]%' FROM orders WHERE id <= 19;
SELECT substring('foobar' SIMILAR '%#"o_b#"%' ESCAPE '#'), substring('foobar' FROM '#"o_b#"%' FOR '#'), substring('foobar' SIMILAR 'f%' ESCAPE '#'), substring('aaab' SIMILAR 'a*#"a*#"b' ESCAPE '#');
SELECT substring('a' SIMILAR '#"#"#"' ESCAPE '#');

-- Regular expressions
SELECT id, note ~ 'door', note ~ '^lea', note ~ 'r$', note ~ '^$', note ~ '', note !~ '[0-9]', note ~* 'CRÈME', note !~* '^caf', note ~ '(?i)DOOR', note ~ 'one.line' FROM orders WHERE id <= 19;
SELECT id, note ~ '\yat\y', note ~ '\moff', note ~ 'é\M', note ~ '(.)\1', note ~ 'call(?= 555)', note ~ '(?<!at )door', note ~ '^\w+$', note ~ '^[[:alpha:][:space:]]+$', note ~ '\u00e9|\t' FROM orders WHERE id <= 19;
SELECT id, p, note ~ p, substring(note FROM p) FROM orders, unnest(ARRAY['a|at|at d', '\d+?', '(x)?e', '[^[:ascii:]]+', '(?n)^line.*$', '***=\t', NULL]) p WHERE id <= 19;
SELECT regexp_match('abcd', '(a|ab)(c|bcd)(d*)'), regexp_match('abc01234xyz', '(.*?)(\d+)(.*)'), regexp_match('abc01234xyz', '(?:(.*?)(\d+)(.*)){1,1}'), regexp_match('b', '(a)|b'), regexp_match('a', 'x'), regexp_match('A', 'a', 'i');
SELECT id, regexp_matches(note, '(\w)(\w*)', 'g') FROM orders WHERE id <= 12;
SELECT id, m FROM orders, regexp_matches(note, '\d+') m WHERE id <= 19;
SELECT regexp_matches('aé', 'x*', 'g');
SELECT id, regexp_replace(note, '[aeiou]', '*'), regexp_replace(note, '\s+', '_', 'g'), regexp_replace(note, '(\w+) (\w+)', '\2 \1 \& \\ \3 \x'), regexp_replace(note, '', '-', 'g'), regexp_replace(note, 'A*', '.', 'gi'), regexp_replace(note, '^', '>', 'gn') FROM orders WHERE id <= 19;
SELECT id, regexp_replace(note, 'e', 'X', 5), regexp_replace(note, 'e', 'X', 1, 2), regexp_replace(note, 'E', 'X', 3, 0, 'i'), regexp_replace(note, '$', 'X', 14) FROM orders WHERE id <= 19;
SELECT id, regexp_count(note, '\w+'), regexp_count(note, '', 3), regexp_count(note, 'A', 1, 'i'), regexp_like(note, 'L E A', 'ix'), regexp_like(note, '.', 'q') FROM orders WHERE id <= 19;
SELECT id, regexp_instr(note, 'e'), regexp_instr(note, '\w+', 2, 2), regexp_instr(note, '\w+', 1, 1, 1), regexp_instr(note, '(\w)(x)?', 1, 2, 0, 'i', 2), regexp_instr(note, ' (\w)', 1, 1, 1, '', 1) FROM orders WHERE id <= 19;
SELECT id, regexp_substr(note, '\w+'), regexp_substr(note, '\w+', 3), regexp_substr(note, '\w+', 1, 2), regexp_substr(note, 'E(.)', 1, 1, 'i', 1), regexp_substr(note, 'e', 1, 1, '', 1), regexp_substr(note, '(e)', 1, 1, '', 2) FROM orders WHERE id <= 19;
SELECT id, regexp_split_to_array(note, '[ ,]+'), regexp_split_to_array(note, ''), regexp_split_to_array(note, '\s*'), regexp_split_to_array(note, 'L', 'i') FROM orders WHERE id <= 19;
SELECT w, count(*) FROM products, regexp_split_to_table(tags, ',') w GROUP BY w;
SELECT 'a' ~ '(?b)a'; -- refused
SELECT 'a' ~ '(';
SELECT 'a' ~ 'a{2,1}';
SELECT 'a' ~ '\q';
SELECT regexp_match('a', 'a', 'g');
SELECT regexp_replace('a', 'a', 'b', 'z');
SELECT regexp_count('a', 'a', 0);
SELECT regexp_instr('a', 'a', 1, 1, 2);
SELECT regexp_substr('a', 'a', 1, 0);
