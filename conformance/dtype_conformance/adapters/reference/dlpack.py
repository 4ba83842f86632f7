"""The reference's dlpack."""
