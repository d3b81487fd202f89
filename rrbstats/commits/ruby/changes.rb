# Reads pairs of an old and a new Ruby file as JSON, and prints for each what differs, comments and layout aside.
require "json"

# A file's methods, and the blocks outside them that run later, such as scopes. All else is its `body`.
class Outline
  Node = RubyVM::AbstractSyntaxTree::Node
  RUN_WHILE_LOADING = %i[
    included prepended class_methods concerning with_options class_eval module_eval instance_eval on_load refine
    each each_pair each_key each_value each_with_index map tap configure namespace new define
  ].freeze
  attr_reader :parts, :body

  def initialize(source)
    @parts = []
    @body = walk(RubyVM::AbstractSyntaxTree.parse(source), [], nil)
  end

  private

  # `call` is the call that the node lies in, such as "scope :recent".
  def walk(node, classes, call)
    return node.inspect unless node.is_a?(Node)

    first = node.children.first
    case node.type
    when :CLASS, :MODULE then classes += [first.children.last]
    when :FCALL then call = described(node)
    when :DEFN then return part("#{classes.join("::")}##{first}", node, true)
    when :DEFS then return part("#{classes.join("::")}.#{node.children[1]}", node, true)
    when :LAMBDA then return part(call || "a lambda", node, false)
    when :ITER then return part(call || described(first), node, false) unless RUN_WHILE_LOADING.include?(called(first))
    end
    [node.type, *node.children.map { |child| walk(child, classes, call) }.compact]
  end

  def part(name, node, is_method)
    @parts << { name: name, first: node.first_lineno, last: node.last_lineno, is_method: is_method, code: code(node) }
    nil
  end

  def code(node)
    node.is_a?(Node) ? [node.type, *node.children.map { |child| code(child) }] : node.inspect
  end

  def called(node)
    node.children.find { |child| child.is_a?(Symbol) }
  end

  def described(node)
    argument = node.children.last.children.first if node.children.last.is_a?(Node)
    is_literal = argument.is_a?(Node) && %i[LIT SYM STR].include?(argument.type)
    [called(node), (argument.children.first.inspect if is_literal)].compact.join(" ")
  end
end

def difference(old, new)
  before, after = Outline.new(old), Outline.new(new)
  unchanged = before.parts.map { |part| part.slice(:name, :code) }
  names = before.parts.map { |part| part[:name] }
  changed = after.parts.reject { |part| unchanged.include?(part.slice(:name, :code)) }
  parts = changed.map { |part| part.slice(:name, :first, :last, :is_method).merge(is_new: !names.include?(part[:name])) }
  { parts: parts, has_other_changes: before.body != after.body || (names - after.parts.map { |part| part[:name] }).any? }
rescue SyntaxError
  { parts: [], has_other_changes: true }
end

$VERBOSE = nil
puts JSON.generate(JSON.parse($stdin.read).map { |old, new| difference(old, new) })
