"""What a table cannot say about a program. The tables name these functions, as in `git.push`.

One that is named under `operands` is handed the parsed options as well.
"""
