# Keeps the app from connecting to anything but its own databases and what `allow` names, and from sending mail.
# Each refusal is appended to the file "refused". It guards against accidents, not against code that wants out.
%w[app_files hooks allowed credentials database_copies].each { |name| require_relative name }

module RrbstatsProbe
  module Fence
    of_host = ->(_, host, port = nil, *) { Allowed.of_host(host, port) }
    of_path = ->(_, path, *) { File.expand_path(path) }
    of_packed = lambda do |target|
      next unless target.is_a?(String) || target.is_a?(Addrinfo)

      address = target.is_a?(String) ? Addrinfo.new(target) : target
      address.unix? ? File.expand_path(address.unix_path) : Allowed.of_host(address.ip_address, address.ip_port)
    end
    of_postgresql = lambda do |_, target = {}, *|
      # A connection string is parsed by libpq.
      target = PG::Connection.conninfo_parse(target).map { |each| [each[:keyword], each[:val]] } if target.is_a?(String)
      Allowed.of_database(target.map { |key, value| [key.to_sym, value] }.to_h.merge(adapter: "postgresql"))
    end
    of_mysql = ->(_, keys = {}, *) { Allowed.of_database(keys.map { |key, value| [key.to_sym, value] }.to_h.merge(adapter: "mysql")) }

    # Each method that connects, and how to tell the address from its receiver and its arguments.
    WAYS_OUT = {
      "Socket.tcp" => of_host,
      "TCPSocket#initialize" => of_host,
      "UDPSocket#connect" => of_host,
      "UNIXSocket#initialize" => of_path,
      "Socket#connect" => ->(_, target, *) { of_packed[target] },
      "Socket#__connect_nonblock" => ->(_, target, *) { of_packed[target] },
      "BasicSocket#send" => ->(_, _text, _flags = 0, target = nil) { of_packed[target] },
      "BasicSocket#__sendmsg" => ->(_, _text, _flags, target, *) { of_packed[target] },
      "BasicSocket#__sendmsg_nonblock" => ->(_, _text, _flags, target, *) { of_packed[target] },
      "UDPSocket#send" => ->(_, _text, _flags = 0, host = nil, port = nil) { port ? Allowed.of_host(host, port) : of_packed[host] },
      "ActiveRecord::ConnectionAdapters::ConnectionPool#new_connection" => lambda do |pool|
        Allowed.of_database(pool.respond_to?(:db_config) ? pool.db_config.configuration_hash : pool.spec.config)
      end,
      "SQLite3::Database#initialize" => ->(_, file, *) { Allowed.of_sqlite(file) },
      "PG.connect" => of_postgresql,
      "PG::Connection.connect_to_hosts" => of_postgresql,
      "PG::Connection.connect_start" => of_postgresql,
      "PG::Connection.sync_connect" => of_postgresql,
      "Mysql2::Client#initialize" => of_mysql,
      "Trilogy#initialize" => of_mysql
    }.freeze

    # These open their sockets in C, and go where they are redirected. So one that is refused stops the run.
    NATIVE_CLIENTS = {
      "hiredis" => {
        "Hiredis::Ext::Connection#connect" => of_host,
        "Hiredis::Ext::Connection#connect_unix" => of_path,
        "RedisClient::HiredisConnection#_connect" => ->(_, path, host, port, *) { path || Allowed.of_host(host, port) },
        "RedisClient::HiredisConnection#connect_tcp" => of_host,
        "RedisClient::HiredisConnection#connect_unix" => of_path
      },
      "libcurl" => {
        "Ethon::Easy::Operations#perform" => ->(easy) { Allowed.of_url(easy.url) },
        "Ethon::Multi::Stack#add" => ->(_, easy) { Allowed.of_url(easy.url) },
        "Curl::Multi#add" => ->(_, easy) { Allowed.of_url(easy.url) },
        "Patron::Session#handle_request" => ->(_, request) { Allowed.of_url(request.url) }
      },
      "grpc" => { "GRPC::Core::Channel#initialize" => ->(_, target, *) { Allowed.of_url(target.sub(%r{\A(dns|ipv[46]):/*}, "")) } },
      "rdkafka" => { "Rdkafka::Config#native_kafka" => ->(*) { "its brokers" } },
      "libdatadog" => { "Datadog::Profiling::HttpTransport#initialize" => ->(*) { "its agent" } }
    }.freeze

    # Stands in for SMTP, sendmail and the rest. It still does the work of writing the mail.
    module Nowhere
      def self.deliver!(mail)
        mail.encoded
      end

      def self.settings
        {}
      end
    end

    class << self
      def put_up
        WAYS_OUT.each { |method, address_of| guard(method, address_of, "") }
        NATIVE_CLIENTS.each { |client, ways| ways.each { |method, address_of| guard(method, address_of, client) } }
        Hooks.around("Mail::Message#delivery_method") do |_, arguments, original|
          chosen = original.call
          arguments.empty? && chosen.class.name != "Mail::TestMailer" ? Nowhere : chosen
        end
      end

      # Installing gems needs the network, and so do the programs that build them.
      def installs_gems?
        command = ARGV.find { |word| !word.start_with?("-") }
        File.basename($PROGRAM_NAME) =~ /\A(bundler?|gem)[\d.]*\z/ && [nil, "install", "i", "update", "lock", "cache"].include?(command)
      end

      private

      def guard(method, address_of, client)
        return if Allowed.names?(client)

        Hooks.around(method) do |receiver, arguments, original|
          address = address_of.call(receiver, *arguments)
          address.nil? || Allowed.include?(address) ? original.call : refuse(address, client)
        end
      end

      def refuse(address, client)
        File.write(File.join(FOLDER, "refused"), "#{address}\t#{AppFiles.calling_line || calling_gem}\t#{client}\n", mode: "a")
        raise Errno::ECONNREFUSED, "rrbstats keeps the app from #{address}"
      end

      # A gem's own thread has no frame of the app.
      def calling_gem
        caller_locations.map { |frame| frame.path.to_s[%r{.*/gems/\K[^/]+}] }.compact.reverse.first
      end
    end

    if installs_gems?
      ENV["RUBYOPT"] = ENV["RUBYOPT"].to_s.split.reject { |option| option.end_with?("/fence.rb") }.join(" ")
    else
      put_up
    end
  end
end
