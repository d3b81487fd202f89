# Prints what `rrbstats init` must know of the Rails app in this folder, as one line of JSON.
# Only with the argument "routes" does it boot the app, so without that it touches no database.
require "./config/application"
require "json"

def databases
  return [] unless defined?(ActiveRecord::Railtie)

  require "active_record/database_configurations"
  all = ActiveRecord::DatabaseConfigurations.new(Rails.application.config.database_configuration)
  all.configurations.map do |each|
    name = each.respond_to?(:name) ? each.name : each.spec_name
    keys = (each.respond_to?(:configuration_hash) ? each.configuration_hash : each.config).transform_keys(&:to_s)
    keys.slice("adapter", "database", "host", "port", "username", "password").compact.transform_values(&:to_s)
        .merge("name" => name, "environment" => each.env_name)
  end
end

def routes
  Rails.application.try(:reload_routes_unless_loaded)
  Rails.application.routes.routes.map do |route|
    next unless route.verb.include?("GET") && route.defaults[:controller] && !route.internal

    route.path.spec.to_s.gsub(/\((?:[^()]|\g<0>)*\)/, "")
  end.compact.uniq
end

facts = { databases: databases, has_assets: !!(defined?(Sprockets::Railtie) || defined?(Propshaft)), has_puma: Gem.loaded_specs.key?("puma") }
if ARGV.first == "routes"
  Rails.application.initialize!
  config = Rails.application.config
  facts.update(routes: routes, force_ssl: !!config.force_ssl, hosts: Array(config.try(:hosts)).grep(String))
end
puts "\nrrbstats:#{JSON.generate(facts)}"
