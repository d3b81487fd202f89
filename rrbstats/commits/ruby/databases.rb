# Writes the entries of this app's database.yml to the file that it is given, as JSON. It does not boot the app.
require "./config/application"
require "json"

def entries(configurations)
  configurations.map do |each|
    keys = each.configuration_hash.reject { |_, value| value.nil? || value.is_a?(Enumerable) }.transform_values(&:to_s)
    keys[:database] &&= keys[:database].delete_prefix("#{Rails.root}/")
    { name: each.name, environment: each.env_name, keys: keys.compact }
  end
end

found = []
if defined?(ActiveRecord::Railtie)
  require "active_record/database_configurations"
  file = Rails.application.config.database_configuration
  # First as Rails would use them here, with DATABASE_URL applied; then as they are written.
  found = entries(ActiveRecord::DatabaseConfigurations.new(file).configurations)
  ENV.delete_if { |name, _| name.end_with?("DATABASE_URL") }
  found |= entries(ActiveRecord::DatabaseConfigurations.new(file).configurations)
end
File.write(ARGV.first, JSON.generate(found))
