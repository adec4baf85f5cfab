CREATE TABLE IF NOT EXISTS orders (
  id            uuid PRIMARY KEY,
  version       bigint NOT NULL,
  sku           text NOT NULL,
  quantity      integer NOT NULL,
  status        text NOT NULL,
  tracking_code text
);

CREATE TABLE IF NOT EXISTS stock (
  sku       text PRIMARY KEY,
  available integer NOT NULL
);

INSERT INTO stock VALUES ('tea', 100) ON CONFLICT DO NOTHING;
