module RrbstatsProbe
  # A query without its values and comments. It is made here, so that no value ever leaves the server's process.
  module QueryShape
    LONGEST = 4000
    NUMBER = /(?<![\w$])-?(?:\d[\d_]*\.?[\d_]*e[-+]\d+|\d\w*(?:\.\w*)?|\.\d\w*)|\$\d+|\b(?:TRUE|FALSE)\b/i
    COMMENT = %r{/\*.*?(?:\*/|\z)|--[^\n]*}m
    # Only PostgreSQL nests comments. An opener that nothing closes is text, as in a route with a glob.
    NESTED_COMMENT = %r{(?<nested>/\*(?:[^*/]++|\*(?!/)|/(?!\*)|\g<nested>)*+\*/)}
    # Where comments do not nest, the later closer may be inside a value.
    CLOSER_AFTER_A_QUOTE = %r{\*/.*['"]}m
    # A string that is never closed runs to the end of the query.
    ESCAPED = /'(?:[^'\\]|\\.|'')*+'?/m
    # SQLite takes a value in double quotes too. Rails's own names always have their table before them.
    DOUBLE_QUOTED_VALUE = /(?:[=<>]|\bLIKE)\s*\K"(?:[^"]|"")*+"(?!\.)|\bIN\s*\(\K\s*(?:"[^"]*")++(?:\s*,\s*(?:"[^"]*")++)*+(?!\.)/i
    STANDARD = /
      #{DOUBLE_QUOTED_VALUE} | (?<name>"[^"]*"|`[^`]*`) | (?<comment>#{NESTED_COMMENT}|#{COMMENT}) |
      \b[eE]#{ESCAPED} | (?:\b[xXbBnN])?'(?:[^']|'')*+'? | \$(?<tag>[A-Za-z_]\w*|)\$.*?(?:\$\k<tag>\$|\z) | #{NUMBER}
    /mx
    MYSQL = /
      (?<name>`[^`]*`) | (?<comment>#{COMMENT}|\#[^\n]*) | (?:\b[xXbBnN])?#{ESCAPED} | "(?:[^"\\]|\\.|"")*+"? | #{NUMBER}
    /mx
    LIST = /\bIN ?\(\s*(?:\?|NULL)(?:\s*,\s*(?:\?|NULL))*\s*\)/i
    ROW = /\((?=[^)]*\?)(?:[?\w, ]|\([?\w, ]*\))*+\)/
    FURTHER_ROWS = /(#{ROW})(?:\s*,\s*#{ROW})+/
    SAME_ROWS = /(?<row>(?<group>\((?:[^()]++|\g<group>)*+\)))(?:\s*,\s*\k<row>)+/
    SAME_BRANCHES = /\b(WHEN (?:(?!WHEN ).){1,200}? THEN \?)(?: \1(?= WHEN| ELSE| END))+/i
    TOKEN = /"[^"]*"|`[^`]*`|[()\[\],]|[^()\[\],"`]+|./
    # A row's length is that of its table. After IN, ARRAY or a function's name, a list may have any length.
    BEFORE_A_LIST = /(?:\bIN |\w)(?<!VALUES)\z/i
    CHECKSUM_PRIME = 2**61 - 1

    class << self
      def of(sql, is_mysql)
        bare = without_values(sql.dup.force_encoding("UTF-8").scrub, is_mysql).split.join(" ")
        short = without_repeats(bare.gsub(LIST, "IN (?)").gsub(FURTHER_ROWS, '\1'))
        bounded(short.gsub(SAME_ROWS, '\k<row>').gsub(SAME_BRANCHES, '\1'))
      end

      private

      def without_values(text, is_mysql)
        is_misread = false
        bare = text.gsub(is_mysql ? MYSQL : STANDARD) do |part|
          kept = $~[:name] || ($~[:comment] ? " " : "?")
          is_misread ||= kept == "?" && part.start_with?("'") && (part.size == 1 || !part.end_with?("'"))
          is_misread ||= kept == " " && part.start_with?("/*") && part =~ CLOSER_AFTER_A_QUOTE
          kept
        end
        return bare unless is_misread

        # The quoting was misread, so a value may have been kept.
        without_values(text[text.include?("'") ? /\A[^']*/ : /\A[^"]*/] + "?", is_mysql)
      end

      # Keeps one of each run of alike items. Inner lists come first, so that their lengths do not tell items apart.
      def without_repeats(text)
        lists = [["".dup]]
        text.scan(TOKEN) do |token|
          if token == ","
            lists.last << "".dup
          elsif [")", "]"].include?(token) && lists.size > 1
            items = lists.pop
            before = lists.last.last
            items = distinct(items) if before[-[before.size, 8].min..-2] =~ BEFORE_A_LIST
            before << items.join(",") << token
          else
            lists.last.last << token
            lists << ["".dup] if ["(", "["].include?(token)
          end
        end
        lists.map { |items| items.join(",") }.join
      end

      def distinct(items)
        items.chunk_while { |one, other| one.include?("?") && one.strip == other.strip }.map(&:first)
      end

      # The checksum tells apart long shapes that differ in the middle. Requiring Digest could upset Bundler.
      def bounded(shape)
        return shape if shape.size <= LONGEST

        checksum = shape.each_byte.reduce(0) { |sum, byte| (sum * 257 + byte) % CHECKSUM_PRIME }
        gap = " ...#{checksum.to_s(36)}... "
        kept = (LONGEST - gap.size) / 2
        shape[0, kept] + gap + shape[-kept, kept]
      end
    end
  end
end
