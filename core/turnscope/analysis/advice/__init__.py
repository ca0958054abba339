"""What a user should change, of the things that the user can set.

`trials` tries settings on one recording, with `trigger_sweep` for triggers and `size_sweep` for caps and tails, and
gives `results`. `ranking` adds those up over recordings and chooses one, and `wording` says the result as the terminal
and the window show it.
"""
