# Gives the copies of this app's databases the schema of this commit. An empty one is loaded from its schema file.
# The folder that it is given holds migrations that the data has had and this commit lacks: those are undone.
require "./config/application"
require "json"

def connect(config)
  ActiveRecord::Base.establish_connection(config)
  pool = ActiveRecord::Base.connection_pool
  pool.respond_to?(:migration_context) ? pool.migration_context : ActiveRecord::Base.connection.migration_context
end

def schema_file(config)
  tasks = ActiveRecord::Tasks::DatabaseTasks
  format = config.try(:schema_format) || ActiveRecord.try(:schema_format) || ActiveRecord::Base.schema_format
  file = tasks.respond_to?(:schema_dump_path) ? tasks.schema_dump_path(config, format) : tasks.dump_filename(config.name, format)
  [format, file] if file && File.exist?(file)
end

def refuse(migration, reason)
  abort "The database has had the migration #{migration}, which this commit lacks, and #{reason}. Roll it back in your own database."
end

def undo(file)
  load file
  migration = File.basename(file, ".rb")[/_(\w+)/, 1].camelize.constantize
  # Rails takes a missing `down` for one that does nothing.
  is_reversible = migration.method_defined?(:change) || migration.instance_method(:down).owner == migration || migration.respond_to?(:down)
  is_reversible ? migration.new.migrate(:down) : refuse(File.basename(file), "it has no `down`")
rescue StandardError, ScriptError => error
  refuse(File.basename(file), "it cannot be undone (#{error.class}: #{error.message.strip.lines.first&.strip})")
end

Rails.application.load_tasks
%w[environment db:load_config].each { |name| Rake::Task[name].invoke }
ActiveRecord::Migration.verbose = false
names = JSON.parse(ENV.fetch("RRBSTATS_DATABASES")).keys
copies = ActiveRecord::Base.configurations.configs_for(env_name: Rails.env).select { |config| names.include?(config.name) }

own_versions = copies.flat_map { |config| connect(config).migrations.map(&:version) }
schemas = copies.filter_map { |config| schema_file(config)&.last }.map { |file| File.read(file) }
newest = (own_versions + schemas.flat_map { |text| text.scan(/version: ([\d_]+)|^\('(\d+)'\)/).flatten.compact.map(&:to_i) }).max

copies.uniq(&:database).each do |config|
  context = connect(config)
  if ActiveRecord::Base.connection.data_sources.empty?
    ActiveRecord::Tasks::DatabaseTasks.load_schema(config, *schema_file(config)) if schema_file(config)
    next
  end
  # Older versions without a file were squashed, or are a plugin's.
  (context.get_all_versions - own_versions).sort.reverse_each do |version|
    file = Dir[File.join(ARGV.first, "*.rb")].find { |each| File.basename(each).to_i == version }
    if file
      undo(file)
      ActiveRecord::Base.connection.execute("DELETE FROM schema_migrations WHERE version = '#{version}'")
    elsif version > newest.to_i
      refuse(version, "git does not have its file")
    end
  end
end
copies.each { |config| connect(config).migrate }
ActiveRecord::Base.connection_handler.clear_all_connections!
