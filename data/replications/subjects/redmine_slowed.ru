# Redmine, made slower by a known share of its CPU time: SLOWDOWN, such as 0.02.
# The share is of all that the process has used since the last request or, with SLOWDOWN_OF=app, of the Rack call alone.
redmine, = Rack::Builder.parse_file("/usr/share/redmine/config.ru")

share = Float(ENV.fetch("SLOWDOWN"))
of_app = ENV["SLOWDOWN_OF"] == "app"
cpu = -> { Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) }
since = nil

run lambda { |env|
  since = cpu.call if of_app || since.nil?
  response = redmine.call(env)
  now = cpu.call
  nil while cpu.call < now + share * (now - since)
  since = cpu.call
  response
}
