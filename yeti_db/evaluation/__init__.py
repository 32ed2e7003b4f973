"""How good a network is: disease scores, controls and held-out genes."""
