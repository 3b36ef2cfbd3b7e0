-- Made-up orders of two years. Running this again changes nothing.
BEGIN;
CREATE TABLE IF NOT EXISTS orders (
    id            INTEGER PRIMARY KEY,
    ordered_on    DATE NOT NULL,
    fiscal_period TEXT NOT NULL,
    plant         TEXT NOT NULL,
    material_type TEXT NOT NULL,
    quantity      INTEGER NOT NULL,
    amount        DECIMAL(12, 2) NOT NULL,
    remark        TEXT
);
WITH RECURSIVE numbers(n) AS (
    SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM orders) UNION ALL SELECT n + 1 FROM numbers WHERE n < 200000
), dated AS (
    SELECT n, date('2024-01-01', (n * 7919 % 731) || ' days') AS day,
           -- As irregular as real figures, so that the files have a likely size, yet the same every time.
           n * n % 999999937 * 7919 % 999999937 * n % 999999937 AS noise
    FROM numbers
)
INSERT INTO orders
SELECT n, day, strftime('%Y0%m', day), printf('%04d', n * 31 % 8 + 1),
       CASE n % 5 WHEN 0 THEN 'SERVICES' WHEN 1 THEN 'TRADING GOODS' WHEN 2 THEN 'PACKAGING MATERIAL'
                  WHEN 3 THEN 'NON-STOCK MATERIAL' ELSE 'OTHER MATERIAL' END,
       noise / 500000 % 40 + 1, noise % 500000 / 100.0, CASE WHEN n % 9 = 0 THEN 'urgent, by "express"' END
FROM dated;
COMMIT;
