# A shop on Active Record and SQLite. EXTRA_QUERIES and SPIN make its /books slower; WORKERS forks that many.
require "logger"
require "socket"
require "active_record"
require_relative "app/books"

server = TCPServer.new("127.0.0.1", Integer(ENV["PORT"]))
serve = lambda do
  ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ":memory:")
  ActiveRecord::Base.connection.create_table(:books) { |table| table.string :title }
  loop do
    client = server.accept
    path = client.readpartial(4096).split[1]
    Book.cache { path == "/books" ? Book.list : Book.home }
    client.write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    client.close
  end
end
ENV["WORKERS"].to_i.times { fork(&serve) }
ENV["WORKERS"] ? Process.waitall : serve.call
