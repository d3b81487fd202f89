module RrbstatsProbe
  # Tells the app's own files from those of Ruby and the gems, which may be installed inside its folder.
  module AppFiles
    NOT_OURS = %r{\A(vendor|node_modules|bin|\.bundle)/|/gems/}
    @relative = {}

    class << self
      # Returns the path relative to the app's root, which is the same in every checkout; or nil for other code.
      def relative(path)
        @relative.fetch(path) { @relative[path] = find(path) }
      end

      private

      def find(path)
        return unless path && File.file?(path)

        full = File.realpath(path)
        return if full.start_with?(FOLDER) || !full.start_with?(root)

        inside = full[root.size..-1]
        inside unless inside =~ NOT_OURS
      end

      def root
        rails_root = ::Rails.root if defined?(::Rails) && ::Rails.respond_to?(:root)
        @root ||= File.join(File.realpath(rails_root || Dir.pwd), "")
      end
    end
  end
end
