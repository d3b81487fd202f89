"""From files and data frames to runs: the only code that knows a file's keys and columns.

`recognise.READERS` lists the formats. Each has a module in `formats`, and tables share the code in `tables`.
A reader raises `InputError` naming the field; `loading` adds the file.
"""
