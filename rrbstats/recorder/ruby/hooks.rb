module RrbstatsProbe
  # Wraps a method of Ruby or of a gem at the moment when it is defined. Loading a gem ourselves, ahead of Bundler,
  # could activate the wrong version; and a prepended module would loop for ever with gems that use alias_method.
  module Hooks
    NAME_OF = Module.instance_method(:name)
    @hooks = {}

    # Tells Hooks of each new method.
    module Announcing
      private

      def method_added(name)
        Hooks.added(self, "#", name)
        super
      end

      def singleton_method_added(name)
        Hooks.added(self, ".", name)
        super
      end
    end

    class << self
      # `method` is such as "Socket#connect" or "Socket.tcp". The block gets the receiver, the arguments, and a lambda
      # that calls the original.
      def around(method, &hook)
        owner, separator, name = method.partition(/[#.]/)
        (@hooks[name.to_sym] ||= {})[owner + separator] = hook
        added(Object.const_get(owner), separator, name.to_sym) if Object.const_defined?(owner)
      end

      def added(owner, separator, name)
        return if @is_wrapping || !@hooks.key?(name)

        hook = @hooks[name]["#{NAME_OF.bind(owner).call}#{separator}"]
        wrap(separator == "." ? owner.singleton_class : owner, name, hook) if hook
      end

      private

      def wrap(owner, name, hook)
        verbose, $VERBOSE, @is_wrapping = $VERBOSE, nil, true
        is_private = owner.private_method_defined?(name)
        return unless is_private || owner.method_defined?(name)

        original = owner.instance_method(name)
        prepended = owner.ancestors.take_while { |each| each != owner }
        original = original.super_method while prepended.include?(original.owner)
        owner.send(:define_method, name) do |*arguments, &block|
          hook.call(self, arguments, -> { original.bind(self).call(*arguments, &block) })
        end
        owner.send(:ruby2_keywords, name) if owner.respond_to?(:ruby2_keywords, true)
        owner.send(:private, name) if is_private
      ensure
        $VERBOSE, @is_wrapping = verbose, false
      end
    end

    Module.prepend(Announcing)
  end
end
