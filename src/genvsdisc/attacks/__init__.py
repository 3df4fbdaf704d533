"""Membership inference: telling a model's training rows (members) from others, by its outputs.

Arrays go in and numbers come out, and nothing here imports torch. `registry` lists the attacks.
"""
