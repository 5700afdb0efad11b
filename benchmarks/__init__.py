"""Commands that make the figures in docs/. Run them from the top of the checkout."""
