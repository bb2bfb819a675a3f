CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, cents INTEGER, stock INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, product INTEGER REFERENCES products, state TEXT);

INSERT INTO products VALUES (1, 'Kettle', 3900, 12), (2, 'Teapot', 2400, 0), (3, 'Mug', 900, 140);
INSERT INTO orders VALUES (101, 1, 'shipped'), (102, 3, 'paid'), (103, 2, 'refunded');
