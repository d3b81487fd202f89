# Boots the app for its tests, then loads and runs those that the recorder orders. Each order and answer is a line of JSON.
%w[hooks work minitest_tests rspec_tests].each { |name| require_relative name }
require "bundler/setup"
require "json"
require "timeout"

module RrbstatsProbe
  module TestRunner
    LONGEST_TEST_SECONDS = 30

    class << self
      def serve(tests)
        answers = File.open(File.join(FOLDER, "answers"), "w").tap { |file| file.sync = true }
        File.foreach(File.join(FOLDER, "orders")) do |line|
          order = JSON.parse(line)
          answers.puts(JSON.generate(answer(tests, order)))
        end
      end

      private

      def answer(tests, order)
        return { tests: tests.load_file(order["load"]) } if order["load"]

        srand(order["seed"]) # Factories then make the same random data on both sides.
        Faker::Config.random = Random.new(order["seed"]) if defined?(Faker::Config)
        failure, pieces = Timeout.timeout(LONGEST_TEST_SECONDS) { tests.run(order["run"]) }
        { failure: failure ? first_line(failure) : "", pieces: pieces.map { |piece| Work.as_json(piece) } }
      rescue StandardError, ScriptError, SystemExit, SystemStackError => error
        { failure: first_line("#{error.class}: #{error.message}") }
      end

      def first_line(text)
        text.dup.force_encoding("UTF-8").scrub.strip.lines.first&.strip || "it failed"
      end
    end

    # Coverage would slow the tests, and a job in another thread could not be told from the test's own work.
    Hooks.around("SimpleCov.start") { nil }
    Hooks.around("ActiveJob::QueueAdapters::AsyncAdapter::Scheduler#enqueue") do |_, (job, *), _|
      job.perform
    rescue StandardError
      nil # The thread would have swallowed it too.
    end

    if ARGV.shift == "spec"
      tests = RspecTests.new
      tests.around_all { serve(tests) }
    else
      serve(MinitestTests.new)
    end
    exit!(0) # Minitest would now run all that was loaded.
  end
end
