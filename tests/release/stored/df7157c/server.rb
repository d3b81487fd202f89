# Report $QUERIES queries a request, as Active Record would, and log as server.py does. Usage: server.rb PORT
require "socket"

module ActiveRecord; end

module ActiveSupport
  module Notifications
    LISTENERS = []
    def self.subscribe(_name, listener)
      LISTENERS << listener
    end
  end
end

def query(sql)
  ActiveSupport::Notifications::LISTENERS.each do |listener|
    listener.start("sql.active_record", 1, {})
    listener.finish("sql.active_record", 1, { sql: sql })
  end
end

server = TCPServer.new("127.0.0.1", Integer(ARGV[0]))
loop do
  client = server.accept
  verb, path = client.gets.to_s.split
  nil until client.gets.to_s.strip.empty?
  if path && path != "/ready"
    File.write("#{ENV['REQUEST_LOGS']}/#{Process.pid}.log", "anyone #{verb} #{path}\n", mode: "a")
    Integer(ENV["QUERIES"]).times { |id| query("SELECT * FROM users WHERE id = #{id}") }
  end
  client.write("HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n") if path
  client.close
end
