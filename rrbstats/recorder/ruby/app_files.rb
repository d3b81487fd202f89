module RrbstatsProbe
  FOLDER = File.realpath(__dir__)

  # Tells the app's own files from those of Ruby and the gems, which may be installed inside its folder.
  module AppFiles
    NOT_OURS = %r{\A(vendor|node_modules|bin|test|spec|\.bundle)/|/gems/}
    # ERB drops the line break after such a tag, so Rails numbers all later lines one too low.
    JOINS_THE_NEXT_LINE = /<%=(?:(?!%>).)*-%>[ \t]*$/
    # Reading the whole stack for each query would cost more than all the rest.
    FRAMES_AT_A_TIME = 24
    MOST_KNOWN_PATHS = 10_000
    # A file's frames share one string for its path, and looking that up by identity saves reading it.
    @is_ours = {}.compare_by_identity
    @relative = {}
    @sources = {}

    class << self
      # Returns the path relative to the app's root, which is the same in every checkout; or nil for other code.
      def relative(path)
        @relative.fetch(path) { @relative[path] = find(path) }
      end

      # Returns "file:line" for a line of the app as Ruby numbers it.
      def source(path, line)
        (@sources[path] ||= {})[line] ||= "#{relative(path)}:#{path.end_with?(".erb") ? line_in_template(path, line) : line}"
      end

      # Returns the innermost line of the app that led here, or nil. `skipped` frames are known not to be the app's.
      def calling_line(skipped = 0)
        @is_ours.clear if @is_ours.size > MOST_KNOWN_PATHS
        depth = 1 + skipped
        while (frames = caller_locations(depth, FRAMES_AT_A_TIME)) && !frames.empty?
          index = frames.index { |each| @is_ours.fetch(each.path) { |path| @is_ours[path] = relative(path) } }
          frame = index && frames[index]
          return source(frame.path, frame.lineno) if frame

          depth += FRAMES_AT_A_TIME
        end
      end

      private

      def line_in_template(path, line)
        File.read(path).scrub.each_line.with_index(1) { |text, number| line += 1 if number < line && text =~ JOINS_THE_NEXT_LINE }
        line
      end

      def find(path)
        return unless path && File.file?(path)

        full = File.realpath(path)
        return if full.start_with?(FOLDER) || !full.start_with?(root)

        inside = full[root.size..-1]
        inside unless inside =~ NOT_OURS
      end

      def root
        @root ||= File.join(File.realpath((::Rails.root if defined?(::Rails.root)) || Dir.pwd), "")
      end
    end
  end
end
