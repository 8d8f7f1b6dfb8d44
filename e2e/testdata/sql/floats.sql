-- Arithmetic
SELECT id, (weight + 0.1)::text, (weight - id)::text, (weight * amount)::text, (weight / 3)::text, -weight, abs(-weight) FROM orders WHERE id <= 15;
SELECT id, (rating * 2)::text, (rating * rating)::text, (rating + 0.1::real)::text, (rating / 3::real)::text, (1.5::float8 - rating)::text FROM products;
SELECT a, b, a + b, a - b, a * b, a / b FROM unnest('{NaN,Infinity,-Infinity,0,2,NULL}'::float8[]) a, unnest('{NaN,Infinity,-2}'::float8[]) b;
SELECT 'NaN'::float8 / 0;
SELECT max(weight / qty) FROM orders;
SELECT max(weight * 1e308) FROM orders;
SELECT max(weight * 1e-300 * 1e-300) FROM orders;
SELECT max(weight + 1e308 + 1e308) FROM orders;
SELECT max(rating * 3e38::real) FROM products;

-- Rounding and casts
SELECT x, round(x), ceil(x), ceiling(x), floor(x), trunc(x), sign(x) FROM unnest('{0.5,1.5,2.5,-0.5,-2.5,1e300,NaN,-Infinity}'::float8[]) x;
SELECT x::int2, x::int4, x::int8, x::real::int4, x::real, x::numeric::text, x::real::numeric::text FROM unnest('{0.5,1.5,2.5,-2.5,0.1,1234.56789,1e-7}'::float8[]) x;
SELECT x::numeric::text FROM unnest('{1e20,1e-20,123456789012345678,0.30000000000000004,NaN,Infinity}'::float8[]) x;
SELECT 2147483647.5::float8::int;
SELECT 'NaN'::float8::int;
SELECT 1e300::float8::real;
SELECT 1e-300::float8::real;

-- Powers and logarithms
SELECT id, sqrt(weight)::text, (|/ weight)::text, cbrt(weight), ||/ weight, exp(weight)::text, ln(weight + 1)::text, log(weight + 1), log10(weight + 1) FROM orders WHERE id <= 15;
SELECT id, (weight ^ 2)::text, pow(1.1, weight)::text, power(-2, qty), erf(weight / 20), erfc(weight / 20) FROM orders WHERE id <= 15;
SELECT a, b, a ^ b FROM unnest('{NaN,Infinity,-Infinity,1,-1}'::float8[]) a, unnest('{NaN,Infinity,0,-3}'::float8[]) b;
SELECT sqrt(-weight) FROM orders WHERE id = 1;
SELECT ln(weight - weight) FROM orders WHERE id = 1;
SELECT log(-weight) FROM orders WHERE id = 1;
SELECT max(exp(-weight * 100)) FROM orders;
SELECT 0::float8 ^ -1;
SELECT (-8)::float8 ^ 0.5;
SELECT 10::float8 ^ 400;

-- Trigonometry
SELECT x, sin(x), cos(x), tan(x), cot(x), atan(x), atan2(x, 2), sinh(x), cosh(x), tanh(x), asinh(x), degrees(x), radians(x), pi() FROM unnest('{0,0.5,-3,100,NaN}'::float8[]) x;
SELECT x, asin(x), acos(x), atanh(x), acosh(x + 2), asind(x)::text, acosd(x)::text, atand(x)::text, atan2d(x, -1)::text FROM unnest('{0,0.5,-0.5,0.8,1,-1,NaN}'::float8[]) x;
SELECT x, sind(x)::text, cosd(x)::text, tand(x)::text, cotd(x)::text FROM generate_series(-390, 390, 15) x;
SELECT asin(2);
SELECT acosd(2);
SELECT acosh(0);
SELECT sin('Infinity');
SELECT cosd('Infinity');

-- Buckets
SELECT width_bucket(weight, 5, 30, 7), width_bucket(weight, 30, 5, 7), count(*) FROM orders GROUP BY 1, 2;
SELECT width_bucket(amount, ARRAY[0, 10.5, 500]), width_bucket(status, ARRAY['n', 'p']), count(*) FROM orders GROUP BY 1, 2;
SELECT width_bucket(1::float8, 0, 1, 0);
SELECT width_bucket(1::float8, 1, 1, 2);
SELECT width_bucket(1, ARRAY[1, NULL]);
