# A server whose /heavy allocates EXTRA more objects than its /light. WORKERS forks that many.
require "socket"

EXTRA = ENV["EXTRA"].to_i
KEPT = Array.new(ENV["KEPT"].to_i) { Object.new }
server = TCPServer.new("127.0.0.1", Integer(ENV["PORT"]))
serve = lambda do
  loop do
    client = server.accept
    path = client.readpartial(4096).split[1]
    (path == "/heavy" ? 1000 + EXTRA : 1000).times { Object.new }
    client.write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    client.close
    exit! if path == "/quit" && Process.pid != $master
  end
end

$master = Process.pid
ENV["WORKERS"].to_i.times { fork(&serve) }
ENV["WORKERS"] && !ENV["MASTER_SERVES"] ? Process.waitall : serve.call
