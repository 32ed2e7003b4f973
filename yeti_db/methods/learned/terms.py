"""The names of the model's terms, as its tables and `explain` give them."""

PARTNERS, SETS, FUNCTION = "(shared partners)", "(shared sets)", "(similar function)"
PROCESSES, COVERAGE = "(shared processes)", "(coverage)"
