-- The source of every job in this folder. It has no key, so the stored checksums cover each type.
CREATE TABLE t(n INTEGER, g TEXT, d DATE, price DECIMAL(8,2), ratio REAL, at TIMESTAMP, paid BOOLEAN, data BLOB);
WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 120)
INSERT INTO t
SELECT i, nullif(char(97 + i % 4), 'd'), date('2024-01-01', (3 * i) || ' days'), i / 4.0, i / 7.0,
       datetime('2024-01-01', i || ' hours'), i % 2, CAST('b' || i AS BLOB)
FROM s;
