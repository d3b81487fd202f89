# Notes which code of the files in "watched" runs, by appending to the file "reached". Only those files are traced.
# It is loaded for a trial boot and under the tests, and never into a server that is timed.
%w[app_files hooks].each { |name| require_relative name }

module RrbstatsProbe
  module Reach
    WATCHED = File.readlines(File.join(FOLDER, "watched"), chomp: true).to_h { |path| [File.realpath(path), true] }
    NOTES = File.open(File.join(FOLDER, "reached"), "a").tap { |file| file.sync = true }
    # A change outside any method, such as a new has_many, takes effect wherever its class is used.
    CLASS_IN_USE = {
      "instantiation.active_record" => ->(payload) { payload[:class_name] },
      "sql.active_record" => ->(payload) { payload[:name].to_s[/\A[A-Z][\w:]*(?= )/] },
      "process_action.action_controller" => ->(payload) { payload[:controller] },
      "process.action_mailer" => ->(payload) { payload[:mailer] },
      "perform.active_job" => ->(payload) { payload[:job].class.name }
    }.freeze
    @files_of = {}

    class << self
      # Under the tests, this is told what runs, line by line.
      attr_accessor :listener

      def trace(code)
        path = File.file?(code.path) && File.realpath(code.path)
        return unless WATCHED[path]

        NOTES.write("loaded\t#{path}\t0\n")
        kinds = {}
        TracePoint.new(:call, :b_call) do |event|
          kind = event.event == :call ? "ran" : kinds[event.lineno] ||= loading?(code.path) ? "loading" : "ran"
          note(kind, path, event.lineno)
        end.enable(target: code)
        return unless listener

        statements(code).each { |line| NOTES.write("statement\t#{path}\t#{line}\n") }
        TracePoint.new(:line) { |event| note("line", path, event.lineno) }.enable(target: code)
      rescue ArgumentError
        # The file has no method or block.
      end

      def subscribe
        CLASS_IN_USE.each do |event, class_of|
          ActiveSupport::Notifications.subscribe(event) do |*, payload|
            files_of(class_of[payload]).each { |path| note("used", path, 0) }
          end
        end
        ActiveSupport::Notifications.subscribe("start_processing.action_controller") { @is_noted ||= note_database } unless listener
      end

      private

      def note(kind, path, line)
        listener && kind != "loading" ? listener.call(kind, path, line) : NOTES.write("#{kind}\t#{path}\t#{line}\n")
      end

      # Returns the lines of methods and blocks, and not those of class bodies.
      def statements(code)
        lines = code.label.start_with?("<") ? [] : code.trace_points.select { |_, event| event == :line }.map(&:first)
        code.each_child { |child| lines += statements(child) }
        lines
      end

      # Tells a block that runs while a class is being defined, as `included do` does, from one that runs later.
      def loading?(path)
        caller_locations.any? { |frame| frame.label =~ /\A<(class|module):/ || (frame.path == path && frame.label == "<top (required)>") }
      end

      def files_of(name)
        @files_of[name] ||= begin
          ancestors = name&.safe_constantize.try(:ancestors) || []
          paths = ancestors.filter_map { |each| each.name && Object.const_source_location(each.name)&.first }
          paths.select { |path| File.file?(path) }.map { |path| File.realpath(path) }.select { |path| WATCHED[path] }
        end
      end

      def note_database
        ActiveRecord::Base.connection_pool.with_connection do |database|
          tables = database.tables - %w[schema_migrations ar_internal_metadata]
          has_rows = tables.any? { |table| database.select_value("SELECT 1 FROM #{database.quote_table_name(table)} LIMIT 1") }
          NOTES.write("empty\t\t0\n") if tables.any? && !has_rows
          database.select_values("SELECT version FROM schema_migrations").each { |version| NOTES.write("migrated\t#{version}\t0\n") }
        end
      rescue StandardError
        true # The app has no database, or no migrations.
      end
    end

    TracePoint.new(:script_compiled) { |event| trace(event.instruction_sequence) }.enable
    Hooks.around("Rails::Application#initialize!") { |_, _, original| original.call.tap { subscribe } }
  end
end
