module RrbstatsProbe
  # Runs stackprof, and writes its stacks to this process's file: a line a stack, with its samples and its frames.
  module Profiler
    class << self
      # Starts or stops, and returns whether it is running.
      def keep_running(is_wanted)
        if is_wanted && !@is_running
          @is_running = RrbstatsProbe.outside_the_trap { load_stackprof }
          # Wall mode loses most of its samples under Puma.
          ::StackProf.start(mode: :cpu, interval: 1000, raw: true) if @is_running
        elsif @is_running && !is_wanted
          @is_running = false
          ::StackProf.stop
          File.write(File.join(FOLDER, "stacks-#{Process.pid}"), lines(::StackProf.results).join)
        end
        @is_running
      end

      private

      # Bundler hides a gem that the Gemfile lacks, so its compiled part is loaded by its path.
      def load_stackprof
        return true if defined?(::StackProf)

        require "rubygems"
        unbundled = %w[GEM_HOME GEM_PATH].flat_map { |name| ENV["BUNDLER_ORIG_#{name}"].to_s.split(":") }
        places = "{extensions/*/#{Gem.extension_api_version}/stackprof-*,gems/stackprof-*/lib}/stackprof/stackprof.{so,bundle}"
        files = (Gem.path | Gem.default_path | unbundled).flat_map { |folder| Dir[File.join(folder, places)] }
        return false unless ["stackprof/stackprof", *files].any? { |file| loads?(file) }

        # As the gem's own Ruby file does: sampling within a signal handler is not safe under YJIT.
        is_jitted = defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?
        ::StackProf.use_postponed_job! if is_jitted && ::StackProf.respond_to?(:use_postponed_job!)
        true
      end

      def loads?(file)
        require file
        true
      rescue LoadError
        false
      end

      # `raw` holds, for each stack: its length, its frames from the root, and its number of samples.
      def lines(results)
        labels = Hash.new { |known, id| known[id] = label(results[:frames][id]) }
        raw, stacks = results[:raw] || [], []
        until raw.empty?
          frames = raw.shift(raw.shift).map { |id| labels[id] }
          stacks << "#{raw.shift}\t#{frames.join("\t")}\n"
        end
        stacks
      end

      # A frame of the app is "name|file:line". Any other has only its name, so that no path of the machine is kept.
      def label(frame)
        name, file = frame[:name].tr("\t\n|", " "), AppFiles.relative(frame[:file])
        file ? "#{name}|#{file}:#{frame[:line] || 1}" : name
      end
    end
  end
end
