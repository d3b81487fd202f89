# Reads pairs of an old and a new Ruby file as JSON, and prints for each what differs, comments and layout aside.
require "json"

# A file's methods, and the blocks outside them, such as scopes. All else is its `body`.
class Outline
  Node = RubyVM::AbstractSyntaxTree::Node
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
    when :DEFN then return part("#{classes.join("::")}##{first}", node, code(node.children.last), true)
    when :DEFS then return part("#{classes.join("::")}.#{node.children[1]}", node, code(node.children.last), true)
    end
    rest = [node.type, *node.children.map { |child| walk(child, classes, call) }.compact]
    return rest unless %i[LAMBDA ITER].include?(node.type)

    # The call that takes the block belongs to the code around it.
    name = node.type == :LAMBDA || %i[lambda proc].include?(called(first)) ? call || "a lambda" : described(first)
    part(name, node.children.last, rest.pop, false)
    rest
  end

  def part(name, node, code, is_method)
    @parts << { name: name, first: node.first_lineno, last: node.last_lineno, is_method: is_method, code: code }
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
  gone = before.parts.reject { |old_part| after.parts.any? { |part| part[:name] == old_part[:name] } }
  is_renamed = ->(part) { !names.include?(part[:name]) && gone.any? { |old_part| old_part[:code] == part[:code] } }
  changed = after.parts.reject { |part| unchanged.include?(part.slice(:name, :code)) || is_renamed[part] }
  parts = changed.map { |part| part.slice(:name, :first, :last, :is_method).merge(is_new: !names.include?(part[:name])) }
  { parts: parts, has_other_changes: before.body != after.body || gone.any? }
rescue SyntaxError
  { parts: [], has_other_changes: true }
end

$VERBOSE = nil
puts JSON.generate(JSON.parse($stdin.read).map { |old, new| difference(old, new) })
