"""The experiments behind docs/reproduction.md; scripts/reproduce runs them."""
