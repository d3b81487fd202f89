"""The path from a CSV file or a data frame to runs. What the formats import of it does not import pandas."""
