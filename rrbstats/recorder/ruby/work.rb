%w[app_files hooks query_shape reach].each { |name| require_relative name }

module RrbstatsProbe
  # Counts the work of each request, job and mail that a test causes: queries by line, rows, and allocations by method.
  # Where the test calls the app itself, as a model's test does, that call is the piece of work.
  module Work
    # A method, block or template of the app. `key` is what the search for tests remembers it by.
    Frame = Struct.new(:name, :file, :path, :line, :key)
    Call = Struct.new(:frame)
    Piece = Struct.new(:name, :kind, :depth, :is_nested, :allocations, :queries, :notes)
    # `loops` has, for each Ruby stack, how often it led to this query and the calls that all those times shared,
    # and whether they came straight from one call.
    Query = Struct.new(:times, :rows, :loops)
    ITERATORS = %w[each map collect flat_map filter_map each_with_index each_with_object group_by index_by sort_by sum inject reduce].freeze
    OUTSIDE = Frame.new("(outside the app)")
    BEGINNINGS = {
      "process_action.action_controller" => ["request", ->(payload) { "#{payload[:controller]}##{payload[:action]}" }],
      "perform.active_job" => ["job", ->(payload) { payload[:job].class.name }],
      "process.action_mailer" => ["mail", ->(payload) { "#{payload[:mailer]}##{payload[:action]}" }]
    }.freeze

    # Active Support calls these two around each event.
    Subscriber = Struct.new(:on_start, :on_finish) do
      def start(_name, _id, payload)
        Work.keeping_books { on_start&.call(payload) }
      end

      def finish(_name, _id, payload)
        Work.keeping_books { on_finish.call(payload) }
      end
    end

    class << self
      # Adds the work that the block causes to `pieces`, in the order in which it begins.
      def during(pieces)
        outer = [@thread, @pieces, @open, @calls]
        @thread, @pieces, @open, @calls = Thread.current, pieces, [], []
        yield
      ensure
        @thread, @pieces, @open, @calls = outer
        @unloaded = nil
      end

      def paused
        thread, @thread = @thread, nil
        yield
      ensure
        @thread = thread
      end

      # Charges what was allocated since the last call, and leaves out what the block allocates.
      def keeping_books
        return unless @thread.equal?(Thread.current)

        if (piece = @open.last)
          frame = @calls.size > piece.depth ? @calls.last.frame : OUTSIDE
          piece.allocations[frame] += GC.stat(:total_allocated_objects) - @allocated
        end
        yield
        @allocated = GC.stat(:total_allocated_objects)
      end

      def trace(code)
        return unless (file = AppFiles.relative(code.path))

        frames = {}
        TracePoint.new(:call, :b_call) { |event| keeping_books { enter(frames[event.lineno] ||= frame_of(event, file)) } }.enable(target: code)
        TracePoint.new(:return, :b_return) { |event| keeping_books { leave(event.return_value) } }.enable(target: code)
      rescue ArgumentError
        # The file has no method or block.
      end

      def subscribe
        BEGINNINGS.each do |event, (kind, name_of)|
          subscriber = Subscriber.new(->(payload) { open(name_of[payload], kind) }, ->(_) { @open.pop })
          ActiveSupport::Notifications.subscribe(event, subscriber)
        end
        ActiveSupport::Notifications.subscribe("sql.active_record", Subscriber.new(nil, method(:count_query)))
      end

      def as_a_job(name)
        keeping_books { open(name, "job") }
        yield
      ensure
        keeping_books { @open.pop }
      end

      def count_rows(result)
        keeping_books { @last_query.rows += result.rows.size if @last_query && result.is_a?(ActiveRecord::Result) }
      end

      def note(kind, path, line)
        keeping_books { @open.last.notes[[kind, path, line]] = true if @open.any? }
      end

      def as_json(piece)
        frames = piece.allocations.keys - [OUTSIDE]
        ran = frames.select { |frame| Reach::WATCHED[frame.path] }.map { |frame| ["ran", frame.path, frame.line] }
        allocations = piece.allocations.select { |_, count| count > 0 }.map do |frame, count|
          next [frame.name, "", count] unless frame.file

          [frame.name == frame.file ? frame.file : "#{frame.name} (#{frame.file})", "#{frame.file}:#{frame.line}", count]
        end
        queries = piece.queries.map do |(shape, source), query|
          repeats, calls, is_straight = query.loops.values.max_by(&:first)
          repeats = 1 if repeats == 2 && is_straight # One line may simply hold two queries.
          looper = calls&.last&.frame
          [shape, source.to_s, query.times, query.rows, repeats || 1, looper ? "#{looper.file}:#{looper.line}" : ""]
        end
        work = { name: piece.name, kind: piece.kind, queries: queries, allocations: allocations }
        { work: work, notes: ran + piece.notes.keys, keys: frames.map(&:key).uniq }
      end

      private

      def open(name, kind)
        # In production no set-up has filled the query cache.
        ActiveRecord::Base.clear_query_caches_for_current_thread if @open.empty? && defined?(ActiveRecord::Base)
        @unloaded = nil unless kind == "method"
        piece = Piece.new(name, kind, @calls.size, @open.any?, Hash.new(0).compare_by_identity, {}, {})
        @pieces << piece
        @open << piece
      end

      def enter(frame)
        open(frame.name, "method") if @open.empty?
        @calls << Call.new(frame)
      end

      def leave(result)
        call = @calls.pop
        return unless @open.last&.kind == "method" && @calls.size <= @open.last.depth

        # The queries of a scope are made only when the test reads the records.
        piece = @open.pop
        is_unloaded = defined?(ActiveRecord::Relation) && ActiveRecord::Relation === result && !result.loaded?
        @unloaded = [piece, "#{call.frame.file}:#{call.frame.line}"] if is_unloaded
      end

      def frame_of(event, file)
        path, method = File.realpath(event.path), event.method_id
        return Frame.new(file, file, path, [event.lineno, 1].max, "#{file} ") unless file.end_with?(".rb")

        # A block outside any method is known by its line, such as "scope :recent".
        key = method || File.readlines(path)[event.lineno - 1].to_s.scrub[/\w+ :\w+/] || "block"
        owner = event.defined_class
        name = if !method then "#{key} in #{File.basename(file)}"
               elsif owner.singleton_class? && Module === event.self then "#{Hooks::NAME_OF.bind_call(event.self)}.#{method}"
               else "#{Hooks::NAME_OF.bind_call(owner)}##{method}"
               end
        Frame.new(name, file, path, event.lineno, "#{file} #{key}")
      end

      def count_query(payload)
        @last_query = nil
        piece, source = @open.empty? ? @unloaded : [@open.last, AppFiles.calling_line]
        return if !piece || payload[:cached] || %w[CACHE SCHEMA TRANSACTION].include?(payload[:name])
        return if @open.empty? && payload[:sql] !~ /\A\s*SELECT/i

        shape = QueryShape.of(payload[:sql].to_s, payload[:connection].class.name =~ /mysql|trilogy/i)
        @last_query = piece.queries[[shape, source]] ||= Query.new(0, 0, {})
        @last_query.times += 1
        count_loop(@last_query.loops, caller_locations)
      end

      def count_loop(loops, stack)
        # Rails preloads two associations with one table in a loop of its own.
        return if stack.any? { |frame| frame.path.to_s.include?("/associations/preloader") }

        repeats, calls = loops[lines = stack.map(&:lineno)] || [0, @calls]
        shared = calls.zip(@calls).take_while { |ours, theirs| ours.equal?(theirs) }.map(&:first)
        # A method written in C, such as Array#map, has its caller's path.
        place = stack.index { |frame| AppFiles.relative(frame.path) }
        is_straight = place && shared.size == @calls.size && stack[place - 1, 2].none? { |frame| ITERATORS.include?(frame.base_label) }
        loops[lines] = [repeats + 1, shared, is_straight]
      end
    end

    Reach.listener = ->(kind, path, line) { note(kind, path, line) unless kind == "ran" }
    TracePoint.new(:script_compiled) { |event| paused { trace(event.instruction_sequence) } }.enable
    Hooks.around("Rails::Application#initialize!") { |_, _, original| original.call.tap { subscribe } }
    Hooks.around("ActiveRecord::ConnectionAdapters::DatabaseStatements#select_all") do |_, _, original|
      original.call.tap { |result| count_rows(result) }
    end
    %w[Job Worker].each do |name|
      Hooks.around("Sidekiq::#{name}::ClassMethods#execute_job") { |job, _, original| as_a_job(job.name, &original) }
    end
    # A factory is set-up, wherever a test calls it.
    %w[FactoryBot::FactoryRunner#run Fabrication::Schematic::Definition#fabricate].each do |method|
      Hooks.around(method) { |_, _, original| paused(&original) }
    end
  end
end
