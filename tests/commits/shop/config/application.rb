require "bundler/setup"
require "logger"
%w[rails active_record/railtie action_controller/railtie action_mailer/railtie active_job/railtie sprockets/railtie rails/test_unit/railtie].each { |name| require name }

# As dotenv does.
[".env.#{Rails.env}", ".env"].select { |file| File.file?(file) }.flat_map { |file| File.readlines(file, chomp: true) }.each do |line|
  name, value = line.split("=", 2)
  ENV[name] ||= value
end

module Shop
  class Application < Rails::Application
    config.load_defaults Rails::VERSION::STRING.to_f
    config.eager_load = Rails.env.production?
    config.cache_classes = true
    config.assets.compile = !Rails.env.production?
    config.logger = Logger.new($stdout)
    config.log_level = :fatal
    config.action_controller.allow_forgery_protection = false
    config.action_mailer.delivery_method = :test if Rails.env.test?
  end
end
