"""Tables as scripts, editors and spreadsheets save them.

A reader declares the columns that it wants as `roles.Role`s, in a `read.Schema`. `read` then finds the
separator, the quoting and the header, and `roles.choose` finds a column for each role.
"""
