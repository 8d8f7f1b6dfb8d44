// Lists columns and binds every type through node-postgres.
const { Pool } = require(process.env.TOOLS + '/node/node_modules/pg');

const values = [
  ['bool', true], ['int2', -7], ['int4', 2 ** 31 - 1], ['int8', -(2n ** 62n)], ['float4', 1.5], ['float8', 0.1], ['numeric', '12.250'],
  ['text', "it's \\ é"], ['text', null], ['bytea', Buffer.from([0, 255])], ['date', '2024-02-29'], ['time', '01:02:03'],
  ['timestamp', new Date(-1e10)], ['timestamptz', new Date(1.7e12)], ['interval', '1 day 90 minutes'],
  ['uuid', '123e4567-e89b-12d3-a456-426614174000'], ['jsonb', { a: [1] }], ['int4[]', [1, null, -2]], ['text[]', ['a,b', '']], ['numeric[]', [1.5, 2]],
];

async function main() {
  const pool = new Pool();
  const show = async (...query) => {
    const { rows, fields } = await pool.query(...query);
    console.log(JSON.stringify([fields.map((f) => [f.name, f.dataTypeID]), rows]));
  };
  for (const [type, value] of values) {
    await show(`SELECT $1::${type} AS v FROM customers WHERE id = $2`, [value, 3]);
  }
  await show('SELECT $1 + 1', [41]);
  await show('TABLE kinds');
  await show('SELECT table_name, column_name, udt_name FROM information_schema.columns WHERE table_schema = $1 ORDER BY 1, 2', ['public']);
  for (const id of [1, 2]) {
    await show({ name: 'spent', text: 'SELECT sum(total) FROM orders WHERE customer_id = $1', values: [id] });
  }
  await pool.query('SELECT nothing FROM orders').catch((error) => console.log(error.code, error.position));
  await pool.end();
}

main();
