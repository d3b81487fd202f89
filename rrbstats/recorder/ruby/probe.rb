# Loaded into every Ruby process of a server through RUBYOPT. On SIGCONT it writes one line of counts to a pipe.
# It leaves no thread running, and a forked worker inherits it. Files in its folder say what else the recorder wants.
# That signal does nothing to a process without the probe, and no server has a use for it. It runs on Ruby 2.3 and later.
%w[app_files hooks jobs query_shape queries profiler].each { |name| require_relative name }

module RrbstatsProbe
  PIPE = File.join(FOLDER, "reports")
  LAST_CALL = File.join(FOLDER, "last-call")
  COUNT_QUERIES = File.join(FOLDER, "count-queries")
  PROFILE = File.join(FOLDER, "profile")
  @own_objects = 0
  @reports = 0

  class << self
    def report
      Jobs.await
      allocations = GC.stat(:total_allocated_objects) - @own_objects
      line = not_counting_objects { "#{counts(allocations).map { |key, value| "#{key}=#{value}" }.join(" ")}\n" }
      @pipe.syswrite(line)
    rescue IOError, SystemCallError
      # The recorder has gone, or the application closed our pipe. Neither may stop the application.
    end

    def not_counting_objects
      before = GC.stat(:total_allocated_objects)
      yield
    ensure
      @own_objects += GC.stat(:total_allocated_objects) - before
    end

    # A signal handler may not take a lock, which subscribing and requiring both do.
    def outside_the_trap(&block)
      Thread.new(&block).value
    end

    def listen
      @pipe = File.open(PIPE, File::WRONLY | File::NONBLOCK)
      Signal.trap("CONT") { report }
    rescue SystemCallError
      # As above.
    end

    private

    def counts(allocations)
      stats = { pid: Process.pid, report: @reports += 1, allocations: allocations, gc_count: GC.count }
      stats[:major_gc_count] = GC.stat(:major_gc_count)
      stats[:gc_nanoseconds] = GC.total_time if GC.respond_to?(:total_time)
      Queries.subscribe if File.exist?(COUNT_QUERIES)
      stats.update(Queries.flush(@reports))
      stats[:profiling] = 1 if Profiler.keep_running(File.exist?(PROFILE))
      File.exist?(LAST_CALL) ? stats.update(heap) : stats
    end

    def heap
      stats = GC.stat
      size_pools.each { |index, pool| stats["heap_#{index}_slots"] = pool[:heap_eden_slots] }
      # Garbage that has not been swept yet would count as live.
      GC.start
      stats.update(live_slots: GC.stat(:heap_live_slots), slots_of_live_pages: slots_of_live_pages)
    end

    def size_pools
      GC.respond_to?(:stat_heap) ? GC.stat_heap : {}
    end

    def slots_of_live_pages
      return size_pools.values.map { |pool| pool[:heap_eden_slots] }.reduce(:+) unless size_pools.empty?

      constants = GC::INTERNAL_CONSTANTS
      GC.stat(:heap_eden_pages) * (constants[:HEAP_PAGE_OBJ_LIMIT] || constants[:HEAP_OBJ_LIMIT])
    end
  end

  listen
end
