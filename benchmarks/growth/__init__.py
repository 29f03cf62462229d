"""Every feature on small, usual and ten-times inputs that nothing was tuned on."""
