module RrbstatsProbe
  # Loads and runs RSpec's examples one at a time.
  class RspecTests
    def initialize
      require "rspec/core"
      RSpec::Core::ConfigurationOptions.new([]).configure(RSpec.configuration)
      helper = %w[rails_helper spec_helper].find { |name| File.exist?("spec/#{name}.rb") }
      require helper || "./config/environment"
      @examples = {}
    end

    def around_all(&block)
      RSpec.configuration.with_suite_hooks(&block)
    end

    # Returns the name and the line of each example that the file adds.
    def load_file(file)
      known = RSpec.world.example_groups.dup
      load File.expand_path(file)
      examples = (RSpec.world.example_groups - known).flat_map(&:descendant_filtered_examples)
      examples.reject { |example| example.metadata[:type] == :system || example.metadata[:js] }.map do |example|
        name = "#{example.full_description.strip} [#{example.id.delete_prefix("./")}]"
        @examples[name] = [example, example.instance_variable_get(:@example_block)]
        [name, example.metadata[:line_number]]
      end
    end

    # Returns why the example did not pass, or nil; and the work of its body.
    def run(name)
      example, body = @examples.fetch(name)
      in_body, in_hooks = [], []
      example.instance_variable_set(:@example_block, proc { |*arguments| Work.during(in_body) { instance_exec(*arguments, &body) } })
      example.instance_variable_set(:@exception, nil)
      Work.during(in_hooks) { only(example).run(RSpec::Core::NullReporter) }
      failure = example.execution_result.status == :passed ? nil : example.exception&.message || "it is pending"
      [failure, in_body.all? { |piece| piece.kind == "method" } ? subject(example, in_hooks) + in_body : in_body]
    end

    private

    # Returns the outermost group, with just this example left in it.
    def only(example)
      outermost = example.example_group.parent_groups.last
      outermost.descendants.each do |group|
        RSpec.world.filtered_examples[group] = group == example.example_group ? [example] : []
        group.instance_variable_set(:@descendant_filtered_examples, nil)
      end
      outermost
    end

    # With `before { get "/books" }` and a body that only looks at the answer, that request is what is tested.
    def subject(example, pieces)
      kind = { job: "job", mailer: "mail" }.fetch(example.metadata[:type], "request")
      first = pieces.rindex { |piece| piece.kind == kind }
      first ? [pieces[first], *pieces.drop(first + 1).take_while(&:is_nested)] : []
    end
  end
end
