module RrbstatsProbe
  # Points the entries of database.yml at the copies that RRBSTATS_DATABASES describes. A DATABASE_URL could not do
  # that: Rails ignores it for an entry with a `url`, and fills in what it lacks from production's own keys.
  module DatabaseCopies
    CONNECTION_KEYS = /\A(url|adapter|database|dbname|host|hostaddr|port|socket|user|username|password|passfile|service|ssl.*|options|target_session_attrs)\z/

    def self.in_place_of(configurations)
      require "json"
      environment = ENV.fetch("RAILS_ENV", "development")
      own, others = configurations.partition { |each| each.env_name == environment }
      entries = own.map { |each| [each.name, each.configuration_hash] }.to_h
      JSON.parse(ENV["RRBSTATS_DATABASES"], symbolize_names: true).each do |name, copy|
        entries[name.to_s] = entries.fetch(name.to_s, {}).reject { |key, _| key =~ CONNECTION_KEYS }.merge(copy)
      end
      others + entries.map { |name, keys| ActiveRecord::DatabaseConfigurations::HashConfig.new(environment, name, keys) }
    end

    if ENV["RRBSTATS_DATABASES"]
      Hooks.around("ActiveRecord::DatabaseConfigurations#build_configs") { |_, _, original| in_place_of(original.call) }
    end
  end
end
