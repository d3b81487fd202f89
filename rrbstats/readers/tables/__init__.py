"""The path from a CSV file or a data frame to runs. Only `cells`, `delimited` and `table` import pandas."""
