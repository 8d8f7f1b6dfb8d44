# Connects through Active Record, dumps the schema and runs a model's usual queries.
require 'logger'
require 'active_record'

ActiveRecord::Base.establish_connection(adapter: 'postgresql', database: ENV.fetch('PGDATABASE'))
ActiveRecord::SchemaDumper.dump(ActiveRecord::Base.connection, $stdout)

class Customer < ActiveRecord::Base
  has_many :orders
end

class Order < ActiveRecord::Base
  belongs_to :customer
end

class Kind < ActiveRecord::Base; end
class BigOrder < ActiveRecord::Base; end

p Order.primary_key, Order.columns.map { |c| [c.name, c.sql_type, c.null, c.comment] }
p Order.find(7).attributes, Kind.take.attributes, BigOrder.order(:id).first.attributes
p Order.joins(:customer).where(customers: { country: 'FR' }, placed: Time.utc(2024, 2)..Time.utc(2024, 3)).group(:note).order(:note).sum(:total)
p Customer.includes(:orders).order(:id).limit(2).map { |c| c.orders.size }
p Order.find_each(batch_size: 300).count, Order.exists?(note: "it's"), Order.transaction { Order.last.id }
