# Allocate $OBJECTS objects a request, and log as server.py does. Usage: server.rb PORT
require "socket"

server = TCPServer.new("127.0.0.1", Integer(ARGV[0]))
loop do
  client = server.accept
  verb, path = client.gets.to_s.split
  nil until client.gets.to_s.strip.empty?
  if path && path != "/ready"
    File.write("#{ENV['REQUEST_LOGS']}/#{Process.pid}.log", "anyone #{verb} #{path}\n", mode: "a")
    Array.new(Integer(ENV["OBJECTS"]) * path.size) { Object.new }
  end
  client.write("HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n") if path
  client.close
end
