module RrbstatsProbe
  # A checkout has production's encrypted credentials, but not their key. It then uses those that a developer can read.
  module Credentials
    def self.choose(config, root)
      is_locked = !ENV["RAILS_MASTER_KEY"] && !root.join("config/credentials/#{Rails.env}.key").exist?
      return unless is_locked && config.respond_to?(:credentials)

      config.require_master_key = false
      return unless config.credentials.content_path == root.join("config/credentials/#{Rails.env}.yml.enc")

      files = %w[credentials/development.yml.enc credentials/development.key]
      files = %w[credentials.yml.enc master.key] unless root.join("config", files.last).exist?
      config.credentials.content_path, config.credentials.key_path = files.map { |file| root.join("config", file) }
    end

    def self.strings_in(value)
      return strings_in(value.values) if value.is_a?(Hash)

      value.is_a?(Array) ? value.flat_map { |each| strings_in(each) } : value.to_s.lines(chomp: true)
    end

    # The recorder masks these in any output that it quotes.
    Hooks.around("ActiveSupport::EncryptedConfiguration#deserialize") do |_, _, original|
      original.call.tap { |values| File.write(File.join(FOLDER, "secrets"), strings_in(values).join("\n") + "\n", mode: "a") }
    end

    Hooks.around("Rails::Application#credentials") do |app, _, original|
      choose(app.config, app.root)
      original.call
    end
  end
end
