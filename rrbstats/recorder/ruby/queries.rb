module RrbstatsProbe
  # Subscribes to Active Record's notifications, and counts each shape of query by the line that issued it.
  module Queries
    MOST_CACHED_SHAPES = 5000
    # Four frames of the probe and at least six of Active Support lie between a query and the app.
    FRAMES_OF_NOTIFYING = 10
    @totals = Hash.new(0)
    @tally = {}
    @shapes = {}

    class << self
      def subscribe
        return if @is_subscribed || !defined?(::ActiveRecord) || !defined?(::ActiveSupport::Notifications)

        @is_subscribed = true
        @totals.update(queries: 0, cached_queries: 0, schema_queries: 0, db_nanoseconds: 0)
        @totals[:view_nanoseconds] = 0 if defined?(::ActionController)
        RrbstatsProbe.outside_the_trap do
          ::ActiveSupport::Notifications.subscribe("sql.active_record", self)
          ::ActiveSupport::Notifications.subscribe("process_action.action_controller", Views)
        end
      end

      # Appends what was counted since the last report to this process's file, and returns the totals.
      def flush(report_number)
        tally, @tally = @tally, {}
        lines = tally.flat_map do |shape, sources|
          sources.map { |source, (count, time)| "#{report_number}\t#{count}\t#{time}\t#{source}\t#{shape}\n" }
        end
        File.write(File.join(FOLDER, "queries-#{Process.pid}"), lines.join, mode: "ab") unless lines.empty?
        @totals
      end

      def start(_name, _id, _payload)
        Thread.current[:rrbstats_query_began] = now
      end

      def finish(_name, _id, payload)
        ended = now
        count(payload, ended - (Thread.current[:rrbstats_query_began] || ended))
      end

      # load_async runs a query elsewhere, and reports it afterwards.
      def publish_event(event)
        count(event.payload, (event.duration * 1e6).round)
      end

      def add_view_time(milliseconds)
        @totals[:view_nanoseconds] += (milliseconds * 1e6).round if milliseconds && milliseconds > 0
      end

      private

      def count(payload, nanoseconds)
        return @totals[:cached_queries] += 1 if payload[:cached] || payload[:name] == "CACHE"
        return @totals[:schema_queries] += 1 if payload[:name] == "SCHEMA"

        @totals[:queries] += 1
        @totals[:db_nanoseconds] += nanoseconds
        RrbstatsProbe.not_counting_objects do
          sources = (@tally[shape_of(payload)] ||= {})
          entry = (sources[AppFiles.calling_line(FRAMES_OF_NOTIFYING)] ||= [0, 0])
          entry[0] += 1
          entry[1] += nanoseconds
        end
      end

      def shape_of(payload)
        @shapes.clear if @shapes.size > MOST_CACHED_SHAPES
        sql = payload[:sql].to_s
        @shapes[sql] ||= QueryShape.of(sql, payload[:connection] ? payload[:connection].class.name =~ /mysql|trilogy/i : sql.include?("`")).freeze
      end

      def now
        Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
      end
    end

    # Rails works out each action's time in views, less that of the queries made there.
    module Views
      def self.start(_name, _id, _payload); end

      def self.finish(_name, _id, payload)
        Queries.add_view_time(payload[:view_runtime])
      end
    end
  end
end
