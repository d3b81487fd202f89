# Boots this app, and writes what `rrbstats init` must know of it to the file that it is given, as JSON.
is_jitted = -> { !!(defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?) }
was_jitted = is_jitted.call
require "./config/environment"
require "json"

Rails.application.try(:reload_routes_unless_loaded)
pages = Rails.application.routes.routes.select { |route| route.verb.include?("GET") && route.defaults[:controller] && !route.internal }
config = Rails.application.config
facts = {
  routes: pages.map { |route| route.path.spec.to_s.gsub(/\((?:[^()]|\g<0>)*\)/, "") }.uniq,
  force_ssl: !!config.force_ssl,
  hosts: Array(config.try(:hosts)).grep(String),
  has_yjit: is_jitted.call,
  starts_yjit_itself: is_jitted.call && !was_jitted
}
File.write(ARGV.first, JSON.generate(facts))
