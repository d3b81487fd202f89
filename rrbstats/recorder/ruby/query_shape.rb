module RrbstatsProbe
  # A query without its values and comments. It is made here, so that no value ever leaves the server's process.
  module QueryShape
    LONGEST = 4000
    NUMBER = /(?<![\w$])-?(?:\d[\d_]*\.?[\d_]*e[-+]\d+|\d\w*(?:\.\w*)?|\.\d\w*)|\$\d+|\b(?:TRUE|FALSE)\b/i
    COMMENT = %r{/\*(?:/\*.*?\*/|.)*?(?:\*/|\z)|--[^\n]*}m
    # A string that is never closed runs to the end of the query.
    ESCAPED = /'(?:[^'\\]|\\.|'')*+'?/m
    # SQLite takes a value in double quotes too. Rails's own names always have their table before them.
    DOUBLE_QUOTED_VALUE = /(?:[=<>]|\bLIKE)\s*\K"(?:[^"]|"")*+"(?!\.)|\bIN\s*\(\K\s*(?:"[^"]*")++(?:\s*,\s*(?:"[^"]*")++)*+(?!\.)/i
    STANDARD = /
      #{DOUBLE_QUOTED_VALUE} | (?<name>"[^"]*"|`[^`]*`) | (?<comment>#{COMMENT}) |
      \b[eE]#{ESCAPED} | (?:\b[xXbBnN])?'(?:[^']|'')*+'? | \$(?<tag>[A-Za-z_]\w*|)\$.*?(?:\$\k<tag>\$|\z) | #{NUMBER}
    /mx
    MYSQL = /
      (?<name>`[^`]*`) | (?<comment>#{COMMENT}|\#[^\n]*) | (?:\b[xXbBnN])?#{ESCAPED} | "(?:[^"\\]|\\.|"")*+"? | #{NUMBER}
    /mx
    LIST = /\bIN ?\(\s*(?:\?|NULL)(?:\s*,\s*(?:\?|NULL))*\s*\)/i
    ARRAY = /\bARRAY\[\?(?:\s*,\s*\?)*\]/i
    ROW = /\((?=[^)]*\?)(?:[?\w, ]|\([?\w, ]*\))*+\)/
    FURTHER_ROWS = /(#{ROW})(?:\s*,\s*#{ROW})+/

    def self.of(sql, is_mysql)
      text = sql.dup.force_encoding("UTF-8").scrub
      is_misread = false
      bare = text.gsub(is_mysql ? MYSQL : STANDARD) do |part|
        kept = $~[:name] || ($~[:comment] ? " " : "?")
        is_misread ||= kept == "?" && part.start_with?("'") && (part.size == 1 || !part.end_with?("'"))
        kept
      end
      # A string that is never closed shows that the quoting was misread, so a value may have been kept.
      return of(text[/\A[^']*/] + "?", is_mysql) if is_misread

      bare.split.join(" ").gsub(LIST, "IN (?)").gsub(ARRAY, "ARRAY[?]").gsub(FURTHER_ROWS, '\1')[0, LONGEST]
    end
  end
end
