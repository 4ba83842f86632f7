"""torch: dlpack."""
