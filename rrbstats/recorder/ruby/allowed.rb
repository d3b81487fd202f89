module RrbstatsProbe
  # What the app may connect to. An address is "host:port", "host:port/database", or the path of a file or a socket.
  module Allowed
    THIS_MACHINE = %r{\A(|localhost|127\.0\.0\.1|::1|::ffff:127\.0\.0\.1|0\.0\.0\.0|::|/.*)\z}
    DEFAULT_PORTS = { /postg/ => ["PGPORT", 5432], /mysql|trilogy/ => ["MYSQL_TCP_PORT", 3306] }.freeze

    class << self
      def include?(address)
        return is_own_file(address) if address.start_with?("/")

        server = address[%r{\A[^/]*}]
        host, _, port = server.rpartition(":")
        return true if (entries & [address, server, host]).any? || server == of_host("", ENV["PORT"])

        # Most clients look a name up first, and then connect to the number.
        entries.any? { |entry| is_number_of(entry.sub(/:#{Regexp.escape(port)}\z/, ""), host) }
      end

      def names?(client)
        entries.include?(client)
      end

      def of_host(host, port)
        host = host.to_s.downcase.delete("[]")
        "#{host =~ THIS_MACHINE ? "localhost" : host}:#{port}"
      end

      def of_url(url)
        require "uri"
        parts = URI.parse(url.to_s.include?("://") ? url.to_s[%r{\A[^/]*//[^/?#]*}] : "http://#{url.to_s[%r{\A[^/?#]*}]}")
        of_host(parts.host, parts.port)
      rescue URI::Error
        "an address that cannot be read"
      end

      # `keys` are those of an entry of database.yml. Returns nil for a database in memory.
      def of_database(keys)
        adapter, name = keys[:adapter].to_s, (keys[:database] || keys[:dbname]).to_s
        return of_sqlite(name) if adapter.include?("sqlite") || adapter == "litedb"

        variable, usual = DEFAULT_PORTS.find { |pattern, _| adapter =~ pattern }&.last
        host = keys[:host] || keys[:hostaddr] || (ENV["PGHOST"] if variable == "PGPORT")
        "#{of_host(host, keys[:port] || ENV[variable.to_s] || usual)}/#{name}"
      end

      def of_sqlite(name)
        path = name.to_s.sub(%r{\Afile:(//)?([^?]*).*}, '\2')
        real_path(path) unless ["", ":memory:"].include?(path) || name.to_s.include?("mode=memory")
      end

      private

      def entries
        @entries ||= lines("allow").map { |entry| entry.start_with?("/") ? real_path(entry) : entry }
      end

      def is_own_file(path)
        @own_folder ||= File.join(real_path(lines("own-folder").first), "")
        path.start_with?(@own_folder) || entries.include?(path)
      end

      def is_number_of(name, number)
        return false if name !~ /\A[\w.-]+\z/ || number !~ /\A[\d.]+\z|:/

        @numbers ||= {}
        (@numbers[name] ||= Addrinfo.getaddrinfo(name, nil).map(&:ip_address)).include?(number)
      rescue StandardError
        false
      end

      # A link inside the checkout may lead to the real database, and the file need not exist yet.
      def real_path(path)
        path = File.expand_path(path)
        File.exist?(path) ? File.realpath(path) : File.join(real_path(File.dirname(path)), File.basename(path))
      end

      def lines(name)
        File.readlines(File.join(FOLDER, name)).map(&:chomp)
      end
    end
  end
end
