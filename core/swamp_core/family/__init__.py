"""A run among its parents and children: their gates, and what a rejection does to them."""
