module RrbstatsProbe
  # Loads and runs Minitest's tests one at a time.
  class MinitestTests
    def initialize
      $LOAD_PATH.unshift(File.expand_path("test"))
      require File.exist?("test/test_helper.rb") ? "test_helper" : "./config/environment"
      require "minitest"
      Minitest.seed = 1 if Minitest.respond_to?(:seed=)
      @tests = {}
    end

    # Returns the name and the line of each test that the file adds.
    def load_file(file)
      known = Minitest::Runnable.runnables.dup
      require File.expand_path(file)
      Minitest::Runnable.runnables.flat_map do |group|
        next [] if group.ancestors.any? { |each| each.name == "ActionDispatch::SystemTestCase" }
        next [] if known.include?(group) && !opens?(file, group)

        group.runnable_methods.sort.filter_map { |method| add(group, method, file) }
      end
    end

    # Returns why the test did not pass, or nil; and the work of its body.
    def run(name)
      group, method = @tests.fetch(name)
      test, pieces = group.new(method), []
      test.define_singleton_method(method) { Work.during(pieces) { super() } }
      result = test.run
      [(result.failure.message if result.failure), pieces]
    end

    private

    def opens?(file, group)
      (@texts ||= {})[file] ||= File.read(file).scrub
      @texts[file].include?("class #{group.name} ")
    end

    def add(group, method, file)
      name = "#{group.name}##{method}"
      path, line = group.instance_method(method).source_location
      @tests[name] = [group, method]
      [name, path == File.expand_path(file) ? line : 0]
    end
  end
end
