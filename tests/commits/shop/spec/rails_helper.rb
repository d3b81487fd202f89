ENV["RAILS_ENV"] ||= "test"
require_relative "../config/environment"
require "rspec/rails"
require "factory_bot"

FactoryBot.define do
  factory(:author) { name { "Author #{rand(1000)}" } }
  factory(:book) { author }
end

RSpec.configure do |config|
  config.use_transactional_fixtures = true
  config.include FactoryBot::Syntax::Methods
end
