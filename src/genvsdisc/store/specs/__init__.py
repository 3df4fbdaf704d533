"""A spec holds every setting that decides a stored result, and nothing else.

Each field enters the result's key unless it holds its default. So give a new field a default only
if that default is the behaviour from before the field existed: old keys then stay valid.
Settings that may differ between machines are in `Execution`, which is never hashed.
"""
