// Describes the tables through Sequelize, and queries them through models.
const { Sequelize, DataTypes, Op } = require(process.env.MODULES + '/sequelize');

async function main() {
  const { PGDATABASE, PGUSER, PGHOST, PGPORT } = process.env;
  const db = new Sequelize(PGDATABASE, PGUSER, '', { dialect: 'postgres', host: PGHOST, port: PGPORT, logging: false, define: { timestamps: false } });
  const show = (value) => console.log(JSON.stringify(value, null, 1));
  const schema = db.getQueryInterface();
  show((await schema.showAllTables()).sort());
  show((await schema.showAllSchemas()).sort());
  for (const table of ['kinds', 'orders', 'big_orders']) {
    show(await schema.describeTable(table));
  }
  show(await schema.showIndex('orders'));
  show(await schema.getForeignKeysForTables(['orders']));

  const Customer = db.define('customer', { name: DataTypes.TEXT, country: DataTypes.TEXT });
  const Order = db.define('order', { total: DataTypes.DECIMAL, placed: DataTypes.DATE });
  Order.belongsTo(Customer, { foreignKey: 'customer_id' });
  show(await Order.findAndCountAll({ where: { total: { [Op.gt]: 1200 } }, include: { model: Customer, where: { country: 'FR' } }, order: ['id'], limit: 2 }));
  await db.close();
}

main();
