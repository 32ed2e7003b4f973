"""The steps of the method `plus` between the warehouse and the array maths. docs/method.md explains them."""
