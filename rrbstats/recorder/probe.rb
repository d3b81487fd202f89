# Loaded into every Ruby process of a server through RUBYOPT. On SIGURG it writes one line of GC.stat to a pipe.
# It starts no thread and loads no library, and a forked worker inherits it. It runs on Ruby 2.3 and later.
module RrbstatsProbe
  FOLDER = File.dirname(__FILE__)
  PIPE = File.join(FOLDER, "reports")
  LAST_CALL = File.join(FOLDER, "last-call")
  @own_objects = 0

  class << self
    def report
      before = GC.stat(:total_allocated_objects)
      stats = { pid: Process.pid, allocations: before - @own_objects, gc_count: GC.count }
      stats[:major_gc_count] = GC.stat(:major_gc_count)
      stats[:gc_nanoseconds] = GC.total_time if GC.respond_to?(:total_time)
      stats.update(heap) if File.exist?(LAST_CALL)
      line = stats.map { |key, value| "#{key}=#{value}" }.join(" ") << "\n"
      @own_objects += GC.stat(:total_allocated_objects) - before
      @pipe.syswrite(line)
    rescue IOError, SystemCallError
      # The recorder has gone, or the application closed our pipe. Neither may stop the application.
    end

    def listen
      @pipe = File.open(PIPE, File::WRONLY | File::NONBLOCK)
      Signal.trap("URG") { report }
    rescue SystemCallError
      # As above.
    end

    private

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
